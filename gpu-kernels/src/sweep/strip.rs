//! The consecutive items that each lane of a sweep holds.
//!
//! A lane works through its strip alone, so lanes meet once for a strip and not once for an item. Memory
//! wants neighbouring lanes on neighbouring items instead, so items and results pass through the warp's
//! shared memory.

use super::chain::Notes;
use super::{SWEEP_THREADS, Stage};
use crate::arch::{self, Shuffle, Space, WARP_LANES};
use crate::thread::Source;
use crate::warp::Warp;
use core::mem::{MaybeUninit, offset_of};

/// Each item of a strip has a bit in a word.
const MOST_ITEMS: usize = 31;

/// The registers that a lane spends on its strip, in bytes. More hide latency, and fit fewer blocks.
const HELD_BYTES: usize = 124;

/// The shared memory for each lane. A block's must stay under 48 KiB, with the chain's.
const DESK_BYTES: usize = 160;

/// Bounds the code, which has an operation on carries for each item of a strip.
const UNROLLED_CARRY_BYTES: usize = 512;

/// A warp's shared memory.
type Desk = [[u128; DESK_BYTES / 16]; WARP_LANES as usize];

/// The shared memory of a block whose strips have several items.
#[repr(C)]
struct Office<T> {
    notes: Notes<T>,
    desks: [Desk; (SWEEP_THREADS / WARP_LANES) as usize],
}

type Item<G> = <<G as Stage>::Source as Source>::Item;

/// One lane's part of the stretch that a warp has.
pub struct Strip<G: Stage> {
    pub warp: Warp,
    /// The offset of the stretch in the input.
    pub start: u64,
    /// The items in the stretch.
    pub stretch: u32,
    /// Past the end of the input, its last item again.
    items: [MaybeUninit<Item<G>>; MOST_ITEMS],
    /// The item before the strip, if the stage looks behind. The input's first item follows itself.
    previous: MaybeUninit<Item<G>>,
}

const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// How many values of `bytes` fit in `room`.
const fn fitting(room: usize, bytes: usize) -> usize {
    room / if bytes == 0 { 1 } else { bytes }
}

impl<G: Stage> Strip<G> {
    /// The size of the larger result.
    pub const RESULT_BYTES: usize = {
        let (first, second) = (size_of::<G::First>(), size_of::<G::Second>());
        if first > second { first } else { second }
    };

    /// The items in a full strip. An odd number puts the lanes in different banks of shared memory.
    pub const ITEMS: usize = {
        let held = fitting(HELD_BYTES, size_of::<Item<G>>());
        let staged = fitting(DESK_BYTES, Self::RESULT_BYTES);
        let unrolled = fitting(UNROLLED_CARRY_BYTES, size_of::<G::Carry>());
        let aligned = align_of::<(Item<G>, G::First, G::Second)>() <= align_of::<Desk>();
        let most =
            if aligned { least(least(held, staged), least(unrolled, MOST_ITEMS)) } else { 1 };
        most.saturating_sub(1) | 1
    };

    /// The items in a full stretch.
    pub const STRETCH: u32 = Self::ITEMS as u32 * WARP_LANES;

    /// The address of the warp's shared memory. Strips of one item need none.
    #[inline]
    pub fn desk(warp: Warp) -> Option<u32> {
        let desks = Self::notes() + offset_of!(Office<G::Carry>, desks) as u32;
        (Self::ITEMS > 1).then(|| desks + warp.in_block() * size_of::<Desk>() as u32)
    }

    /// The shared address of the chain's notes.
    #[inline]
    pub fn notes() -> u32 {
        if const { Self::ITEMS > 1 } {
            arch::scratch::<Office<G::Carry>, 1>() as u32
        } else {
            arch::scratch::<Notes<G::Carry>, 1>() as u32
        }
    }

    /// Reads the stretch at `start`.
    ///
    /// # Safety
    /// The source has `len` items, at least one, and all lanes call it.
    #[inline]
    #[allow(clippy::needless_range_loop, reason = "an iterator takes longer to compile")]
    pub unsafe fn load(source: G::Source, warp: Warp, start: u64, len: u64) -> Self {
        let (lane, stretch) =
            (warp.lane(), len.saturating_sub(start).min(Self::STRETCH.into()) as u32);
        let (mut items, mut previous) =
            ([MaybeUninit::uninit(); MOST_ITEMS], MaybeUninit::uninit());
        let (first, in_turn) = (start.min(len - 1), |nth: usize| nth as u32 * WARP_LANES);
        // SAFETY: every offset is below `len`. A barrier follows the desk's writes, and its reads.
        unsafe {
            // The loads have no conditions. With one each, the compiler waits for an item before it
            // asks for the next, to save predicate registers.
            if stretch == Self::STRETCH {
                let own = source.skip(start + u64::from(lane));
                for nth in 0..Self::ITEMS {
                    items[nth] = own.skip(in_turn(nth).into()).read(true);
                }
            } else {
                let (source, last) = (source.skip(first), stretch.saturating_sub(1));
                for nth in 0..Self::ITEMS {
                    items[nth] = source.skip(last.min(in_turn(nth) + lane).into()).read(true);
                }
            }
            if G::LOOKS_BEHIND {
                previous = source.skip(first.saturating_sub(1)).read(true);
            }

            if let Some(desk) = Self::desk(warp) {
                let bytes = size_of::<Item<G>>() as u64;
                let at = |place: u32| u64::from(desk + place * bytes as u32);
                for nth in 0..Self::ITEMS {
                    arch::write(
                        Space::Shared,
                        at(lane) + u64::from(in_turn(nth)) * bytes,
                        items[nth],
                    );
                }
                warp.sync();
                for nth in 0..Self::ITEMS {
                    items[nth] = arch::read(
                        Space::Shared,
                        at(lane * Self::ITEMS as u32) + nth as u64 * bytes,
                    );
                }
                warp.sync();
            }
            if G::LOOKS_BEHIND {
                let below = warp
                    .lanes()
                    .shuffle_maybe(items[Self::ITEMS - 1], Shuffle::Up { by: 1, first: 0 });
                previous = if lane == 0 { previous } else { below };
            }
        }
        Self { warp, start, stretch, items, previous }
    }

    /// The position of the strip in the stretch.
    #[inline]
    pub fn place(&self) -> u32 {
        self.warp.lane() * Self::ITEMS as u32
    }

    /// How many lanes have items.
    #[inline]
    pub fn busy(&self) -> u32 {
        self.stretch.div_ceil(Self::ITEMS as u32)
    }

    /// Whether the `nth` item lies in the input.
    #[inline]
    pub fn has(&self, nth: usize) -> bool {
        (nth as i32) < self.stretch as i32 - self.place() as i32
    }

    /// The offset of the `nth` item in the input.
    #[inline]
    pub fn offset(&self, nth: usize) -> u64 {
        self.start + u64::from(self.place()) + nth as u64
    }

    #[inline]
    pub fn item(&self, nth: usize) -> Item<G> {
        assert!(nth < Self::ITEMS);
        // SAFETY: `load` read that many.
        unsafe { self.items[nth].assume_init() }
    }

    /// The item before the `nth`.
    #[inline]
    pub fn before(&self, nth: usize) -> Item<G> {
        const { assert!(G::LOOKS_BEHIND) };
        // SAFETY: `load` read it for such a stage.
        if nth == 0 { unsafe { self.previous.assume_init() } } else { self.item(nth - 1) }
    }

    /// A bit for each item that lies in the input and passes `test`, which is given its number.
    #[inline]
    pub fn marks(&self, test: impl Fn(usize) -> bool) -> u32 {
        let mut marks = 0;
        for nth in 0..Self::ITEMS {
            marks |= u32::from(test(nth)) << nth;
        }
        let present = self.stretch.saturating_sub(self.place()).min(Self::ITEMS as u32);
        // Kept as one word, and not as the many tests that it came from.
        arch::pin(marks & !(u32::MAX << present))
    }
}
