//! Timing a call through each interface. `peers/clock.py` does the same for the peers.

use crate::case::Case;
use crate::data::Pools;
use crate::spacer::Spacer;
use criterion::{Criterion, SamplingMode, Throughput};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, PinnedHostSlice};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::{Duration, Instant};
use warpfold::{Buffer, Device, Plain, Result, Stream, View};

/// A run has enough calls to move this much, so that starting and ending it adds under 0.5%.
const RUN_BYTES: usize = 6 << 30;

/// A run of small calls is long enough with this many.
const MAX_CALLS: usize = 512;

/// Reading this much before each run empties the L2 cache.
const FLUSH_BYTES: usize = 256 << 20;

/// A smaller input is timed as lone calls, since overlap with its neighbours would hide much of its time.
const LONE_BYTES: usize = 64 << 20;

/// The spacers' own time is the median of this many runs.
const SPACER_RUNS: usize = 11;

pub struct Clock {
    pub gpu: Device,
    pub stream: Stream,
    pub pools: Pools,
    cudarc: Arc<CudaStream>,
    spacer: Spacer,
    flush: Buffer<u8>,
    criterion: Criterion,
}

/// How many calls that each move `bytes` make a run.
pub fn calls(case: &Case, bytes: usize) -> usize {
    match case.shape[0] {
        "warp" | "block" => 16,
        "host" => 1,
        _ => RUN_BYTES.div_ceil(bytes.max(1)).min(MAX_CALLS),
    }
}

/// The time of one run, which starts with an empty cache.
fn time_run(gpu: &Device, flush: &Buffer<u8>, run: &mut dyn FnMut() -> Result<()>) -> Duration {
    gpu.any(flush).expect("cannot flush");
    let start = Instant::now();
    run().expect("a call failed while it was timed");
    start.elapsed()
}

impl Clock {
    pub fn new(gpu: &Device) -> Result<Self> {
        let criterion = Criterion::default()
            .sample_size(10)
            .nresamples(2000)
            .warm_up_time(Duration::from_millis(5))
            .measurement_time(Duration::from_millis(25))
            .configure_from_args();
        let context = CudaContext::new(0).expect("cannot start cudarc");
        Ok(Self {
            gpu: gpu.clone(),
            stream: gpu.stream()?,
            pools: Pools::default(),
            cudarc: context.new_stream().expect("cannot make cudarc's stream"),
            spacer: Spacer::new(&context),
            flush: gpu.zeros(FLUSH_BYTES)?,
            criterion,
        })
    }

    /// The same memory, as cudarc's slices.
    pub fn lend<T: Plain>(&self, views: &[View<T>]) -> Vec<ManuallyDrop<CudaSlice<T>>> {
        // SAFETY: the items are live, and the slices are never freed.
        let lend =
            |view: &View<T>| unsafe { self.cudarc.upgrade_device_ptr(view.address(), view.len()) };
        views.iter().map(lend).map(ManuallyDrop::new).collect()
    }

    /// A copy in page-locked memory.
    pub fn lock(&self, items: &[f32]) -> PinnedHostSlice<f32> {
        // SAFETY: it is filled at once.
        let mut locked =
            unsafe { self.cudarc.context().alloc_pinned(items.len()) }.expect("cannot lock pages");
        locked.as_mut_slice().expect("cannot reach locked pages").copy_from_slice(items);
        locked
    }

    /// Times queued calls: replayed from a graph, which leaves only device time, or one by one.
    pub fn queued(
        &mut self,
        case: &Case,
        bytes: usize,
        mut call: impl FnMut(&Stream, usize) -> Result<()>,
    ) -> Result<()> {
        let (via, calls) = (case.option("via", "graph"), calls(case, bytes));
        let stream = if via == "cudarc" {
            self.gpu.cudarc_stream(&self.cudarc)?
        } else {
            self.stream.clone()
        };
        let lone = via == "graph" && case.len() * case.item_bytes() < LONE_BYTES;
        let overhead = if lone { self.time_spacers(calls)? } else { Duration::ZERO };
        let spacer = self.spacer;
        let mut queue = |stream: &Stream| {
            (0..calls).try_for_each(|nth| {
                if lone {
                    spacer.launch(stream);
                }
                call(stream, nth)
            })
        };
        if via == "graph" {
            let graph = stream.capture(queue)?;
            self.time(case, bytes, overhead, &mut || graph.launch().and_then(|()| stream.wait()))
        } else {
            self.time(case, bytes, overhead, &mut || queue(&stream).and_then(|()| stream.wait()))
        }
    }

    /// The time of a graph of nothing but `count` spacers.
    fn time_spacers(&self, count: usize) -> Result<Duration> {
        let graph = self.stream.capture(|stream| {
            (0..count).for_each(|_| self.spacer.launch(stream));
            Ok(())
        })?;
        let mut run = || graph.launch().and_then(|()| self.stream.wait());
        let mut times = [(); SPACER_RUNS].map(|()| time_run(&self.gpu, &self.flush, &mut run));
        times.sort();
        Ok(times[SPACER_RUNS / 2])
    }

    /// Times calls that each wait for their result.
    pub fn blocking(
        &mut self,
        case: &Case,
        bytes: usize,
        mut call: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let mut run = || (0..calls(case, bytes)).try_for_each(&mut call);
        self.time(case, bytes, Duration::ZERO, &mut run)
    }

    /// Takes `overhead` off the time of each run.
    fn time(
        &mut self,
        case: &Case,
        bytes: usize,
        overhead: Duration,
        run: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        run()?;
        let calls = calls(case, bytes) as u64;
        let mut timed_run = || time_run(&self.gpu, &self.flush, run).saturating_sub(overhead);
        let mut group = self.criterion.benchmark_group(case.family);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(bytes as u64));
        group.bench_function(case.name, |bencher| {
            bencher.iter_custom(|wanted| {
                let runs = wanted.div_ceil(calls);
                (0..runs)
                    .map(|_| timed_run())
                    .sum::<Duration>()
                    .mul_f64(wanted as f64 / (runs * calls) as f64)
            });
        });
        Ok(())
    }
}
