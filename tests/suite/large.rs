//! Inputs past 2^31 and 2^32 items. They need about 20 GiB on the card, so they take turns.

use crate::common::*;
use warpfold_tests::devices::{gpu, take_turn};

const LEN: usize = (1 << 32) + 3;

pub fn filled<T: Sample>(gpu: &Device, len: usize, value: T) -> Buffer<T> {
    gpu.filled(len, value).unwrap()
}

fn set<T: Sample>(gpu: &Device, x: &mut Buffer<T>, at: usize, value: T) {
    gpu.write(x.slice_mut(at..=at).unwrap(), &[value]).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn flat_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    let mut x = filled(&gpu, LEN, 1_u8);
    for len in [(1 << 31) - 1, 1 << 31, 1 << 32, LEN] {
        let x = x.slice(LEN - len..).unwrap();
        assert_eq!((gpu.count(x, 1), gpu.sum(x)), (Ok(len as u64), Ok(len as u64)));
    }
    for (value, at) in [(2, (1 << 31) + 5), (3, (1 << 32) - 1), (4, LEN - 1)] {
        set(&gpu, &mut x, at, value);
        assert_eq!(gpu.arg_max(&x), Ok(pair(value, at as u64)));
        assert_eq!(gpu.arg_offsets(&x, ArgMax).unwrap().to_vec(), Ok(vec![at as u64]));
        let narrow =
            gpu.arg_offsets::<u32, _, _, _>(&x, ArgMax).and_then(|offsets| offsets.to_vec());
        let fits = at < u32::MAX as usize;
        assert_eq!(
            narrow,
            if fits { Ok(vec![at as u32]) } else { Err(Error::Overflow { index: 0 }) }
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn sums_keep_their_precision_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    assert_eq!(gpu.sum(&filled(&gpu, 1 << 30, 1_f32)), Ok(2_f32.powi(30)));
    let x = filled(&gpu, LEN, u32::MAX);
    assert_eq!(gpu.sum(x.slice(2..).unwrap()), Ok(u64::MAX));
    assert_eq!(gpu.sum(&x), Err(Error::Overflow { index: 0 }));
}

#[test]
#[ignore = "needs a GPU"]
fn shapes_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    let len = (1 << 32) + (1 << 20);
    let mut x = filled(&gpu, len, 1_u8);
    set(&gpu, &mut x, len - 2, 9);
    for width in [1, 64, 4096, 1 << 20, len / 2] {
        let (rows, column) = (len / width, (len - 2) % width);
        let by_row = gpu.max(x.rows(width).unwrap()).unwrap();
        assert_eq!(gpu.arg_max(&by_row), Ok(pair(9, ((len - 2) / width) as u64)));
        assert_eq!(gpu.count(&by_row, 1), Ok(rows as u64 - 1));
        let by_column = gpu.max(x.columns(width).unwrap()).unwrap();
        assert_eq!(gpu.arg_max(&by_column), Ok(pair(9, column as u64)));
    }
    let by_column = gpu.arg_max(x.columns(2).unwrap()).unwrap().to_vec().unwrap();
    assert_eq!([by_column[0].get(), by_column[1].get()], [pair(9, len as u64 / 2 - 1), pair(1, 0)]);

    let (len, offsets) = (len as u64, gpu.upload(&[1, 4, len as u64 - 1, len as u64]).unwrap());
    let listed =
        x.segments_between(offsets.slice(..3).unwrap(), offsets.slice(1..).unwrap()).unwrap();
    for segments in [x.segments(&offsets), listed] {
        assert_eq!(gpu.sum(segments).unwrap().to_vec().unwrap(), [3, len - 5 + 8, 1]);
        assert_eq!(gpu.arg_max(segments).unwrap().to_vec().unwrap()[1].get(), pair(9, len - 6));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn sweeps_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    let mut x = filled(&gpu, LEN, 1_u8);
    set(&gpu, &mut x, LEN - 2, 2);
    assert_eq!(gpu.find(&x, Compare::equal(2)), Ok(Some(LEN as u64 - 2)));
    let (keys, lengths) = gpu.run_length_encode(&x, Equality).unwrap();
    assert_eq!(
        (keys.to_vec().unwrap(), lengths.to_vec().unwrap()),
        (vec![1, 2, 1], vec![LEN as u64 - 2, 1, 1])
    );
    let (_, places) = gpu.reduce_by_key(&x, &x, Equality, ArgMax).unwrap();
    assert_eq!(places.to_vec().unwrap()[2].get(), pair(1, LEN as u64 - 1));
    let all = gpu.select(&x, Compare::nonzero()).unwrap();
    assert_eq!((all.len(), gpu.arg_max(&all)), (LEN, Ok(pair(2, LEN as u64 - 2))));
    drop(all);

    gpu.scan_in_place(&mut x, Sum, Prefix::Exclusive(0)).unwrap();
    assert_eq!(gpu.download(x.slice(LEN - 4..).unwrap()).unwrap(), [255, 0, 1, 3]);
    assert_eq!(gpu.count(&x, 200), Ok(1 << 24));
}

#[test]
#[ignore = "needs a GPU"]
fn lazy_inputs_and_element_wise_work_gpu() {
    use warpfold_tests::kernels::lazy::{Mix, mix};
    let (gpu, _turn) = (gpu(false), take_turn());
    let mut x = filled(&gpu, LEN, 1_u8);
    let (last, places) = (LEN as u64 - 1, gpu.upload(&[LEN as u64 - 1, 1 << 32]).unwrap());
    gpu.scatter(&gpu.upload(&[7_u8, 3]).unwrap(), &places, &mut x).unwrap();
    assert_eq!(gpu.copy(x.gather(&places).unwrap()).unwrap().to_vec(), Ok(vec![7, 3]));
    assert_eq!(gpu.sum(x.bitmap(0, 8 * LEN).unwrap()), Ok(LEN as u64 + 3));
    let mixed = gpu.transform(&x, Mix).unwrap();
    assert_eq!(gpu.download(mixed.slice(LEN - 1..).unwrap()), Ok(vec![mix(&[7, last])]));
}

#[test]
#[ignore = "needs a GPU"]
fn scans_of_shapes_histograms_and_groups_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    let len = (1 << 32) + (1 << 20);
    let mut x = filled(&gpu, len, 1_u8);
    set(&gpu, &mut x, len - 2, 2);
    let counts = [0, len as u64 - 1, 1];
    assert_eq!(
        gpu.histogram(&x, warpfold::Bins::integers(3).unwrap()).unwrap().to_vec().unwrap(),
        counts
    );
    for groups in [3, 3000] {
        let totals = gpu.reduce_by_index(&x, &x, groups, Total).unwrap();
        assert_eq!(totals.to_vec().unwrap()[..3], [0, counts[1], 2]);
    }

    let last = |sums: Result<Buffer<u8>, Error>| {
        gpu.download(sums.unwrap().slice(len - 3..).unwrap()).unwrap()
    };
    assert_eq!(last(gpu.scan(x.rows(4).unwrap(), Sum, Prefix::Inclusive)), [2, 4, 5]);
    assert_eq!(last(gpu.scan(x.columns(2).unwrap(), Sum, Prefix::Inclusive)), [255, 1, 0]);
    let offsets = gpu.upload(&[0, 5, len as u64 - 1, len as u64]).unwrap();
    assert_eq!(last(gpu.scan(x.segments(&offsets), Sum, Prefix::Inclusive)), [249, 251, 1]);
}

#[test]
#[ignore = "needs a GPU"]
fn sorts_top_k_and_quantiles_gpu() {
    let (gpu, _turn) = (gpu(false), take_turn());
    let mut x = filled(&gpu, LEN, 300_u16);
    for (at, value) in [(5, 900), (1 << 32, 2), (LEN - 1, 900)] {
        set(&gpu, &mut x, at, value);
    }
    let best: Vec<_> = gpu
        .top_k(&x, 3, Descending)
        .unwrap()
        .to_vec()
        .unwrap()
        .iter()
        .map(|pair| pair.get())
        .collect();
    assert_eq!(best, [pair(900, 5), pair(900, LEN as u64 - 1), pair(300, 0)]);
    assert_eq!(gpu.quantiles(&x, &[0.0, 0.5, 1.0]).unwrap().to_vec().unwrap(), [2.0, 300.0, 900.0]);
    assert_eq!(
        [3, 2].map(|back| gpu.nth(&x, LEN as u64 - back, Ascending)),
        [Ok(Some(300)), Ok(Some(900))]
    );

    gpu.sort_in_place(&mut x, Ascending).unwrap();
    let (keys, lengths) = gpu.run_length_encode(&x, Equality).unwrap();
    assert_eq!(
        (keys.to_vec(), lengths.to_vec()),
        (Ok(vec![2, 300, 900]), Ok(vec![1, LEN as u64 - 3, 2]))
    );
}
