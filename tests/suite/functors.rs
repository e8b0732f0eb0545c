//! Users' functors, on every shape.

use crate::common::*;
use fastrand::Rng;
use std::num::NonZeroU32;

fn arrays<T: Sample, const N: usize>(rng: &mut Rng, len: usize) -> Vec<[T; N]> {
    small::<T>(rng, len * N).as_chunks().0.to_vec()
}

/// Checks the sums of arrays, in which every lane is apart.
macro_rules! check_lane_sums {
    ($gpu:expr, $t:ty, $lanes:literal, $add:expr) => {
        let sums = |x: &[[$t; $lanes]]| {
            std::array::from_fn(|lane| x.iter().map(|x| x[lane]).fold(<$t>::of(0), $add))
        };
        check($gpu, Each(Sum), arrays::<$t, $lanes>, identity, sums);
    };
}

/// Checks a reduction of two inputs, each at an alignment of its own.
macro_rules! check_zipped {
    ($gpu:expr, $reduction:expr, $a:expr, $b:expr, $seen:expr, $expected:expr) => {
        for_cases(2, scaled($gpu, 4000, 100_000), |rng, case| {
            let (len, skews) = (case.items(), [0; 2].map(|_| rng.usize(..2) * rng.usize(..9)));
            let (a, b) = ($a(rng, len + skews[0]), $b(rng, len + skews[1]));
            let (x, y) = ($gpu.upload(&a).unwrap(), $gpu.upload(&b).unwrap());
            let zipped = x.slice(skews[0]..).unwrap().zip(y.slice(skews[1]..).unwrap()).unwrap();
            let pairs: Vec<_> =
                std::iter::zip(a[skews[0]..].to_vec(), b[skews[1]..].to_vec()).collect();
            case.compare(&pairs, case.reduce($gpu, zipped, $reduction).unwrap(), $seen, $expected);
        });
    };
}

everywhere! {
    fn state_travels_and_order_is_kept(gpu) {
        for hash in [HASH, Hash { base: 31 }] {
            check(gpu, hash, awkward::<u8>, identity, |x| hash.of(x.iter().map(|&x| x.into())));
            check(gpu, hash, awkward::<u16>, identity, |x| hash.of(x.iter().map(|&x| x.into())));
        }
    }

    fn matrix_products(gpu) {
        // A determinant of 1 keeps the product from decaying to zero.
        let data = |rng: &mut Rng, len| (0..len).map(|_| [rng.u64(..9), rng.u64(..9)]).map(|[a, b]| [a * b + 1, a, b, 1]).collect();
        check(gpu, MatrixProduct, data, identity, |x| x.iter().fold([1, 0, 0, 1], |a, &b| MatrixProduct.apply(a, b)));
    }

    fn values_of_3_12_and_14_bytes(gpu) {
        check_lane_sums!(gpu, u8, 3, u8::wrapping_add);
        check_lane_sums!(gpu, u16, 7, u16::wrapping_add);
        let sums = |x: &[[f32; 3]]| [0, 1, 2].map(|lane| x.iter().map(|x| x[lane] as i64).sum());
        check(gpu, Each(Sum), arrays::<f32, 3>, |sums| sums.map(|sum| sum as i64), sums);
    }

    fn values_of_128_and_512_bytes(gpu) {
        check_lane_sums!(gpu, u64, 16, u64::wrapping_add);
        check_lane_sums!(gpu, u32, 128, u32::wrapping_add);
        let bins = |x: &[u8]| std::array::from_fn(|bin| reference::count(x, |x| usize::from(x / 8) == bin) as u32);
        check(gpu, Histogram, awkward::<u8>, identity, bins);
    }

    fn padding_and_an_initial_value(gpu) {
        let mut rng = rng();
        let items = padded(&mut rng, 9001);
        let join = |x: &[Padded]| x.iter().fold(items[5], |a, &b| JoinPadded.apply(a, b));
        let (x, offsets) = (gpu.upload(&items).unwrap(), gpu.upload(&[0, 0, 3, 9001]).unwrap());
        assert_eq!(gpu.fold(&x, items[5], JoinPadded), Ok(join(&items)));
        assert_eq!(gpu.fold(x.slice(..0).unwrap(), items[5], JoinPadded), Ok(items[5]));
        let by_segment = gpu.fold(x.segments(&offsets), items[5], JoinPadded).unwrap().to_vec().unwrap();
        assert_eq!(by_segment, [items[5], join(&items[..3]), join(&items[3..])]);
    }

    fn no_identity(gpu) {
        let x = gpu.upload(&[1.0, -8.0, 8.0, 3.0]).unwrap();
        assert_eq!(gpu.reduce(&x, AbsMax), Ok(Some(-8.0)));
        assert_eq!(gpu.reduce(x.slice(..0).unwrap(), AbsMax), Ok(None));
        let offsets = gpu.upload(&[0, 2, 2, 2, 4]).unwrap();
        assert_eq!(gpu.reduce(x.segments(&offsets), AbsMax).err(), Some(Error::Empty { index: 1 }));
        assert_eq!(gpu.fold(x.segments(&offsets), 2.0, AbsMax).unwrap().to_vec().unwrap(), [-8.0, 2.0, 2.0, 8.0]);
    }

    fn transforms_and_predicates(gpu) {
        let x = gpu.upload(&[5_u16, 6, 7]).unwrap();
        assert_eq!(gpu.transform_reduce(&x, Weighted, Sum), Ok(Some(38)));
        let bytes = |x: &[f32]| x.iter().map(|&x| x as u8).max().unwrap_or(0);
        check(gpu, Map(Cast::<u8>::new(), Max), awkward::<f32>, identity, bytes);
        let sevens = CountIf(MultipleOf(NonZeroU32::new(7).unwrap()));
        check(gpu, sevens, words, identity, |x| reference::count(x, |x| x % 7 == 0));
    }

    fn zipped_inputs(gpu) {
        let whole = |sum: f64| sum as i64;
        check_zipped!(gpu, Map(Multiply, Sum), small::<f32>, small::<f32>, whole, |x| x.iter().map(|&(a, b)| (a * b) as i64).sum());
        check_zipped!(gpu, Map(Multiply, Sum), small::<f64>, small::<u8>, whole, |x| x.iter().map(|&(a, b)| a as i64 * i64::from(b)).sum());
        check_zipped!(gpu, CountIf(Inequality), awkward::<u8>, awkward::<u8>, identity, |x| reference::count(x, |(a, b)| a != b));

        let mut keys = [[7_u8; 32]; 5];
        let x = gpu.upload(&keys).unwrap();
        (keys[1][31], keys[4][0]) = (0, 0);
        assert_eq!(gpu.count_if(x.zip(&gpu.upload(&keys).unwrap()).unwrap(), Inequality), Ok(2));
    }

    fn fused_reductions(gpu) {
        let expected = |x: &[i16]| {
            let least = x.iter().copied().min().unwrap_or(i16::MAX);
            (least, reference::arg(x, MAX), reference::sum(x) as i64, reference::count(x, |x| x < 0))
        };
        let fused = (Min, ArgMax, Total, CountIf(Compare::less(0)));
        check(gpu, fused, awkward::<i16>, |(a, b, c, d)| (a, b.get(), c, d), expected);
        let expected = |x: &[u8]| (x.iter().copied().max().unwrap_or(0), HASH.of(x.iter().map(|&x| x.into())));
        check(gpu, (Max, HASH), awkward::<u8>, identity, expected);
    }

    fn a_panic_is_an_error_and_the_device_goes_on(gpu) {
        let len = 60_000;
        let (ones, offsets) = (gpu.upload(&vec![1; len]).unwrap(), gpu.upload(&[0, len as u32]).unwrap());
        for at in [0, 1, 33_333, len - 1] {
            let mut items = vec![1; len];
            items[at] = i32::MIN;
            let x = gpu.upload(&items).unwrap();
            let flat = gpu.reduce(&x, Picky).err();
            let by_column = gpu.reduce(x.columns(2).unwrap(), Picky).err();
            for error in [flat, by_column, gpu.reduce(x.segments(&offsets), Picky).err()] {
                assert!(matches!(&error, Some(Error::Panic(text)) if text.contains("cannot add the lowest value")), "{error:?}");
            }
            assert_eq!(gpu.reduce(&ones, Picky), Ok(Some(len as i32)));
            assert_eq!(gpu.reduce(ones.segments(&offsets), Picky).unwrap().to_vec().unwrap(), [len as i32]);
        }
    }
}
