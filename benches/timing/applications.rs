//! Timing what is built on the reductions: exact sums, masked images, softmax, and host memory.

use crate::case::Case;
use crate::clock::{self, Clock};
use crate::data::{self, Item};
use crate::reductions::is_pair;
use crate::reference::Summary;
use rayon::prelude::*;
use warpfold::num_traits::AsPrimitive;
use warpfold::ops::{ArgMax, ArgMin, Masked, Reduction, Total};
use warpfold::summary::{ExactFloat, ExactSum, QuickExactSum};
use warpfold::{Builtin, Compiled, Items, Plain, Result, Zip};

fn exact<T>(clock: &mut Clock, case: &Case) -> Result<()>
where
    T: Item + ExactFloat + Compiled<QuickExactSum, Builtin> + Compiled<ExactSum, Builtin>,
{
    let (len, gpu) = (case.size(1), clock.gpu.clone());
    let (pool, bytes, mut sum) =
        (clock.pools.get::<T>(&gpu, case, len)?, (len + 1) * size_of::<T>(), gpu.zeros(1)?);
    clock.queued(case, bytes, |stream, nth| {
        stream.exact_sum(pool.input(case, len, nth)?, &mut sum)
    })?;
    let items = pool.last_input(case, len, clock::calls(case, bytes));
    let line = Summary::of(len, 0.0, |at| Item::to_f64(items[at]));
    assert!(line.has_sum(Item::to_f64(sum.to_vec()?[0])), "a wrong result in {}", case.name);
    Ok(())
}

/// `is_right` sees the selected pixels with the others as `hidden`.
fn masked<T: Item, R, K: Plain>(
    clock: &mut Clock,
    case: &Case,
    reduction: R,
    is_right: impl Fn(R::Output, &dyn Fn(f64) -> Summary) -> bool,
) -> Result<()>
where
    Zip<T, u8>: Compiled<Masked<R>, Builtin>,
    R: Reduction<T, K>,
{
    let (rows, width, pitch, gpu) = (case.size(1), case.size(2), case.size(3), clock.gpu.clone());
    let (len, bytes) = (rows * pitch, rows * width * (size_of::<T>() + 1));
    let selected: Vec<u8> =
        (0..len).into_par_iter().map(|at| (data::random(at + len) % 2) as u8).collect();
    let (pool, mask, mut result) =
        (clock.pools.get::<T>(&gpu, case, len)?, gpu.upload(&selected)?, gpu.upload(&[None])?);
    clock.queued(case, bytes, |stream, nth| {
        let image = pool
            .input(case, len, nth)?
            .pitched(rows, width, pitch)?
            .zip(mask.pitched(rows, width, pitch)?)?;
        stream.reduce(image, Masked(reduction), &mut result)
    })?;

    let pixels = pool.last_input(case, len, clock::calls(case, bytes));
    let pixel = |at: usize| {
        Some(at / width * pitch + at % width)
            .filter(|&at| selected[at] != 0)
            .map(|at| pixels[at].to_f64())
    };
    let summary = |hidden| Summary::of(rows * width, 0.0, |at| pixel(at).unwrap_or(hidden));
    assert!(
        result.to_vec()?[0].is_some_and(|result| is_right(result, &summary)),
        "a wrong result in {}",
        case.name
    );
    Ok(())
}

fn image<T: Item>(clock: &mut Clock, case: &Case) -> Result<()>
where
    Zip<T, u8>: Compiled<Masked<Total>, Builtin> + Compiled<Masked<(ArgMin, ArgMax)>, Builtin>,
{
    match case.op {
        "maskedsum" => {
            masked::<T, _, _>(clock, case, Total, |sum, with| with(0.0).has_sum(sum.as_()))
        }
        _ => masked::<T, _, _>(clock, case, (ArgMin, ArgMax), |(min, max), with| {
            is_pair(min, with(f64::MAX).min) && is_pair(max, with(f64::MIN).max)
        }),
    }
}

fn softmax(clock: &mut Clock, case: &Case) -> Result<()> {
    let (width, len, gpu) = (case.size(2), case.size(1) * case.size(2), clock.gpu.clone());
    let (pool, mut shares) = (clock.pools.get::<f32>(&gpu, case, len)?, gpu.zeros(len)?);
    clock.queued(case, 8 * len, |stream, nth| {
        softmax::softmax(stream, pool.input(case, len, nth)?, width, &mut shares)
    })?;
    let is_right = |(logits, shares): (&[f32], &[f32])| {
        let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
        logits.iter().zip(shares).all(|(&logit, &share)| {
            (f64::from(share) * total / f64::from(logit).exp() - 1.0).abs() < 1e-5
        })
    };
    let logits = pool.last_input(case, len, clock::calls(case, 8 * len));
    assert!(
        logits.par_chunks(width).zip(shares.to_vec()?.par_chunks(width)).all(is_right),
        "a wrong result in {}",
        case.name
    );
    Ok(())
}

fn host(clock: &mut Clock, case: &Case) -> Result<()> {
    let (len, gpu, mut sum) = (case.size(1), clock.gpu.clone(), None);
    let pool = clock.pools.get::<f32>(&gpu, case, len)?;
    let locked =
        (case.option("memory", "pageable") == "locked").then(|| clock.lock(&pool.host[..len]));
    let items = locked.as_ref().map_or(&pool.host[..len], |locked| locked.as_slice().unwrap());
    clock.blocking(case, 4 * len, |_| gpu.reduce_host(items, Total).map(|total| sum = total))?;
    let line = Summary::of(len, 0.0, |at| items[at].into());
    assert!(sum.is_some_and(|sum| line.has_sum(sum.into())), "a wrong result in {}", case.name);
    Ok(())
}

pub fn time(clock: &mut Clock, case: &Case) -> Result<()> {
    match (case.op, case.item, case.shape[0]) {
        ("exact", "f32", _) => exact::<f32>(clock, case),
        ("exact", "f64", _) => exact::<f64>(clock, case),
        (_, "u8", "image") => image::<u8>(clock, case),
        (_, "f32", "image") => image::<f32>(clock, case),
        ("softmax", "f32", _) => softmax(clock, case),
        ("sum", "f32", "host") => host(clock, case),
        _ => panic!("unknown item type in {}", case.name),
    }
}
