//! Exact sums, against big integers and the standard library's correctly rounded parser.

use crate::common::*;
use fastrand::Rng;
use num_bigint::BigInt;
use std::str::FromStr;
use warpfold::num_traits::Float;
use warpfold::summary::{ExactSum, QuickExactSum};

fn reference<T: Float + FromStr<Err: std::fmt::Debug>>(items: &[T]) -> T {
    let specials =
        items.iter().filter(|item| !item.is_finite()).fold(T::zero(), |sum, &item| sum + item);
    if !specials.is_finite() {
        return specials;
    }
    // In units of 2^-1075 every float is whole, and that is 5^1075 units of 10^-1075.
    let whole = |item: &T| {
        let (mantissa, exponent, sign) = item.integer_decode();
        (BigInt::from(mantissa) * sign) << (exponent + 1075)
    };
    match items {
        [] => T::zero(),
        [only] => *only + T::zero(),
        _ => {
            format!("{}e-1075", items.iter().map(whole).sum::<BigInt>() * BigInt::from(5).pow(1075))
                .parse()
                .unwrap()
        }
    }
}

/// Magnitudes from a narrow or a vast range, much of which cancels.
fn cancelling<T: Sample + Float>(rng: &mut Rng, len: usize) -> Vec<T> {
    let (most, least) = (
        Sample::to_f64(T::max_value()).log2() as i32 - 1,
        Sample::to_f64(T::min_positive_value()).log2() as i32,
    );
    let top = [0, most, least + 5][rng.usize(..3)];
    let spread = [4, 60, 150, most - least][rng.usize(..4)];
    let mut item =
        |_| T::from((rng.f64() - 0.5) * 2_f64.powi((top - rng.i32(0..spread)).max(least))).unwrap();
    let mut items: Vec<T> = (0..len).map(&mut item).collect();
    for at in (0..len / 2).filter(|at| at % 50 != 7) {
        items[len - 1 - at] = -items[at];
    }
    items
}

for_types!(any_data_on_any_shape: [f32 f64], |gpu| {
    for_cases(2, scaled(gpu, 1500, 20_000), |rng, case| check_case(gpu, rng, case, ExactSum, cancelling::<T>, identity, reference));
    check(gpu, ExactSum, awkward::<T>, identity, reference);
});

for_types!(the_quick_sum_is_right_or_gives_up: [f32 f64], |gpu| {
    let mut answered = 0;
    for_cases(6, scaled(gpu, 1500, 20_000), |rng, case| {
        let items = cancelling::<T>(rng, case.items());
        match case.reduce(gpu, gpu.upload(&items).unwrap().view(), QuickExactSum) {
            Err(error) => assert!(matches!(error, Error::Overflow { .. }), "{error}"),
            Ok(results) => {
                answered += 1;
                case.compare(&items, results, identity, reference);
            }
        }
    });
    assert!(answered > 10);
});

for_types!(the_quick_sum_answers_for_infinities_and_nan: [f32 f64], |gpu| {
    let specials = |rng: &mut Rng, len| {
        let mut item = |_| [T::INFINITY, T::NEG_INFINITY, T::NAN].get(rng.usize(..30)).copied().unwrap_or(rng.i8(..).into());
        (0..len).map(&mut item).collect()
    };
    for_cases(2, scaled(gpu, 300, 20_000), |rng, case| check_case(gpu, rng, case, QuickExactSum, specials, identity, reference));
    for special in [T::INFINITY, T::NEG_INFINITY, T::NAN] {
        for at in [0, 1, 500, 999] {
            let mut items = [T::MIN; 1000];
            items[at] = special;
            assert_same(gpu.reduce(&gpu.upload(&items).unwrap(), QuickExactSum), Ok(Some(special)));
        }
    }
});

for_types!(ties_limits_and_specials: [f32 f64], |gpu| {
    let (half_step, tiny, stream) = (T::EPSILON / 2.0, T::from_bits(1), gpu.stream().unwrap());
    let cases: [(&[T], T); 16] = [
        (&[], 0.0),
        (&[-0.0, -0.0], 0.0),
        (&[1.0, half_step], 1.0),
        (&[1.0, half_step, half_step * half_step], 1.0 + T::EPSILON),
        (&[1.0, half_step, tiny], 1.0 + T::EPSILON),
        (&[1.0 + T::EPSILON, half_step], 1.0 + 2.0 * T::EPSILON),
        (&[1.0 + T::EPSILON, half_step, -tiny], 1.0 + T::EPSILON),
        (&[-1.0, half_step / 2.0, tiny], half_step - 1.0),
        (&[T::MIN_POSITIVE, -tiny], T::MIN_POSITIVE.next_down()),
        (&[T::MAX, T::MAX, tiny, T::MIN, T::MIN], tiny),
        (&[T::MAX, T::MAX, T::MIN], T::MAX),
        (&[T::MIN, T::MIN], T::NEG_INFINITY),
        (&[T::MAX, (T::MAX - T::MAX.next_down()) / 2.0], T::INFINITY),
        (&[T::MIN, T::MIN, T::INFINITY], T::INFINITY),
        (&[T::INFINITY, T::NEG_INFINITY], T::NAN),
        (&[1.0, T::NAN], T::NAN),
    ];
    for (items, sum) in cases {
        let (x, mut out) = (gpu.upload(items).unwrap(), gpu.upload(&[7.0]).unwrap());
        stream.exact_sum(&x, &mut out).and_then(|()| stream.wait()).unwrap();
        assert_same([reference(items), gpu.exact_sum(&x).unwrap(), out.to_vec().unwrap()[0]], [sum; 3]);
        assert_same(gpu.fold(&x, bytemuck::Zeroable::zeroed(), ExactSum), Ok(sum));
    }
});

for_types!(order_and_split_change_nothing: [f32 f64], |gpu| {
    let mut rng = rng();
    let mut items = cancelling::<T>(&mut rng, scaled(gpu, 20_000, 300_000));
    let sum = reference(&items);
    for _ in 0..3 {
        rng.shuffle(&mut items);
        let (x, cut) = (gpu.upload(&items).unwrap(), rng.usize(1..items.len()));
        let [left, right] = [x.slice(..cut), x.slice(cut..)].map(|part| gpu.partial(part.unwrap(), ExactSum, 0).unwrap().unwrap());
        assert_same([gpu.exact_sum(&x).unwrap(), ExactSum.finish(ExactSum.combine(right, left))], [sum; 2]);
    }
});

#[test]
fn carries_move_before_a_limb_overflows() {
    let item = 2_f64.next_down();
    let sum = (1..100_000).fold(ExactSum.map(item, 0), |sum, _| ExactSum.push(sum, item, 0));
    let doubled = (0..40).fold(sum, |sum, _| ExactSum.combine(sum, sum));
    assert_eq!(ExactSum.finish(doubled), reference(&vec![item; 100_000]) * 2_f64.powi(40));
}

everywhere! {
    fn the_quick_sum_answers_when_what_it_drops_cannot_matter(gpu) {
        let mut rng = rng();
        let items: Vec<f64> = (0..5000).map(|_| (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-900..900))).collect();
        assert_eq!(gpu.reduce(&gpu.upload(&items).unwrap(), QuickExactSum), Ok(Some(reference(&items))));
    }

    /// The quick pass gives up on one row while blocks are still at work on the others.
    fn long_rows_of_which_one_needs_the_thorough_sum(gpu) {
        let (rows, len) = (6, scaled(gpu, 20_000, 300_000));
        let (stream, mut items, mut out) = (gpu.stream().unwrap(), vec![1.0_f64; rows * len], gpu.zeros(rows).unwrap());
        items[..4].copy_from_slice(&[f64::MAX, f64::MAX, f64::MAX, f64::MIN]);
        let (x, mut sums) = (gpu.upload(&items).unwrap(), vec![len as f64; rows]);
        sums[0] = f64::INFINITY;
        for _ in 0..2 {
            stream.exact_sum(x.rows(len).unwrap(), &mut out).and_then(|()| stream.wait()).unwrap();
            assert_eq!(out.to_vec().unwrap(), sums);
        }
    }

    fn a_graph_takes_the_thorough_sum_only_when_it_must(gpu) {
        let (stream, mut x, mut out) = (gpu.stream().unwrap(), gpu.zeros::<f64>(12).unwrap(), gpu.zeros(2).unwrap());
        let mut offsets = gpu.upload(&[0, 1, 12]).unwrap();
        let graph = stream.capture(|stream| stream.exact_sum(x.segments(&offsets), &mut out)).unwrap();
        let vast = [5.0, 1e300, 1e200, 1e100, 1.0, 1e-100, 1e-200, -1e300, -1e200, -1e100, -1.0, -1e-100];
        for (items, sums) in [([1.0; 12], [1.0, 11.0]), (vast, [5.0, 1e-200]), ([2.0; 12], [2.0, 22.0])] {
            x.copy_from(&items).unwrap();
            graph.launch().and_then(|()| stream.wait()).unwrap();
            assert_eq!(out.to_vec().unwrap(), sums);
        }
        offsets.copy_from(&[0, 1, 13]).unwrap();
        assert!(matches!(graph.launch().and_then(|()| stream.wait()), Err(Error::BadSegment { index: 1, .. })));
    }
}
