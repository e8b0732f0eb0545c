//! Histograms and binary searches.

use crate::arguments::assert_refused;
use crate::common::*;
use crate::scans::assert_items;
use fastrand::Rng;
use std::cmp::Ordering;
use warpfold::Bins;
use warpfold_kernels::tuning::{HistogramTuning, PlanTuning};

const TUNING: &HistogramTuning = &PlanTuning::of(90).histogram;

/// The fewest bins that take two ranges, and that are counted in global memory.
const SPLIT: usize = TUNING.max_counters as usize + 1;
const CACHED: usize = (TUNING.max_counters * TUNING.max_ranges) as usize + 1;
use warpfold_tests::case::size;

/// Compares an item with an edge, without rounding either.
fn compare<T: Sample>(item: T, edge: f64) -> Option<Ordering> {
    match <T as Number>::IS_FLOAT || !edge.is_finite() {
        true => item.to_f64().partial_cmp(&edge),
        false => Some(
            item.to_i128()
                .cmp(&(edge.floor() as i128))
                .then(0.0_f64.partial_cmp(&(edge - edge.floor()))?),
        ),
    }
}

fn counts<T: Sample>(items: impl IntoIterator<Item = T>, edges: &[f64]) -> Vec<u64> {
    let (mut counts, last) = (vec![0; edges.len() - 1], edges.len() - 1);
    for item in items {
        let reached =
            edges[..last].partition_point(|&edge| compare(item, edge).is_some_and(Ordering::is_ge));
        if reached > 0 && compare(item, edges[last]).is_some_and(Ordering::is_le) {
            counts[reached - 1] += 1;
        }
    }
    counts
}

/// NumPy's `linspace`.
fn even_edges(bins: usize, low: f64, high: f64) -> Vec<f64> {
    (0..bins).map(|nth| nth as f64 * ((high - low) / bins as f64) + low).chain([high]).collect()
}

/// Items of any value, and many on an edge or next to one.
fn near_edges<T: Sample>(rng: &mut Rng, len: usize, edges: &[f64]) -> Vec<T>
where
    f64: CastTo<T>,
{
    let mut items = awkward::<T>(rng, len);
    for item in items.iter_mut().step_by(2) {
        let on_edge: T = CastTo::cast(edges[rng.usize(..edges.len())]);
        *item = T::with_bits(on_edge.bits().wrapping_add(rng.u64(..3)).wrapping_sub(1));
    }
    items
}

fn histogram<T: Sample + CastTo<f64>>(gpu: &Device, items: &[T], bins: Bins) -> Vec<u64> {
    let (x, range) = upload_skewed(gpu, items);
    gpu.histogram(x.slice(range).unwrap(), bins).unwrap().to_vec().unwrap()
}

for_types!(even_bins_and_given_edges: [u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64], |gpu| {
    let mut rng = rng();
    let widest = T::edges().into_iter().map(Sample::to_f64).filter(|edge| edge.is_finite()).fold(0.0, f64::max).min(1e300);
    let ranges = [(0.0, 1.0), (-3.3, 90.1), (-widest, widest), (widest / 3.0, widest)];
    for (bins, (low, high)) in [1004, size(&mut rng, 300).max(1), 7, [SPLIT, CACHED][rng.usize(..2)]].into_iter().zip(ranges) {
        let mut edges = even_edges(bins, low, high);
        let len = size(&mut rng, scaled(gpu, 20_000, 4_000_000));
        let items = near_edges::<T>(&mut rng, len, &edges);
        assert_items(&histogram(gpu, &items, Bins::even(bins, low..=high).unwrap()), &counts(items.clone(), &edges));

        // Uneven, with an empty bin, and sometimes open at the top.
        edges.retain(|_| rng.bool());
        edges.extend([high, high, if rng.u8(..4) == 0 { f64::INFINITY } else { high }]);
        assert_items(&histogram(gpu, &items, Bins::edges(&gpu.upload(&edges).unwrap()).unwrap()), &counts(items, &edges));
    }
});

for_types!(integers_are_counted: [bool u8 i8 i16 u32 i64], |gpu| {
    let mut rng = rng();
    for bins in [1, 300, SPLIT - 1, 100_000, CACHED] {
        let mut items = awkward::<T>(&mut rng, scaled(gpu, 20_000, 4_000_000));
        items.iter_mut().step_by(3).for_each(|item| *item = T::of(size(&mut rng, bins + 2) as i32));
        let mut expected = vec![0; bins];
        items.iter().filter(|item| (0..bins as i128).contains(&item.to_i128())).for_each(|item| expected[item.to_i128() as usize] += 1);
        assert_items(&histogram(gpu, &items, Bins::integers(bins).unwrap()), &expected);
    }
});

for_types!(bounds_in_sorted_items: [bool i8 u32 i64 bf16 f32], |gpu| {
    let mut rng = rng();
    let key = |item: &T| if item.to_f64().is_nan() { (1, 0.0, 0) } else { (0, item.to_f64(), item.to_i128() * i128::from(!<T as Number>::IS_FLOAT)) };
    for len in [0, 1, 2, 1000, 4097] {
        let (mut sorted, mut values) = (awkward::<T>(&mut rng, len), awkward::<T>(&mut rng, 500));
        values.extend(T::edges().iter().chain(&sorted));
        sorted.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
        let (x, y) = (gpu.upload(&sorted).unwrap(), gpu.upload(&values).unwrap());
        let count = |before: fn(&_, &_) -> bool, sorted: &[T]| -> Vec<u64> {
            values.iter().map(|value| sorted.partition_point(|item| before(&key(item), &key(value))) as u64).collect()
        };
        assert_items(&gpu.lower_bound(&x, &y).unwrap().to_vec().unwrap(), &count(PartialOrd::lt, &sorted));
        let half = gpu.upload(&[len as u64 / 2]).unwrap();
        assert_items(&gpu.upper_bound(x.counted(&half).unwrap(), &y).unwrap().to_vec().unwrap(), &count(PartialOrd::le, &sorted[..len / 2]));
    }
});

everywhere! {
    fn answers_that_other_libraries_got_wrong(gpu) {
        let even = |bins, range| Bins::even(bins, range).unwrap();
        assert_eq!(histogram(gpu, &[0_i32, 3, 4, 6, 7, 9], even(3, 0.0..=10.0)), [2, 2, 2]);
        assert_eq!(histogram(gpu, &[-30_000_i16, -1, 0, 30_000], even(4, -32_768.0..=32_768.0)), [1; 4]);
        assert_eq!(histogram(gpu, &[bf16::from_f32(0.75)], even(1004, 0.0..=1.0)).iter().position(|&count| count == 1), Some(753));
        assert_eq!(histogram(gpu, &[2.0_f32, 2.4, 2.6], even(2, 2.0..=2.0)), [0, 2]);
        assert_eq!(histogram::<f32>(gpu, &[], even(2, 0.0..=1.0)), [0, 0]);
        let top = 2_u64.pow(60);
        assert_eq!(histogram(gpu, &[top / 2 - 1, top / 2, top, top + 1], even(2, 0.0..=top as f64)), [1, 2]);

        let len = scaled(gpu, 50_003, (1 << 24) + 3);
        assert_eq!(histogram(gpu, &[vec![0.25_f32; len], vec![f32::NAN]].concat(), even(2, 0.0..=1.0)), [len as u64, 0]);
    }

    fn channels_of_a_masked_image(gpu) {
        let (mut rng, (rows, width, pitch)) = (rng(), (scaled(gpu, 21, 2100), 211, 3 * 211 + 4));
        let (bytes, mask) = (octets(&mut rng, rows * pitch), (0..rows * width).map(|_| rng.u8(..3)).collect::<Vec<_>>());
        let floats: Vec<f32> = bytes.iter().map(|&byte| byte.into()).collect();
        let (x, y, m) = (gpu.upload(&bytes).unwrap(), gpu.upload(&floats).unwrap(), gpu.upload(&mask).unwrap());
        for (bins, is_masked) in [(10, false), (10, true), (5000, true)] {
            let pixels = || (0..rows * width).filter(|&at| !is_masked || mask[at] != 0);
            let channel = |nth| counts(pixels().map(|at| bytes[at / width * pitch + at % width * 3 + nth]), &even_edges(bins, 5.0, 250.0));
            let (bins, mask) = (Bins::even(bins, 5.0..=250.0).unwrap(), is_masked.then(|| m.matrix(rows, width).unwrap()));
            let of_bytes = gpu.image_histogram(x.pitched(rows, 3 * width, pitch).unwrap().channels::<3>().unwrap(), mask, bins);
            let of_floats = gpu.image_histogram(y.pitched(rows, 3 * width, pitch).unwrap().channels::<3>().unwrap(), mask, bins);
            for found in [of_bytes, of_floats] {
                assert_items(&found.unwrap().to_vec().unwrap(), &[0, 1, 2].map(channel).concat());
            }
        }
    }

    fn a_graph_replaces_its_counts(gpu) {
        let (x, mut count, mut counts) = (gpu.upload(&[1_u32, 0, 1, 2]).unwrap(), gpu.zeros(1).unwrap(), gpu.upload(&[9; 2]).unwrap());
        let stream = gpu.stream().unwrap();
        let graph = stream.capture(|stream| stream.histogram(x.counted(&count)?, Bins::integers(2)?, &mut counts)).unwrap();
        for (len, expected) in [(4, [1, 2]), (1, [0, 1]), (0, [0, 0])] {
            count.copy_from(&[len]).unwrap();
            graph.launch().unwrap();
            assert_eq!(counts.to_vec().unwrap(), expected);
        }
    }

    fn bad_bins_are_named(gpu) {
        for range in [1.0..=0.0, f64::NAN..=1.0, 0.0..=f64::INFINITY, f64::MIN..=f64::MAX] {
            assert_refused(Bins::even(2, range), "range");
        }
        for (bins, range) in [(0, 0.0..=1.0), ((1 << 24) + 1, 0.0..=1.0), (9, 1e16..=1e16 + 8.0), (2, 0.0..=1e-320)] {
            assert_refused(Bins::even(bins, range), "count");
        }
        let x = gpu.upload(&[1.0_f64; 3]).unwrap();
        assert_refused(Bins::edges(x.slice(..1).unwrap()), "edges");
        assert_refused(gpu.histogram(&x, Bins::integers(2).unwrap()), "bins");
        assert_refused(gpu.stream().unwrap().histogram(&x, Bins::edges(&x).unwrap(), &mut gpu.zeros(3).unwrap()), "output");
        for (index, bad) in [(0, f64::NAN), (1, -1.0), (2999, f64::NAN)] {
            let mut edges: Vec<f64> = (0..3000).map(f64::from).collect();
            (edges[2999], edges[index]) = (0.0, bad);
            let edges = gpu.upload(&edges).unwrap();
            assert_eq!(gpu.histogram(&x, Bins::edges(&edges).unwrap()).err(), Some(Error::BadEdge { index: index as u64 }));
        }
    }
}
