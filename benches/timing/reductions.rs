//! Timing reductions on every shape.

use crate::case::Case;
use crate::clock::{self, Clock};
use crate::data::Item;
use crate::lines::{Lines, in_lines};
use crate::reference::{BASE, Found, Summary, same};
use rayon::prelude::*;
use warpfold::num_traits::AsPrimitive;
use warpfold::ops::{
    ArgMax, ArgMin, CastTo, Compare, CountIf, ItemOffsetPair, Max, Min, Reduction, Total,
};
use warpfold::summary::{STATS, Stats};
use warpfold::{Builtin, Compiled, Items, Plain, Result, View, bf16, f16};
use warpfold_bench::kernels::{AbsMax, Hash};

/// Evaluates `$one` or `$many`, by the number of results, with `$x` as the items in their shape.
macro_rules! in_shape {
    ($lines:expr, $items:expr, |$x:ident| one: $one:expr, many: $many:expr) => {
        in_lines!($lines, $items, |$x| $many, whole: {
            if let &Lines::Pitched { rows, width, pitch } = $lines {
                let $x = $items.pitched(rows, width, pitch)?;
                $one
            } else {
                let $x = $items;
                $one
            }
        })
    };
}

/// Times one reduction, and checks the last call's results with `is_right`.
pub fn measure<T, R, K, Site>(
    clock: &mut Clock,
    case: &Case,
    reduction: R,
    is_right: fn(R::Output, &Summary) -> bool,
) -> Result<()>
where
    T: Item + Compiled<R, Site>,
    R: Reduction<T, K>,
    K: Plain,
{
    let (gpu, lines, len) = (clock.gpu.clone(), Lines::new(clock, case)?, case.len());
    let (pool, count) = (clock.pools.get::<T>(&gpu, case, len)?, lines.results(len));
    let bytes = lines.input_bytes(len, size_of::<T>()) + count * size_of::<R::Output>();
    let calls = clock::calls(case, bytes);
    let inputs: Vec<View<T>> =
        (0..calls).map(|nth| pool.input(case, len, nth)).collect::<Result<_>>()?;

    // Room for the results, which holds those of no items until a timed call writes it.
    let placeholder = reduction.map(T::at(0.0), 0);
    let mut output =
        gpu.fold(inputs[0].slice(..0)?.matrix(count, 0)?.rows(), placeholder, reduction)?;
    let mut single = None;
    if case.option("via", "graph") == "blocking" {
        clock.blocking(case, bytes, |nth| {
            in_shape!(&lines, inputs[nth], |x| one: single = gpu.reduce(x, reduction)?, many: output = gpu.reduce(x, reduction)?);
            Ok(())
        })?;
    } else {
        let lent = (case.option("via", "graph") == "cudarc").then(|| clock.lend(&inputs));
        clock.queued(case, bytes, |stream, nth| {
            let input = lent.as_ref().map_or(inputs[nth], |slices| (&*slices[nth]).view());
            in_shape!(&lines, input, |x| one: stream.reduce(x, reduction, &mut output), many: stream.reduce(x, reduction, &mut output))
        })?;
    }

    let results = single.map_or_else(|| output.to_vec(), |result| Ok(vec![result]))?;
    let wrong = first_wrong(pool.last_input(case, len, calls), &lines, &|nth, line| {
        is_right(results[nth], line)
    });
    assert_eq!(wrong, None, "a wrong result in {}", case.name);
    Ok(())
}

fn first_wrong<T: Item>(
    items: &[T],
    lines: &Lines,
    is_right: &(dyn Fn(usize, &Summary) -> bool + Sync),
) -> Option<usize> {
    let wanted = T::at(0.75).to_f64();
    (0..lines.results(items.len())).into_par_iter().find_first(|&nth| {
        let (first, len, step) = lines.line(items.len(), nth);
        !is_right(
            nth,
            &Summary::of(len, wanted, |at| items[lines.place(first + at * step)].to_f64()),
        )
    })
}

pub fn is_value<T: Item>(value: T, (expected, offset): Found) -> bool {
    offset.is_infinite() || same(value.to_f64(), expected)
}

pub fn is_pair<T: Item>(pair: ItemOffsetPair<T>, found: Found) -> bool {
    is_value(pair.value, found)
        && pair.get().map_or(f64::INFINITY, |pair| pair.offset as f64) == found.1
}

fn builtin<T: Item>(clock: &mut Clock, case: &Case) -> Result<()> {
    match case.op {
        "sum" => {
            measure::<T, _, _, Builtin>(clock, case, Total, |sum, line| line.has_sum(sum.as_()))
        }
        "min" => measure::<T, _, _, Builtin>(clock, case, Min, |min, line| is_value(min, line.min)),
        "max" => measure::<T, _, _, Builtin>(clock, case, Max, |max, line| is_value(max, line.max)),
        "argmin" => {
            measure::<T, _, _, Builtin>(clock, case, ArgMin, |pair, line| is_pair(pair, line.min))
        }
        "argmax" => {
            measure::<T, _, _, Builtin>(clock, case, ArgMax, |pair, line| is_pair(pair, line.max))
        }
        "count" => measure::<T, _, _, Builtin>(
            clock,
            case,
            CountIf(Compare::equal(T::at(0.75))),
            |count, line| count as f64 == line.matches,
        ),
        _ => panic!("unknown operation in {}", case.name),
    }
}

fn stats<T: Item + CastTo<f64> + Compiled<Stats, Builtin>>(
    clock: &mut Clock,
    case: &Case,
) -> Result<()> {
    measure::<T, _, _, Builtin>(clock, case, STATS, |stats, line| {
        let variance = line.squares / line.len - (line.sum / line.len).powi(2);
        stats.mean().is_some_and(|mean| line.has_sum(mean * line.len))
            && stats
                .variance(0)
                .is_some_and(|found| (found - variance).abs() <= 1e-9 * line.squares / line.len)
            && stats
                .min()
                .zip(stats.max())
                .is_some_and(|(min, max)| is_pair(min, line.min) && is_pair(max, line.max))
    })
}

/// Times `ArgMax` of lines into `u32` offsets.
fn offsets(clock: &mut Clock, case: &Case) -> Result<()> {
    let (gpu, lines, len) = (clock.gpu.clone(), Lines::new(clock, case)?, case.len());
    let (pool, mut output) =
        (clock.pools.get::<f32>(&gpu, case, len)?, gpu.zeros::<u32>(lines.results(len))?);
    let bytes = lines.input_bytes(len, 4) + 4 * output.len();
    clock.queued(case, bytes, |stream, nth| {
        let input = pool.input(case, len, nth)?;
        in_lines!(
            &lines, input, |x| stream.arg_offsets(x, ArgMax, &mut output),
            whole: stream.arg_offsets(input, ArgMax, &mut output)
        )
    })?;

    let (items, found) = (pool.last_input(case, len, clock::calls(case, bytes)), output.to_vec()?);
    let wrong = first_wrong(items, &lines, &|nth, line| f64::from(found[nth]) == line.max.1);
    assert_eq!(wrong, None, "a wrong result in {}", case.name);
    Ok(())
}

pub fn time(clock: &mut Clock, case: &Case) -> Result<()> {
    macro_rules! builtins {
        ($($t:ident)+) => {
            match case.item {
                $(stringify!($t) => builtin::<$t>(clock, case),)+
                _ => panic!("unknown item type in {}", case.name),
            }
        };
    }
    match (case.op, case.item) {
        ("argmax", "f32") if case.option("result", "pair") == "offset" => offsets(clock, case),
        ("absmax", "f32") => measure::<f32, _, _, _>(clock, case, AbsMax, |most, line| {
            same(most.abs().into(), line.max.0.max(-line.min.0))
        }),
        ("hash", "u32") => {
            measure::<u32, _, _, _>(clock, case, Hash(BASE), |hash, line| hash == line.hash.0)
        }
        ("fused", "f32") => {
            measure::<f32, _, _, _>(clock, case, (Min, Max, Total), |(min, max, sum), line| {
                is_value(min, line.min) && is_value(max, line.max) && line.has_sum(sum.into())
            })
        }
        ("stats", "u8") => stats::<u8>(clock, case),
        ("stats", "f16") => stats::<f16>(clock, case),
        ("stats", "f32") => stats::<f32>(clock, case),
        ("stats", "f64") => stats::<f64>(clock, case),
        _ => builtins!(bool u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64),
    }
}
