//! Sorts of every shape, and of a tile.

use crate::arguments::assert_refused;
use crate::common::*;
use crate::scans::assert_items;
use crate::shaped_scans::without_overlaps;
use fastrand::Rng;
use std::cmp::Ordering;
use std::marker::PhantomData;
use warpfold::block::Block;
use warpfold::warp::Warp;
use warpfold::{Grid, SegmentFault};
use warpfold_kernels::tuning::{MAX_SORT_ITEMS, PlanTuning, SORT_THREADS};
use warpfold_tests::case::size;
use warpfold_tests::kernels::lazy::{Mix, mix};
use warpfold_tests::kernels::sorts::{Fickle, Last, TileSort};
use warpfold_tests::kernels::tiles::Launched;

const TILE: usize = SORT_THREADS as usize * MAX_SORT_ITEMS;

/// How many kinds of keys [`keys`] makes.
pub const KINDS: usize = 10;

/// Keys that are easy or hard in one of several ways.
pub fn keys<T: Sample>(rng: &mut Rng, kind: usize, len: usize) -> Vec<T> {
    let few: Vec<T> = (0..300).map(|_| Sample::any(rng)).collect();
    let mut items: Vec<T> = match kind % KINDS {
        0 => awkward(rng, len),
        1..=3 => (0..len).map(|_| Sample::any(rng)).collect(),
        4 => vec![few[0]; len],
        5 => (0..len).map(|_| few[rng.usize(..5)]).collect(),
        6 => (0..len).map(|_| few[size(rng, 299)]).collect(),
        // A crowded digit with outliers, and then one at every digit.
        7 => (0..len)
            .map(|_| {
                T::with_bits(if rng.u8(..) == 0 {
                    rng.u64(..)
                } else {
                    few[0].bits() ^ rng.u64(..999)
                })
            })
            .collect(),
        8 => (0..len)
            .map(|_| T::with_bits(few[0].bits() ^ 1_u64.unbounded_shl(rng.u32(..500))))
            .collect(),
        // About normal, for floats.
        _ => (0..len)
            .map(|_| {
                T::with_bits(
                    T::of(rng.i32(..9999) % 9999 + rng.i32(-9999..0)).bits() ^ rng.u64(..64),
                )
            })
            .collect(),
    };
    match kind % KINDS {
        2 => items.sort_by(compare),
        3 => items.sort_by(|a, b| compare(b, a)),
        _ => {}
    }
    items
}

/// NumPy's order.
pub fn compare<T: Sample>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.to_f64().is_nan().cmp(&b.to_f64().is_nan()))
}

/// The offsets of the items in a stable sort.
pub fn ranking<T: Sample>(items: &[T], order: Order) -> Vec<u64> {
    let mut offsets: Vec<u64> = (0..items.len() as u64).collect();
    let ascending = |a: &u64, b: &u64| compare(&items[*a as usize], &items[*b as usize]);
    offsets.sort_by(|a, b| if order == Ascending { ascending(a, b) } else { ascending(b, a) });
    offsets
}

pub fn any_order(rng: &mut Rng) -> Order {
    if rng.bool() { Ascending } else { Descending }
}

pub fn bits<T: Number>(items: impl IntoIterator<Item = T>) -> Vec<u64> {
    items.into_iter().map(Number::bits).collect()
}

/// Evaluates `$call` with `$lines` as `$x` in the shape of a case.
macro_rules! on_lines {
    ($gpu:expr, $case:expr, $x:expr, |$lines:ident| $call:expr) => {
        (|| match *$case {
            Case::Flat { .. } => {
                let $lines = $x;
                $call
            }
            Case::Rows { rows, width, pitch } => {
                let $lines = $x.pitched(rows, width, pitch)?.rows();
                $call
            }
            Case::Offsets(ref offsets) => {
                let offsets = $gpu.upload(offsets)?;
                let $lines = $x.segments(&offsets);
                $call
            }
            Case::Between(ref begins, ref ends) => {
                let (begins, ends) = ($gpu.upload(begins)?, $gpu.upload(ends)?);
                let $lines = $x.segments_between(&begins, &ends)?;
                $call
            }
            _ => unreachable!(),
        })()
        .unwrap_or_else(|error: Error| panic!("{error}, in {}", $case.brief()))
    };
}

pub(crate) use on_lines;

/// Calls `test` with `rounds` cases of each kind that can be sorted.
pub fn for_sortable_cases(rounds: usize, most: usize, mut test: impl FnMut(&mut Rng, &Case)) {
    for_cases(rounds, most, |rng, case| {
        if !matches!(case, Case::Image { .. } | Case::Columns { .. } | Case::Axis { .. }) {
            test(rng, case)
        }
    });
}

/// Checks one of `sort`, `sort_pairs` and `arg_sort`.
fn check_sort<T: Sample>(gpu: &Device, rng: &mut Rng, case: &Case, items: &[T]) {
    // For each place, the item that belongs there and its offset in its line.
    let (order, all) = (any_order(rng), (0..items.len()).collect::<Vec<_>>());
    let mut expected: Vec<_> =
        all.iter().map(|&at| (!matches!(case, Case::Rows { .. })).then_some((at, 0))).collect();
    for line in case.lines(&all) {
        let ranking = ranking(&line.iter().map(|&at| items[at]).collect::<Vec<_>>(), order);
        line.iter()
            .zip(ranking)
            .for_each(|(&at, offset)| expected[at] = Some((line[offset as usize], offset)));
    }
    let places: Vec<u32> =
        all.iter().filter(|&&at| expected[at].is_some()).map(|&at| at as u32).collect();
    let (from, offsets): (Vec<usize>, Vec<u64>) = expected.into_iter().flatten().unzip();
    let sorted: Vec<T> = from.iter().map(|&at| items[at]).collect();

    let ((x, range), places) = (upload_skewed(gpu, items), gpu.upload(&places).unwrap());
    let (x, operation) = (x.slice(range).unwrap(), rng.u8(..3));
    println!("operation {operation}, {order:?}, {}", case.brief());
    if operation == 0 {
        assert_items(
            &on_lines!(gpu, case, x, |lines| gpu.arg_sort(lines, order)?.to_vec()),
            &offsets,
        );
    } else if operation == 1 {
        let (keys, values) = on_lines!(gpu, case, x, |lines| gpu.sort_pairs(lines, &places, order));
        assert_items(
            &values.to_vec().unwrap(),
            &from.iter().map(|&at| at as u32).collect::<Vec<_>>(),
        );
        assert_items(&bits(keys.to_vec().unwrap()), &bits(sorted));
    } else {
        // Ties may come in any order, but every bit pattern is kept.
        let found = on_lines!(gpu, case, x, |lines| gpu.sort(lines, order)?.to_vec());
        assert_items(
            &found.iter().zip(&sorted).map(|(a, b)| compare(a, b)).collect::<Vec<_>>(),
            &vec![Ordering::Equal; sorted.len()],
        );
        let [mut found, mut expected] = [found, sorted].map(bits);
        found.sort();
        expected.sort();
        assert_items(&found, &expected);
    }
}

for_types!(every_shape: numbers, |gpu| {
    for_sortable_cases(scaled(gpu, 1, 12), scaled(gpu, 12_000, 3_000_000), |rng, case| {
        let (case, kind) = (without_overlaps(rng, case), rng.usize(..KINDS));
        let items = keys::<T>(rng, kind, case.items());
        check_sort(gpu, rng, &case, &items);
    });
});

for_types!(every_kind_of_keys: [i32 f64], |gpu| {
    let mut rng = rng();
    for kind in 0..KINDS {
        let len = scaled(gpu, 7000, 5_000_000) + rng.usize(..5000);
        let items = keys::<T>(&mut rng, kind, len);
        check_sort(gpu, &mut rng, &Case::Flat { len }, &items);
    }
});

for_types!(floats_that_take_a_table_of_digits: [f32 f64], |gpu| {
    let (mut rng, shortest) = (rng(), PlanTuning::of(90).sort.max_tiles_without_table as usize * TILE + 1);
    for kind in [0, 1, 4, 5, 7, 9] {
        let width = shortest + rng.usize(..scaled(gpu, 9, 400_000));
        let case = Case::Rows { rows: scaled(gpu, 1, 5), width, pitch: width + 1 };
        let items = keys::<T>(&mut rng, kind, case.items());
        check_sort(gpu, &mut rng, &case, &items);
    }
    // Each thread samples an even position, so the cells of the odd ones share digits, and are too many for a tile.
    let len = 8 * TILE;
    let tiny = |rng: &mut Rng| (rng.f32() - 0.5) as T * (2.0 as T).powi(-rng.i32(9..99));
    let items: Vec<T> = (0..len).map(|at| if at % 2 == 1 { tiny(&mut rng) } else { 1.0 + rng.f32() as T }).collect();
    check_sort(gpu, &mut rng, &Case::Flat { len }, &items);
});

for_types!(clusters_of_keys_that_a_tile_cannot_tell_apart_at_first: [u32 i64], |gpu| {
    let mut rng = rng();
    for largest in [3, 31, 32] {
        let mut items = Vec::new();
        for cluster in 0..100 {
            let centre = (u64::MAX >> (64 - T::BITS)) / 101 * cluster;
            items.extend((0..rng.usize(1..=largest)).map(|_| (centre + rng.u64(..20)) as T));
        }
        rng.shuffle(&mut items);
        for _ in 0..3 {
            check_sort(gpu, &mut rng, &Case::Flat { len: items.len() }, &items);
        }
    }
});

/// On a large card, it has more parts than a lane lists alone, and than have their counts added as one group.
fn check_many_parts(gpu: &Device) {
    let mut rng = rng();
    let len = scaled(gpu, 37, 9000) * TILE + 5;
    let items: Vec<u16> = (0..len).map(|_| rng.u16(..3) << 9).collect();
    check_sort(gpu, &mut rng, &Case::Offsets(vec![0, 2 * TILE as u32, len as u32]), &items);
}

#[cfg(feature = "sim")]
#[test]
fn many_parts_on_a_large_card() {
    let large = warpfold::Simulation { multiprocessors: 20, ..Default::default() };
    check_many_parts(&Device::simulated_with(large));
}

fn check_tile<G: Launched + 'static, const N: usize>(gpu: &Device, threads: u32) {
    let (mut rng, full) = (rng(), threads as usize * N);
    for len in [0, 1, N + 1, rng.usize(..full), rng.usize(..full), full - 1, full] {
        let (items, order) = (awkward::<f32>(&mut rng, len), any_order(&mut rng));
        let (x, offsets) = (
            gpu.upload(&items).unwrap(),
            gpu.upload(&(0..len as u16).collect::<Vec<_>>()).unwrap(),
        );
        let ([mut paired, mut alone, mut jumbled], mut moved) =
            ([(); 3].map(|()| gpu.zeros(len).unwrap()), gpu.zeros(len).unwrap());
        // SAFETY: the block is one such group, and each result has one writer.
        let launched = unsafe {
            gpu.launch(Grid::new(1, threads), |bind| {
                Ok(TileSort::<G, N> {
                    input: (bind.input(&x)?, bind.input(&offsets)?),
                    pairs: (bind.output(&mut paired)?, bind.output(&mut moved)?),
                    keys: bind.output(&mut alone)?,
                    jumbled: bind.output(&mut jumbled)?,
                    order,
                    group: PhantomData,
                })
            })
        };
        launched.unwrap();
        let ranking = ranking(&items, order);
        assert_items(&bits(moved.to_vec().unwrap()), &ranking);
        for keys in [paired, alone] {
            assert_items(
                &bits(keys.to_vec().unwrap()),
                &bits(ranking.iter().map(|&at| items[at as usize])),
            );
        }
        assert!(
            bits(jumbled.to_vec().unwrap()).iter().all(|key| bits(items.clone()).contains(key))
        );
    }
}

everywhere! {
    fn tiles_of_a_warp_and_of_a_block(gpu) {
        check_tile::<Warp, 4>(gpu, 32);
        check_tile::<Warp<8>, 1>(gpu, 8);
        check_tile::<Block<100>, 7>(gpu, 100);
    }

    fn lengths_around_a_tile(gpu) {
        let mut rng = rng();
        let around = [TILE / 2, TILE - 1, TILE, TILE + 1];
        let rows = around.map(|width| Case::Rows { rows: 2, width, pitch: width });
        let ends = [1, TILE - 1, TILE, 0, TILE / 2 + 1, TILE - 1, 3].into_iter().scan(0, |end, len| { *end += len as u32; Some(*end) });
        for case in [Case::Flat { len: 0 }, Case::Flat { len: 1 }, Case::Offsets(vec![0]), Case::Offsets(ends.collect())].iter().chain(&rows) {
            let items = keys::<f32>(&mut rng, 9, case.items());
            check_sort(gpu, &mut rng, case, &items);
        }
    }

    fn many_parts(gpu) {
        check_many_parts(gpu);
    }

    /// Up to some range, the estimates in a batch tell all keys apart. The top bit makes two batches.
    fn dense_and_sparse_keys(gpu) {
        let mut rng = rng();
        for spread in [1, 31, 65, 200] {
            let keys = (0..1250).map(|_| rng.u32(1..2500 * spread));
            let items: Vec<u32> = keys.flat_map(|key| [key, key - 1, !(key - 1), !key]).collect();
            check_sort(gpu, &mut rng, &Case::Flat { len: items.len() }, &items);
        }
    }

    fn answers_that_other_libraries_got_wrong(gpu) {
        let x = gpu.upload(&[0.0_f32, -1.0, -0.0, 0.0]).unwrap();
        assert_eq!(gpu.arg_sort(&x, Ascending).unwrap().to_vec().unwrap(), [1, 0, 2, 3]);
        assert_eq!(gpu.arg_sort(&x, Descending).unwrap().to_vec().unwrap(), [0, 2, 3, 1]);
        let (mut x, bounds) = (gpu.upload(&[9_u32, 5, 2, 8, 7, 1]).unwrap(), gpu.upload(&[1_u32, 4, 3, 6]).unwrap());
        gpu.sort_in_place(x.segments_between_mut(bounds.slice(..2).unwrap(), bounds.slice(2..).unwrap()).unwrap(), Ascending).unwrap();
        assert_eq!(x.to_vec().unwrap(), [9, 2, 5, 8, 1, 7]);
    }

    fn bit_ranges_are_stable(gpu) {
        let mut rng = rng();
        let items = words(&mut rng, scaled(gpu, 11_000, 1_000_000));
        let (x, signed) = (gpu.upload(&items).unwrap(), gpu.upload(&items.iter().map(|&item| item as i32).collect::<Vec<_>>()).unwrap());
        for range in [0..0, 3..4, 5..22, 31..32] {
            let mut expected = items.clone();
            expected.sort_by_key(|&item| (u64::from(item) % (1 << range.end)) >> range.start);
            assert_items(&gpu.sort(&x, Ascending.bits(range.clone())).unwrap().to_vec().unwrap(), &expected);
            if range.start == 31 || range.is_empty() {
                // The sign bit counts as inverted.
                assert_items(&gpu.sort_pairs(&signed, &x, Descending.bits(range)).unwrap().1.to_vec().unwrap(), &expected);
            }
        }
        #[allow(clippy::reversed_empty_ranges, reason = "it is what is refused")]
        for range in [0..33, 9..8] {
            assert_refused(gpu.sort(&x, Ascending.bits(range)), "order");
        }
    }

    fn structs_and_values_of_any_size_in_place(gpu) {
        let mut rng = rng();
        for len in [700, scaled(gpu, 6000, 600_000)] {
            let (mut structs, bytes) = (padded(&mut rng, len), octets(&mut rng, len));
            structs.iter_mut().for_each(|item| item.last &= 0x83ff);
            let lasts: Vec<i16> = structs.iter().map(|item| item.last as i16).collect();
            let ranked = ranking(&lasts, Descending);
            let expected: Vec<_> = ranked.iter().map(|&at| structs[at as usize]).collect();

            let (mut x, mut values) = (gpu.upload(&structs).unwrap(), (gpu.upload(&bytes).unwrap(), gpu.upload(&structs).unwrap()));
            gpu.sort_in_place(&mut x, Descending.by(Last)).unwrap();
            gpu.sort_pairs_in_place(&mut gpu.upload(&lasts).unwrap(), (&mut values.0, &mut values.1), Descending).unwrap();
            assert_items(&x.to_vec().unwrap(), &expected);
            assert_items(&values.1.to_vec().unwrap(), &expected);
            assert_items(&values.0.to_vec().unwrap(), &ranked.iter().map(|&at| bytes[at as usize]).collect::<Vec<_>>());

            let large = |at: u64| std::array::from_fn::<_, 33, _>(|nth| mix(&[at, nth as u64]));
            let values = gpu.upload(&(0..len as u64 / 4).map(large).collect::<Vec<_>>()).unwrap();
            let (_, moved) = gpu.sort_pairs(&gpu.upload(&bytes[..len / 4]).unwrap(), &values, Ascending).unwrap();
            assert_items(&moved.to_vec().unwrap(), &ranking(&bytes[..len / 4], Ascending).into_iter().map(large).collect::<Vec<_>>());
        }
    }

    fn each_row_has_its_parameter(gpu) {
        for width in [7, TILE + 3] {
            let (items, parameters) = (words(&mut rng(), 2 * width), [5_u16, 9]);
            let mut expected: Vec<_> = (0..2 * width).map(|at| mix(&[items[at].into(), parameters[at / width].into(), at as u64])).collect();
            expected.chunks_mut(width).for_each(<[u32]>::sort);
            let (x, each) = (gpu.upload(&items).unwrap(), gpu.upload(&parameters).unwrap());
            assert_items(&gpu.sort(x.rows(width).unwrap().with(&each).unwrap().map(Mix), Ascending).unwrap().to_vec().unwrap(), &expected);
        }
    }

    fn a_graph_sorts_as_many_as_its_count_says(gpu) {
        let items = words(&mut rng(), scaled(gpu, 10_000, 1_000_000));
        let (mut x, mut count, mut offsets) = (gpu.upload(&items).unwrap(), gpu.zeros(1).unwrap(), gpu.zeros::<u32>(items.len()).unwrap());
        let stream = gpu.stream().unwrap();
        let graph = stream.capture(|stream| {
            stream.arg_sort(x.counted(&count)?, Ascending, &mut offsets)?;
            stream.sort_in_place(x.counted_mut(&count)?, Ascending)
        }).unwrap();
        for len in [items.len(), 0, TILE - 1, TILE] {
            x.copy_from(&items).unwrap();
            count.copy_from(&[len as u64]).unwrap();
            graph.launch().unwrap();
            let mut expected = items.clone();
            expected[..len].sort();
            assert_items(&x.to_vec().unwrap(), &expected);
            assert_items(&bits(offsets.to_vec().unwrap())[..len], &ranking(&items[..len], Ascending));
        }
        count.copy_from(&[9]).unwrap();
        assert_eq!(gpu.sort_pairs(x.counted(&count).unwrap(), &x, Ascending).unwrap().1.len(), 9);
    }

    fn bad_arguments_leave_the_items_alone(gpu) {
        let items = words(&mut rng(), 3 * TILE);
        let (mut x, end) = (gpu.upload(&items).unwrap(), items.len() as u32);
        for (begins, ends, fault) in [([0, 9], [9, end + 1], SegmentFault::OutOfRange), ([0, 9], [end, end], SegmentFault::Overlaps)] {
            let (begins, ends) = (gpu.upload(&begins).unwrap(), gpu.upload(&ends).unwrap());
            let sorted = gpu.sort_in_place(x.segments_between_mut(&begins, &ends).unwrap(), Ascending);
            assert!(matches!(sorted, Err(Error::BadSegment { fault: found, .. }) if found == fault), "{sorted:?}");
        }
        assert_refused(gpu.sort_in_place(x.counted_mut(&gpu.upload(&[u64::from(end) + 1]).unwrap()).unwrap(), Ascending), "count");
        assert_refused(gpu.sort_pairs_in_place(&mut x, &mut gpu.zeros::<u32>(3).unwrap(), Ascending), "values");
        assert_refused(gpu.sort_pairs(&x, x.slice(1..).unwrap(), Ascending), "values");
        assert_refused(gpu.stream().unwrap().sort(&x, Ascending, &mut gpu.zeros(3).unwrap()), "output");
        assert_items(&x.to_vec().unwrap(), &items);
    }

    fn a_key_that_changes_or_panics_is_an_error(gpu) {
        let mut items = words(&mut rng(), scaled(gpu, 3, 300) * TILE);
        items[TILE + 9] = u32::MAX;
        let x = gpu.upload(&items).unwrap();
        assert_refused(gpu.sort(&x, Ascending.by(Fickle { panics: false })), "input");
        for width in [items.len(), 512] {
            assert!(matches!(gpu.sort(x.rows(width).unwrap(), Ascending.by(Fickle { panics: true })), Err(Error::Panic(_))));
        }
        items.sort();
        assert_items(&gpu.sort(&x, Ascending).unwrap().to_vec().unwrap(), &items);
    }
}

#[cfg(feature = "sim")]
#[test]
fn without_scratch_the_items_are_not_touched() {
    let gpu = Device::simulated_with(warpfold::Simulation {
        memory_bytes: 7 << 20,
        ..Default::default()
    });
    let items = words(&mut rng(), 1 << 20);
    let (mut x, offsets) = (gpu.upload(&items).unwrap(), gpu.upload(&[0_u32, 9, 1 << 20]).unwrap());
    assert!(matches!(
        gpu.sort_in_place(x.segments_mut(&offsets), Ascending),
        Err(Error::OutOfMemory { .. })
    ));
    assert_items(&x.to_vec().unwrap(), &items);
}
