//! Per-user totals and maxima of a request log that is sorted by user.
//!
//! Every step is queued on one stream, and takes its length from the step before, on the device. The
//! host waits once.

mod common;

use warpfold::ops::{Compare, Equality, Max, Total};
use warpfold::prelude::*;

const EVENTS: usize = 200_000;
const USERS: usize = 5000;

fn main() -> warpfold::Result<()> {
    let gpu = common::device()?;
    let scramble = |at: usize| (at as u32).wrapping_mul(2_654_435_761) >> 12;
    let log: Vec<(u32, u32, bool)> = (0..EVENTS)
        .map(|at| ((at * at / (EVENTS * EVENTS / USERS)) as u32, scramble(at), at % 7 != 0))
        .collect();
    let users = gpu.upload(&log.iter().map(|event| event.0).collect::<Vec<_>>())?;
    let bytes = gpu.upload(&log.iter().map(|event| event.1).collect::<Vec<_>>())?;
    let succeeded = gpu.upload(&log.iter().map(|event| event.2).collect::<Vec<_>>())?;

    let (mut kept_users, mut kept_bytes, mut kept) =
        (gpu.zeros(EVENTS)?, gpu.zeros(EVENTS)?, gpu.zeros(1)?);
    let (mut ids, mut totals, mut peaks, mut found) =
        (gpu.zeros(USERS)?, gpu.zeros(USERS)?, gpu.zeros(USERS)?, gpu.zeros(1)?);
    let (mut heaviest, mut heavy) = (gpu.zeros(1)?, gpu.zeros(1)?);

    let stream = gpu.stream()?;
    stream.select_flagged(&users, &succeeded, &mut kept_users, &mut kept)?;
    stream.select_flagged(&bytes, &succeeded, &mut kept_bytes, &mut kept)?;
    let keys = kept_users.counted(&kept)?;
    stream.reduce_by_key(
        keys,
        &kept_bytes,
        Equality,
        Total,
        (&mut ids, &mut totals),
        &mut found,
    )?;
    stream.reduce_by_key(keys, &kept_bytes, Equality, Max, (&mut ids, &mut peaks), &mut found)?;
    stream.arg_max(totals.counted(&found)?, &mut heaviest)?;
    stream.count_if(totals.counted(&found)?, Compare::greater(50_000_000), &mut heavy)?;
    stream.wait()?;

    println!(
        "{} of {EVENTS} requests succeeded, from {} users",
        kept.to_vec()?[0],
        found.to_vec()?[0]
    );
    println!("{} users fetched more than 50 MB", heavy.to_vec()?[0]);
    if let Some(ItemOffsetPair { value, offset }) = heaviest.to_vec()?[0].get() {
        let (id, peak) = (ids.to_vec()?[offset as usize], peaks.to_vec()?[offset as usize]);
        println!("user {id} fetched the most: {value} bytes, at most {peak} at a time");
    }
    Ok(())
}
