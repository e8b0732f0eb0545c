//! Data that stays on the host, and partial results.

use crate::arguments::assert_refused;
use crate::common::*;
use warpfold::summary::ExactSum;

everywhere! {
    fn chunks_keep_their_order_and_offsets(gpu) {
        let mut rng = rng();
        // Large items make many chunks out of few of them, for the simulator's sake.
        let len = scaled(gpu, 700_001, 4_000_001);
        let matrices: Vec<_> = (0..len).map(|_| [rng.u64(..9), rng.u64(..9)]).map(|[a, b]| [a * b + 1, a, b, 1]).collect();
        let mut reports = Vec::new();
        let product = gpu.reduce_host_with_progress(&matrices, MatrixProduct, |done| reports.push(done));
        assert_eq!(product, Ok(matrices.into_iter().reduce(|a, b| MatrixProduct.apply(a, b))));
        assert!(reports.len() > 5 && reports.is_sorted() && reports.last() == Some(&len), "{reports:?}");

        let mut items = vec![1_u64; scaled(gpu, 1_100_000, 30_000_000)];
        let at = items.len() - 7;
        items[at] = 2;
        assert_eq!(gpu.reduce_host(&items, ArgMax), Ok(pair(2, at as u64)));
        (items[0], items[at]) = (1 << 63, 1 << 63);
        assert_eq!(gpu.reduce_host(&items, Total), Err(Error::Overflow { index: 0 }));
    }

    fn short_slices(gpu) {
        assert_eq!(gpu.reduce_host::<u8, _, _, _>(&[], Max), Ok(None));
        assert_eq!(gpu.reduce_host(&[1e100, 1.0, -1e100], ExactSum), Ok(Some(1.0)));
    }

    fn a_panic_in_one_chunk_ends_the_call(gpu) {
        let mut items = vec![1; scaled(gpu, 1_100_000, 30_000_000)];
        items[9] = i32::MIN;
        assert!(matches!(gpu.reduce_host(&items, Picky), Err(Error::Panic(_))));
        assert_eq!(gpu.reduce_host(&items[10..5000], Picky), Ok(Some(4990)));
    }

    fn partial_results_carry_their_offsets(gpu) {
        let x = gpu.upload(&[5_u8, 9, 9]).unwrap();
        assert_eq!(gpu.partial(&x, ArgMax, 1 << 40), Ok(pair(9, (1 << 40) + 1)));
        assert_eq!(gpu.partial(x.slice(..0).unwrap(), ArgMax, 7), Ok(None));
        assert_refused(gpu.partial(&x, ArgMax, u64::MAX - 2), "first_offset");
    }
}
