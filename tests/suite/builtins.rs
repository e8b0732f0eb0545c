//! Every built-in reduction, for every item type, on every shape, against a reference.

use crate::common::*;
use warpfold::{Builtin, Compiled};

/// What an empty line's minimum or maximum is.
fn limit<T: Sample>(wins: std::cmp::Ordering) -> T {
    reference::extreme_skipping_nan(&T::edges(), wins.reverse()).unwrap()
}

for_types!(sum: numbers, |gpu| {
    let data = |rng: &mut _, len| match size_of::<T>() {
        8 => small::<T>(rng, len),
        _ if <T as Number>::IS_FLOAT => small(rng, len),
        _ => awkward(rng, len),
    };
    check(gpu, Total, data, Sample::to_i128, reference::sum);
});

for_types!(extrema: numbers, |gpu| {
    check(gpu, Max, awkward::<T>, identity, |x| reference::extreme(x, MAX).unwrap_or(limit(MAX)));
    check(gpu, Min, awkward::<T>, identity, |x| reference::extreme(x, MIN).unwrap_or(limit(MIN)));
});

for_types!(arg_extrema: numbers, |gpu| {
    check(gpu, ArgMax, awkward::<T>, ItemOffsetPair::get, |x| reference::arg(x, MAX));
    check(gpu, ArgMin, awkward::<T>, ItemOffsetPair::get, |x| reference::arg(x, MIN));
});

for_types!(the_zeros_tie_between_lanes: floats, |gpu| {
    for (first, rest) in [(-T::ZERO, T::ZERO), (T::ZERO, -T::ZERO)] {
        let x = gpu.upload(&[vec![first; 100], vec![rest; 900]].concat()).unwrap();
        assert_same([gpu.arg_max(&x), gpu.arg_min(&x)], [Ok(pair(first, 0)), Ok(pair(first, 0))]);
    }
});

for_types!(skipping_nan: floats, |gpu| {
    check(gpu, MaxSkipNan, awkward::<T>, identity, |x| reference::extreme_skipping_nan(x, MAX).unwrap_or(T::NAN));
    check(gpu, MinSkipNan, awkward::<T>, identity, |x| reference::extreme_skipping_nan(x, MIN).unwrap_or(T::NAN));
    check(gpu, ArgMaxSkipNan, awkward::<T>, ItemOffsetPair::get, |x| reference::arg_skipping_nan(x, MAX));
    check(gpu, ArgMinSkipNan, awkward::<T>, ItemOffsetPair::get, |x| reference::arg_skipping_nan(x, MIN));
    let holed = |rng: &mut _, len| small(rng, len).into_iter().map(|x: T| if x.to_i128() % 5 == 0 { T::NAN } else { x }).collect();
    check(gpu, Map(NanToZero, Total), holed, Sample::to_i128, reference::sum);
});

for_types!(counts: numbers, |gpu| {
    let (edges, zero) = (T::edges(), T::of(0));
    let value = edges[rng().usize(..edges.len())];
    check(gpu, CountIf(Compare::less_equal(value)), awkward::<T>, identity, |x| reference::count(x, |x| x <= value));
    check(gpu, Any(Compare::equal(value)), awkward::<T>, identity, |x| x.contains(&value));
    check(gpu, All(Compare::nonzero()), awkward::<T>, identity, |x| !x.contains(&zero));
});

for_types!(comparisons: numbers, |gpu| {
    let mut rng = rng();
    let edges = T::edges();
    let items: Vec<T> = (0..700).map(|at| if at % 3 == 0 { edges[at / 3 % edges.len()] } else { Sample::any(&mut rng) }).collect();
    let x = gpu.upload(&items).unwrap();
    for value in edges.into_iter().chain([items[1], items[2]]) {
        type Operator = fn(&T, &T) -> bool;
        let comparisons: [(Compare<T>, Operator); 6] = [
            (Compare::equal(value), T::eq),
            (Compare::not_equal(value), T::ne),
            (Compare::less(value), T::lt),
            (Compare::less_equal(value), T::le),
            (Compare::greater(value), T::gt),
            (Compare::greater_equal(value), T::ge),
        ];
        for (compare, operator) in comparisons {
            assert_eq!(gpu.count_if(&x, compare), Ok(reference::count(&items, |x| operator(&x, &value))), "{compare:?}");
        }
        let within = reference::count(&items, |x| (value..=items[4]).contains(&x));
        assert_eq!(gpu.count_if(&x, Compare::between(value, items[4])), Ok(within));
    }
});

/// Vectors that match in all lanes, or in all but one.
fn count_vectors<T: Sample, const N: usize>(gpu: &Device)
where
    [T; N]: Compiled<CountIf<EqualTo<[T; N]>>, Builtin>,
{
    let mut rng = rng();
    let wanted: [T; N] = std::array::from_fn(|lane| T::of(lane as i32));
    let edges = T::edges();
    let mut vector = |_| {
        let mut vector = wanted;
        vector[rng.usize(..N)] =
            if rng.bool() { edges[rng.usize(..edges.len())] } else { wanted[0] };
        vector
    };
    let items: Vec<[T; N]> = (0..3000).map(&mut vector).collect();
    let x = gpu.upload(&items).unwrap();
    let expected = reference::count(&items[1..], |x| x == wanted);
    assert!(expected > 0);
    assert_eq!(gpu.count(x.slice(1..).unwrap(), wanted), Ok(expected));
}

for_types!(vector_counts: numbers, |gpu| {
    count_vectors::<T, 2>(gpu);
    count_vectors::<T, 4>(gpu);
    count_vectors::<T, 8>(gpu);
    count_vectors::<T, 16>(gpu);
});

for_types!(wrapping: integers, |gpu| {
    let odd = |rng: &mut _, len| awkward::<T>(rng, len).into_iter().map(|x| x | 1).collect();
    check(gpu, Sum, awkward::<T>, identity, |x| x.iter().fold(0, |a: T, &b| a.wrapping_add(b)));
    check(gpu, Product, odd, identity, |x| x.iter().fold(1, |a: T, &b| a.wrapping_mul(b)));
});

for_types!(float_arithmetic: floats, |gpu| {
    // Few enough items are not neutral that even eight bits of mantissa hold every partial result.
    let sparse = |neutral: i32| {
        move |rng: &mut fastrand::Rng, len: usize| {
            let mut items = vec![T::of(neutral); len];
            (0..len.min(12)).for_each(|_| items[rng.usize(..len)] = T::of([-1, 2][rng.usize(..2)]));
            items
        }
    };
    check(gpu, Sum, sparse(0), Sample::to_i128, reference::sum);
    check(gpu, Product, sparse(1), Sample::to_i128, |x| x.iter().map(|x| x.to_i128()).product());
});

for_types!(bitwise: [bool u8 i16 u32 i64], |gpu| {
    let zero = T::of(0);
    check(gpu, BitAnd, awkward::<T>, identity, |x| x.iter().fold(!zero, |a, &b| a & b));
    check(gpu, BitOr, awkward::<T>, identity, |x| x.iter().fold(zero, |a, &b| a | b));
    check(gpu, BitXor, awkward::<T>, identity, |x| x.iter().fold(zero, |a, &b| a ^ b));
});

everywhere! {
    fn vector_counts_take_every_shape_and_any_lane_alignment(gpu) {
        let data = |rng: &mut fastrand::Rng, len| (0..len).map(|_| [rng.u8(..2), 7, 7, rng.u8(..2)]).collect();
        check(gpu, CountIf(EqualTo([1, 7, 7, 0])), data, identity, |x| reference::count(x, |x| x == [1, 7, 7, 0]));

        let bytes: Vec<u8> = (0..5003_u32).map(|at| (at % 4) as u8).collect();
        let x = gpu.upload(&bytes).unwrap();
        for skew in 0..4_u8 {
            let vectors = x.slice(usize::from(skew)..5000 + usize::from(skew)).unwrap().cast::<[u8; 4]>().unwrap();
            assert_eq!(gpu.count(vectors, [0, 1, 2, 3].map(|lane| (lane + skew) % 4)), Ok(1250));
        }
    }
}
