//! Many shapes and sizes, with reductions that notice any item that is lost, repeated or out of order.

use crate::common::*;
use warpfold::{Index, SegmentFault};

/// One ordered reduction, one that depends on offsets, and one that peels for alignment.
fn check_all(gpu: &Device, rng: &mut fastrand::Rng, case: &Case) {
    check_case(gpu, rng, case, HASH, words, identity, |x| HASH.of(x.iter().copied()));
    let weighted = |x: &[u16]| x.iter().zip(1..).map(|(&x, weight)| u64::from(x) * weight).sum();
    check_case(gpu, rng, case, Map(Weighted, Sum), small::<u16>, identity, weighted);
    check_case(gpu, rng, case, Total, small::<f32>, Sample::to_i128, reference::sum);
}

fn bad_segments<O: Index + Sample>(gpu: &Device) {
    let (len, count) = (30_000, 10_000);
    let x = gpu.upload(&vec![1_u32; len as usize]).unwrap();
    let good: Vec<O> = (0..=count).map(|at| O::of(3 * at)).collect();
    let bad = |index, fault| Some(Error::BadSegment { index, fault });
    let by_offsets = |changes: &[(usize, i32)]| {
        let mut offsets = good.clone();
        changes.iter().for_each(|&(at, value)| offsets[at] = O::of(value));
        let buffer = gpu.upload(&offsets).unwrap();
        let listed =
            x.segments_between(buffer.slice(..count as usize).unwrap(), buffer.slice(1..).unwrap());
        let error = gpu.sum(x.segments(&buffer)).err();
        assert_eq!(gpu.sum(listed.unwrap()).err(), error);
        error
    };
    assert_eq!(by_offsets(&[(0, 4), (1, 1)]), bad(0, SegmentFault::Backwards));
    assert_eq!(by_offsets(&[(0, -1)]), bad(0, SegmentFault::OutOfRange));
    assert_eq!(by_offsets(&[(10_000, len + 1)]), bad(9999, SegmentFault::OutOfRange));
    assert_eq!(by_offsets(&[(10_000, 0)]), bad(9999, SegmentFault::Backwards));
    assert_eq!(by_offsets(&[(9000, -5), (4000, 29_000)]), bad(4000, SegmentFault::Backwards));
    assert_eq!(by_offsets(&[(9000, 0), (4000, i32::MAX)]), bad(3999, SegmentFault::OutOfRange));
    assert_eq!(by_offsets(&[]), None);
}

for_types!(bad_offsets_name_the_first_bad_segment: [u32 i32 u64 i64], |gpu| { bad_segments::<T>(gpu) });

everywhere! {
    fn random_shapes(gpu) {
        for_cases(scaled(gpu, 6, 20), scaled(gpu, 30_000, 100_000), |rng, case| check_all(gpu, rng, case));
    }

    fn large_random_shapes(gpu) {
        for_cases(scaled(gpu, 1, 2), scaled(gpu, 200_000, 3_000_000), |rng, case| check_all(gpu, rng, case));
    }

    fn lengths_around_every_internal_size(gpu) {
        let mut rng = rng();
        let multiples = (0..scaled(gpu, 16, 22)).flat_map(|bits| [1 << bits, 3 << bits >> 1]);
        for len in multiples.flat_map(|len| [len - 1, len, len + 1]) {
            check_all(gpu, &mut rng, &Case::Flat { len });
        }
    }

    fn every_short_length(gpu) {
        let mut rng = rng();
        check_all(gpu, &mut rng, &Case::Offsets((0..600).map(|nth| nth * (nth + 1) / 2).collect()));
        for width in (0..70).chain((70..1100).step_by(scaled(gpu, 97, 3))) {
            check_all(gpu, &mut rng, &Case::Rows { rows: 35, width, pitch: width });
            check_all(gpu, &mut rng, &Case::Columns { rows: 35, width, pitch: width });
        }
    }

    fn one_giant_among_tiny_segments(gpu) {
        let giant = scaled(gpu, 300_000, 9_000_000);
        let offsets = (0..2000).map(|nth| 2 * nth + if nth > 900 { giant } else { 0 }).collect();
        check_all(gpu, &mut rng(), &Case::Offsets(offsets));
    }

    fn many_segments_that_all_overlap(gpu) {
        let count = scaled(gpu, 20_000, 2_200_000);
        let ends = (0..count).map(|nth| if nth % (count / 10) == 7 { 30_000 } else { nth % 5 }).collect();
        check_all(gpu, &mut rng(), &Case::Between(vec![0; count as usize], ends));
    }

    /// Garbage makes the cuts between warps meaningless, which must do no harm to this call or the next.
    fn garbage_offsets_do_no_harm(gpu) {
        let mut rng = rng();
        let x = gpu.upload(&vec![1_u32; 50_000]).unwrap();
        for round in 0..scaled(gpu, 20, 200) {
            let mut offsets: Vec<u32> = (0..3 << (round % 10)).map(|_| rng.u32(..50_000)).collect();
            let sorted = rng.usize(..offsets.len());
            offsets[..sorted].sort_unstable();
            let first_bad = offsets.windows(2).position(|pair| pair[0] > pair[1]);
            let expected = first_bad.map(|index| Error::BadSegment { index: index as u64, fault: SegmentFault::Backwards });
            assert_eq!(gpu.sum(x.segments(&gpu.upload(&offsets).unwrap())).err(), expected);
            let whole = gpu.upload(&[0, 50_000]).unwrap();
            assert_eq!(gpu.sum(x.segments(&whole)).unwrap().to_vec().unwrap(), [50_000]);
        }
    }

    fn every_axis_in_numpy_order(gpu) {
        let x = gpu.upload(&(0..24).collect::<Vec<i32>>()).unwrap();
        let along = |axis| gpu.sum(x.axis(&[2, 3, 4], axis).unwrap()).unwrap().to_vec().unwrap();
        assert_eq!(along(0), [12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34]);
        assert_eq!(along(1), [12, 15, 18, 21, 48, 51, 54, 57]);
        assert_eq!(along(2), [6, 22, 38, 54, 70, 86]);
    }

    fn equal_rows_give_equal_bits(gpu) {
        let mut rng = rng();
        for len in [7, 101, 1003, 20_001] {
            let row: Vec<f32> = (0..len).map(|_| rng.f32()).collect();
            let sums = gpu.sum(gpu.upload(&row.repeat(9)).unwrap().rows(len).unwrap()).unwrap().to_vec().unwrap();
            assert_eq!(sums, [sums[0]; 9]);
        }
    }
}
