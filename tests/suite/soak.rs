//! A million mixed calls from 8 threads on 8 streams, with every result checked.

use crate::common::*;
use std::{fs, thread};
use warpfold_tests::devices::gpu;

const THREADS: u64 = 8;
const ROUNDS: usize = 4;
const STEPS: usize = 5300;
const CALLS_PER_STEP: usize = 6;
const _: () = assert!(THREADS as usize * ROUNDS * STEPS * CALLS_PER_STEP >= 1_000_000);

/// Item `i` is `i`, so every answer follows from the range's ends.
fn work(gpu: &Device, x: &Buffer<u32>, mut rng: fastrand::Rng) -> Result<(), Error> {
    let (stream, mut out) = (gpu.stream()?, gpu.zeros::<u64>(6)?);
    let (offsets, mut prefixes) = (gpu.upload(&[0_u32, 3, 8])?, gpu.zeros::<u64>(x.len())?);
    for _ in 0..STEPS {
        let (start, most) = (rng.u64(..1000), 4 << rng.u32(1..15));
        let half = rng.u64(4..most);
        let (len, end) = (2 * half, start + 2 * half);
        let items = x.slice(start as usize..end as usize)?;
        let sum = |from: u64, len: u64| len * from + len * (len - 1) / 2;

        stream.sum(items.rows(half as usize)?, out.slice_mut(0..2)?)?;
        stream.sum(items.segments(&offsets), out.slice_mut(2..4)?)?;
        stream.count_if(items, Compare::greater(start as u32), out.slice_mut(4..5)?)?;
        stream.scan(items, Total, Prefix::Inclusive, prefixes.slice_mut(..len as usize)?)?;
        stream.max(prefixes.slice(..len as usize)?, out.slice_mut(5..6)?)?;
        assert_eq!(gpu.arg_max(items)?, pair(end as u32 - 1, len - 1));
        let expected = [
            sum(start, half),
            sum(start + half, half),
            sum(start, 3),
            sum(start + 3, 5),
            len - 1,
            sum(start, len),
        ];
        assert_eq!(out.to_vec()?, expected);
    }
    stream.wait()
}

/// The bytes in use on the card, and by this process.
fn memory_in_use() -> [usize; 2] {
    let (free, total) = cust::memory::mem_get_info().unwrap();
    let pages = fs::read_to_string("/proc/self/statm").unwrap();
    [total - free, pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096]
}

#[test]
#[ignore = "needs a GPU"]
fn a_million_calls_gpu() {
    let gpu = &gpu(false);
    let _context = cust::quick_init().unwrap();
    let x = &gpu.upload(&(0..1 << 18).collect::<Vec<u32>>()).unwrap();
    let used = [(); ROUNDS].map(|()| {
        thread::scope(|scope| {
            for rng in (0..THREADS).map(|_| rng()) {
                scope.spawn(move || work(gpu, x, rng).unwrap());
            }
        });
        memory_in_use()
    });
    println!("bytes in use on the card and the host, after each round: {used:?}");
}
