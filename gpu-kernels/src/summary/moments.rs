//! Count, mean and variance.

use crate::ops::{Batch, CastTo, Packet, Reduction};

/// The count, the sum and the squared deviations of some items, in `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Spread {
    count: f64,
    sum: f64,
    /// Their mean as the sum of two terms. The second keeps what a large mean would round away.
    centre: [f64; 2],
    squares: f64,
}

// SAFETY: it is five `f64`.
unsafe impl bytemuck::Zeroable for Spread {}

impl Spread {
    /// How many items there were.
    pub fn count(&self) -> u64 {
        self.count as u64
    }

    /// Their mean, or `None` if there were none.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }

    /// Their squared deviations from the mean, over the count less `ddof`: 0 for a population, 1 for a
    /// sample. `None` unless the count is larger than `ddof`.
    pub fn variance(&self, ddof: u64) -> Option<f64> {
        (self.count() > ddof).then(|| self.squares / (self.count() - ddof) as f64)
    }
}

/// The [`Spread`] of the items, or with `SKIP_NAN` of those that are not NaN.
///
/// It works with differences between nearby items, so a mean far from zero costs no precision.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments<const SKIP_NAN: bool = false>;

/// The sums of a few items, and of their distances from one of them.
#[derive(Clone, Copy, Default)]
struct Shifted {
    count: u32,
    sum: f64,
    origin: f64,
    distances: f64,
    squares: f64,
}

impl Shifted {
    #[inline]
    fn add<T: CastTo<f64>, const SKIP_NAN: bool>(mut self, item: T) -> Self {
        if !(SKIP_NAN && item.is_nan()) {
            let item = item.cast();
            if self.count == 0 {
                self.origin = item;
            }
            let distance = item - self.origin;
            self.count += 1;
            self.sum += item;
            self.distances += distance;
            self.squares += distance * distance;
        }
        self
    }

    /// The same for integers of up to 16 bits, whose sums are exact without a detour through `f64`.
    #[inline]
    fn of_small<T: CastTo<f64>, P: Packet<T>>(batch: &Batch<P>) -> Self {
        let number = |item: T| item.bits() as i32;
        let origin = i64::from(batch.fold(|packet| number(packet.item(0)), |first, _| first));
        let (mut count, mut sum, mut squares) = (0, 0, 0_u64);
        batch.for_each(|packet| {
            count += P::LEN as i64;
            for at in 0..P::LEN {
                let item = number(packet.item(at));
                sum += item;
                squares = match size_of::<T>() {
                    1 => (squares as u32 + (item * item) as u32).into(),
                    _ => squares + (i64::from(item) * i64::from(item)) as u64,
                };
            }
        });
        let distances = i64::from(sum) - count * origin;
        let squares = squares as i64 - origin * (i64::from(sum) + distances);
        let (origin, distances, squares) = (origin as f64, distances as f64, squares as f64);
        Self { count: count as u32, sum: sum.into(), origin, distances, squares }
    }

    #[inline]
    fn spread(self) -> Spread {
        let count = f64::from(self.count);
        let mean = self.distances / count.max(1.0);
        // Squares that overflowed stay infinite, instead of cancelling into NaN.
        let squares = if self.squares.is_finite() {
            (self.squares - mean * self.distances).max(0.0)
        } else {
            self.squares
        };
        Spread { count, sum: self.sum, centre: [self.origin, mean], squares }
    }
}

impl<T: CastTo<f64>, const SKIP_NAN: bool> Reduction<T> for Moments<SKIP_NAN> {
    type Acc = Spread;
    type Output = Spread;

    const COMMUTATIVE: bool = true;

    #[inline]
    fn map(&self, item: T, _: u64) -> Spread {
        Shifted::default().add::<T, SKIP_NAN>(item).spread()
    }

    /// The update of Chan, Golub and LeVeque.
    #[inline]
    fn combine(&self, a: Spread, b: Spread) -> Spread {
        if a.count == 0.0 || b.count == 0.0 {
            return if a.count == 0.0 { b } else { a };
        }
        let count = a.count + b.count;
        let gap = (b.centre[0] - a.centre[0]) + (b.centre[1] - a.centre[1]);
        let step = gap * (b.count / count);
        let low = a.centre[1] + step;
        let high = a.centre[0] + low;
        let centre = [high, low - (high - a.centre[0])];
        Spread {
            count,
            sum: a.sum + b.sum,
            centre,
            squares: a.squares + b.squares + gap * step * a.count,
        }
    }

    #[inline]
    fn finish(&self, spread: Spread) -> Spread {
        // An infinite item has no deviation, wherever it came in the order.
        Spread { squares: if spread.sum.is_finite() { spread.squares } else { f64::NAN }, ..spread }
    }

    #[inline]
    fn empty(&self) -> Option<Spread> {
        Some(Spread::default())
    }

    #[inline]
    fn fold<P: Packet<T>>(&self, acc: &mut Option<Spread>, batch: &Batch<P>) {
        let one = |sums: Shifted, item, _| sums.add::<T, SKIP_NAN>(item);
        let add = |sums, packet: P| packet.fold(|item, offset| one(sums, item, offset), one);
        let sums = match const { !T::IS_FLOAT && size_of::<T>() <= 2 } {
            true => Shifted::of_small(batch),
            false => batch.fold(|packet| add(Shifted::default(), packet), add),
        };
        Reduction::<T>::append(self, acc, sums.spread());
    }
}
