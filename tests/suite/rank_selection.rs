//! Top-k, the item of a rank, and quantiles.

use crate::arguments::assert_refused;
use crate::common::*;
use crate::scans::assert_items;
use crate::shaped_scans::without_overlaps;
use crate::sorts::{KINDS, any_order, compare, for_sortable_cases, keys, on_lines, ranking};
use fastrand::Rng;
use warpfold::SegmentFault;
use warpfold_kernels::device::rank_select::{BLOCK_CANDIDATES, WARP_CANDIDATES};
use warpfold_tests::case::size;
use warpfold_tests::kernels::lazy::Invert;

fn check_top_k<T: Sample>(gpu: &Device, rng: &mut Rng, case: &Case, items: &[T], k: usize) {
    let (order, (x, range)) = (any_order(rng), upload_skewed(gpu, items));
    let best = |line: &Vec<T>| {
        let pairs = ranking(line, order)
            .into_iter()
            .map(|offset| Some((line[offset as usize].bits(), offset)));
        pairs.chain(std::iter::repeat(None)).take(k).collect::<Vec<_>>()
    };
    let (expected, x): (Vec<_>, _) =
        (case.lines(items).iter().flat_map(best).collect(), x.slice(range).unwrap());
    println!("k = {k}, {order:?}, {}", case.brief());
    let found = on_lines!(gpu, case, x, |lines| gpu.top_k(lines, k, order)?.to_vec());
    assert_items(
        &found
            .iter()
            .map(|pair| pair.get().map(|pair| (pair.value.bits(), pair.offset)))
            .collect::<Vec<_>>(),
        &expected,
    );
}

/// Whether a quantile is that of the sorted numbers, to within the rounding of the interpolation.
fn is_quantile(found: f64, sorted: &[f64], fraction: f64) -> bool {
    let Some(last) = sorted.len().checked_sub(1) else { return found.is_nan() };
    let place = fraction * last as f64;
    let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    let expected =
        if low == high { low } else { low * (1.0 - place.fract()) + high * place.fract() };
    let tolerance = if low == high { 0.0 } else { 1e-15 * low.abs().max(high.abs()) + 1e-323 };
    found == expected
        || (found.is_nan() && expected.is_nan())
        || (expected.is_finite() && (found - expected).abs() <= tolerance)
}

fn check_ranks<T: Sample + CastTo<f64>>(gpu: &Device, rng: &mut Rng, case: &Case, items: &[T]) {
    let ((x, range), mut lines) = (upload_skewed(gpu, items), case.lines(items));
    lines.iter_mut().for_each(|line| line.sort_by(compare));
    let (x, skips_nan) = (x.slice(range).unwrap(), rng.bool());
    println!("{}", case.brief());

    if rng.u8(..3) == 0 {
        let (rank, order) =
            (size(rng, lines.iter().map(Vec::len).max().unwrap_or(0)), any_order(rng));
        let (stream, mut found) = (gpu.stream().unwrap(), gpu.filled(lines.len(), None).unwrap());
        on_lines!(gpu, case, x, |lines| stream.nth(lines, rank as u64, order, &mut found));
        for (found, line) in found.to_vec().unwrap().iter().zip(&lines) {
            let expected =
                if order == Ascending { line.get(rank) } else { line.iter().nth_back(rank) };
            let is_right = found.zip(expected).map_or(
                found.is_none() && expected.is_none(),
                |(found, expected)| {
                    compare(&found, expected).is_eq()
                        && line.iter().any(|item| item.bits() == found.bits())
                },
            );
            assert!(is_right, "rank {rank}, {order:?}: {found:?} is not {expected:?}");
        }
        return;
    }
    let fractions = &[0.5, rng.f64(), 1.0, 0.0, rng.f64()][..rng.usize(1..=5)];
    let found = on_lines!(gpu, case, x, |lines| match skips_nan {
        true => gpu.quantiles_skip_nan(lines, fractions)?.to_vec(),
        false => gpu.quantiles(lines, fractions)?.to_vec(),
    });
    assert_eq!(found.len(), lines.len() * fractions.len());
    for (found, line) in found.chunks(fractions.len()).zip(&lines) {
        let numbers: Vec<f64> =
            line.iter().map(|item| item.to_f64()).filter(|item| !item.is_nan()).collect();
        let numbers = if skips_nan || numbers.len() == line.len() { &numbers[..] } else { &[] };
        assert!(
            found
                .iter()
                .zip(fractions)
                .all(|(&found, &fraction)| is_quantile(found, numbers, fraction)),
            "{found:?} at {fractions:?} of {}",
            line.len()
        );
    }
}

/// The first segments of a case, which are as many as the simulator takes in good time.
fn with_few_lines(gpu: &Device, case: &Case) -> Case {
    let most = scaled(gpu, 60, 50_000);
    match case.clone() {
        Case::Rows { rows, width, pitch } => Case::Rows { rows: rows.min(most), width, pitch },
        Case::Offsets(offsets) => Case::Offsets(offsets[..offsets.len().min(most)].to_vec()),
        Case::Between(begins, ends) => Case::Between(
            begins[..begins.len().min(most)].to_vec(),
            ends[..ends.len().min(most)].to_vec(),
        ),
        case => case,
    }
}

for_types!(every_shape: numbers, |gpu| {
    for_sortable_cases(scaled(gpu, 1, 8), scaled(gpu, 20_000, 3_000_000), |rng, case| {
        let (case, kind, k) = (with_few_lines(gpu, case), rng.usize(..KINDS), size(rng, 600));
        let items = keys::<T>(rng, kind, case.items());
        check_top_k(gpu, rng, &case, &items, k);
        check_ranks(gpu, rng, &case, &items);
    });
});

for_types!(every_kind_of_keys: [bf16 i64], |gpu| {
    let mut rng = rng();
    for kind in 0..KINDS {
        let (len, k) = (scaled(gpu, 9000, 9_000_000) + rng.usize(..12_000), size(&mut rng, 2304));
        let items = keys::<T>(&mut rng, kind, len);
        check_top_k(gpu, &mut rng, &Case::Flat { len }, &items, k);
        check_ranks(gpu, &mut rng, &Case::Flat { len }, &items);
    }
});

everywhere! {
    fn sizes_around_what_warps_and_blocks_hold(gpu) {
        let (mut rng, warp, block) = (rng(), WARP_CANDIDATES as usize, BLOCK_CANDIDATES as usize);
        let many = scaled(gpu, 32, 2000);
        for (rows, width, k) in [
            (3, 0, 2), (0, 5, 2), (3, 5, 0), (3, 64, 64), (3, 65, 32), (3, 65, 33), (3, warp, 400), (3, warp + 1, 400),
            (many, 1100, warp / 2), (many, 1100, 3), (1, 2 * block + 1, block / 2), (2, block + 1, block / 2 + 1), (2, 7, block),
            (1, 8193, 50), (3, block, 200), (2, block / 2 + 1, 200), (block + 1, 1, 2), (2, block + 1, 512), (2, block + 1, 513), (1, 90_000, 1000),
        ] {
            let (case, kind) = (Case::Rows { rows, width, pitch: width + 1 }, rng.usize(1..4));
            let items = keys::<f32>(&mut rng, kind, case.items());
            check_top_k(gpu, &mut rng, &case, &items, k);
            check_ranks(gpu, &mut rng, &case, &items);
        }
        let case = without_overlaps(&mut rng, &Case::Between(vec![0], vec![9000]));
        let case = with_few_lines(gpu, &case);
        let items = keys::<i16>(&mut rng, 6, case.items());
        check_top_k(gpu, &mut rng, &case, &items, 3000);
    }

    /// They ask for more slots than there are, so some are not divided.
    fn long_segments_that_overlap(gpu) {
        let (mut rng, len) = (rng(), scaled(gpu, 140_000, 14_000_000));
        let case = Case::Between(vec![0, 5, 9, 77], vec![len, len - 9, 20, len]);
        let items = keys::<i8>(&mut rng, 1, case.items());
        check_top_k(gpu, &mut rng, &case, &items, 7);
        check_ranks(gpu, &mut rng, &case, &items);
    }

    fn answers_that_other_libraries_got_wrong(gpu) {
        let offsets = |items: &[f32], k| {
            let best = gpu.top_k(&gpu.upload(items).unwrap(), k, Descending).unwrap().to_vec().unwrap();
            best.iter().map(|pair| pair.offset).collect::<Vec<_>>()
        };
        assert_eq!(offsets(&[f32::NEG_INFINITY, 2.0, f32::NEG_INFINITY, f32::NEG_INFINITY], 3), [1, 0, 2]);
        for len in [4, 100, 1000, 20_000] {
            assert_eq!(offsets(&[vec![1.0, -f32::NAN, f32::INFINITY, f32::NAN], vec![0.0; len - 4]].concat(), 2), [1, 3]);
        }

        let median = |items: &[f64]| gpu.median(&gpu.upload(items).unwrap()).unwrap();
        assert_same([median(&[]), median(&[1.0, f64::NAN, 2.0]), median(&[f64::MIN, f64::MAX])], [None, Some(f64::NAN), Some(0.0)]);
        assert_eq!([median(&[1.0, f64::INFINITY]), median(&[1.0, 2.0, f64::INFINITY])], [Some(f64::INFINITY), Some(2.0)]);
        let x = gpu.upload(&[u64::MAX, 3, u64::MAX - 1]).unwrap();
        assert_eq!([gpu.nth(&x, 1, Ascending), gpu.nth(&x, 3, Ascending)], [Ok(Some(u64::MAX - 1)), Ok(None)]);
    }

    fn a_graph_selects_from_as_many_as_its_count_says(gpu) {
        let items: Vec<u32> = (0..scaled(gpu, 20_000, 2_000_000)).collect();
        let (x, mut count, mut best, mut median) = (gpu.upload(&items).unwrap(), gpu.zeros(1).unwrap(), gpu.zeros(2).unwrap(), gpu.zeros(1).unwrap());
        let stream = gpu.stream().unwrap();
        let graph = stream.capture(|stream| {
            stream.top_k(x.counted(&count)?, 2, Descending, &mut best)?;
            stream.median(x.counted(&count)?, &mut median)
        }).unwrap();
        for len in [items.len() as u64, 0, 1, 8193, 600] {
            count.copy_from(&[len]).unwrap();
            graph.launch().unwrap();
            let expected = [1, 2].map(|back| len.checked_sub(back).and_then(|at| pair(at as u32, at)));
            assert_eq!(best.to_vec().unwrap().iter().map(|pair| pair.get()).collect::<Vec<_>>(), expected);
            assert_same(median.to_vec().unwrap()[0], if len == 0 { f64::NAN } else { (len - 1) as f64 / 2.0 });
        }
    }

    fn bad_arguments_are_named(gpu) {
        let (x, back) = (gpu.upload(&[1_f32; 9000]).unwrap(), gpu.upload(&[0_u32, 9000, 3]).unwrap());
        let bad = Some(Error::BadSegment { index: 1, fault: SegmentFault::Backwards });
        for k in [2, 5000] {
            assert_eq!(gpu.top_k(x.segments(&back), k, Ascending).err(), bad);
        }
        assert_eq!(gpu.median(x.segments(&back)).err(), bad);
        assert_refused(gpu.top_k(&x, usize::MAX, Ascending), "k");
        assert_refused(gpu.nth(&x, 0, Ascending.bits(0..9)), "order");
        assert_refused(gpu.stream().unwrap().top_k(x.rows(9).unwrap(), 2, Ascending, &mut gpu.zeros(2).unwrap()), "output");
        for fraction in [-0.1, 1.1, f64::NAN] {
            assert_refused(gpu.quantiles(&x, &[0.5, fraction]), "fractions");
        }
    }

    /// The functor panics on a zero.
    fn a_panic_in_one_part_is_an_error(gpu) {
        let mut items: Vec<u32> = (1..scaled(gpu, 20_000, 2_000_000)).collect();
        items[9000] = 0;
        let x = gpu.upload(&items).unwrap();
        assert!(matches!(gpu.top_k(x.map(Invert), 3, Ascending), Err(Error::Panic(_))));
        assert!(matches!(gpu.median(x.map(Invert)), Err(Error::Panic(_))));
        let rest = x.slice(..9000).unwrap().map(Invert);
        assert_eq!(gpu.top_k(rest, 1, Descending).unwrap().to_vec().unwrap()[0].get(), pair(u32::MAX, 0));
        assert_eq!(gpu.nth(rest, 8998, Ascending), Ok(Some(u32::MAX / 2)));
    }
}
