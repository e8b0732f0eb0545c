//! Timing warp and block collectives.

use crate::case::Case;
use crate::clock::Clock;
use crate::data::{self, Item};
use std::marker::PhantomData;
use warpfold::ops::{ArgMax, ArgMin, BinaryOp, Each, ItemOffsetPair, Max, Min, Sum};
use warpfold::{Compiled, Grid, NoInput, Result, f16};
use warpfold_bench::kernels::{Probe, ROUNDS, Rounds, THREADS, Timed};

fn measure<T, Op, const BLOCK: bool, const SCAN: bool>(
    clock: &mut Clock,
    case: &Case,
    op: Op,
) -> Result<()>
where
    T: Probe<Item: Item>,
    Op: BinaryOp<T>,
    NoInput: Compiled<Rounds<T, Op, BLOCK, SCAN>, Timed>,
{
    // A float sum of tiny values is exact in any order, so the checksum has one right value.
    let (len, exact_sums) = (case.size(1), !Op::EXACT);
    let item = |at| match exact_sums {
        true => warpfold::ops::Number::with_bits(data::random(at) % (1 << 14)),
        false => T::Item::at(data::fraction(at)),
    };
    let items: Vec<T::Item> = (0..len).map(item).collect();
    let (input, mut checksums) = (clock.gpu.upload(&items)?, clock.gpu.zeros(len)?);
    clock.queued(case, len * (size_of::<T::Item>() + 4), |stream, _| {
        // SAFETY: there is an item and a checksum for each thread.
        unsafe {
            stream.launch(Grid::new(len as u32 / THREADS, THREADS), |bind| {
                let (items, checksums) = (bind.input(&input)?, bind.output(&mut checksums)?);
                Ok(Rounds::<T, Op, BLOCK, SCAN> { items, checksums, op, value: PhantomData })
            })
        }
    })?;

    let group = if BLOCK { THREADS as usize } else { 32 };
    let total = |round| {
        (0..group)
            .map(|thread| T::make(items[thread], round, thread as u32))
            .reduce(|a, b| op.apply(a, b))
    };
    let expected = (0..ROUNDS).filter_map(total).map(T::digest).fold(0, u32::wrapping_add);
    assert_eq!(
        checksums.to_vec()?[if SCAN { group - 1 } else { 0 }],
        expected,
        "a wrong result in {}",
        case.name
    );
    Ok(())
}

pub fn time(clock: &mut Clock, case: &Case) -> Result<()> {
    macro_rules! dispatch {
        ($($name:literal $item:ident: $t:ty, $op:ty = $value:expr, $scan:literal;)+) => {
            match (case.op, case.item, case.shape[0]) {
                $(
                    ($name, stringify!($item), "warp") => measure::<$t, $op, false, $scan>(clock, case, $value),
                    ($name, stringify!($item), _) => measure::<$t, $op, true, $scan>(clock, case, $value),
                )+
                _ => panic!("unknown collective in {}", case.name),
            }
        };
    }
    warpfold_bench::with_collectives!(dispatch)
}
