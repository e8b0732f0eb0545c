//! The back end that runs kernels on the CPU. Work is done as soon as it is queued.

use super::{Backend, Executable, Identity, Info, Keepsake, Launch, PAGE_BYTES, RawStream};
use crate::{Error, FaultKind, Grid, Result};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use warpfold_kernels::instance::Image;
use warpfold_sim::Memory;

/// The shared memory that a block gets on every supported card.
const SHARED_BYTES: u32 = 64 << 10;

/// The blocks that plans are told fit on a multiprocessor.
const PLANNED_BLOCKS: u32 = 4;

/// The settings of a simulated device.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// Picks the order of blocks and threads. The same calls with the same seed run the same way.
    pub seed: u64,
    /// The compute capability to act as. From 80 on, warps use `redux.sync`.
    pub architecture: u32,
    /// How many multiprocessors to plan launches for.
    pub multiprocessors: u32,
    /// How many blocks run interleaved. With 1, a block that waits for a later one is a deadlock.
    pub resident_blocks: usize,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, architecture: 90, multiprocessors: 4, resident_blocks: 3 }
    }
}

pub struct Simulated {
    info: Info,
    machine: Arc<Mutex<Machine>>,
    captures: Mutex<HashMap<RawStream, Vec<Recorded>>>,
}

struct Machine {
    settings: Simulation,
    memory: Memory,
}

/// Work that owns its arguments.
enum Recorded {
    Launch { entry: unsafe fn(*const u8), arguments: Vec<MaybeUninit<u8>>, grid: Grid },
    Zero { address: u64, bytes: usize },
}

/// A number that no other device or stream has.
fn unique() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Simulated {
    pub fn new(settings: Simulation) -> Self {
        let info = Info {
            identity: Identity::Simulator(unique()),
            name: "the simulator".into(),
            architecture: settings.architecture,
            multiprocessors: settings.multiprocessors.max(1),
            shared_bytes: SHARED_BYTES,
        };
        let machine = Arc::new(Mutex::new(Machine { settings, memory: Memory::default() }));
        Self { info, machine, captures: Mutex::default() }
    }

    fn submit(&self, work: Recorded, stream: RawStream) -> Result<()> {
        if let Some(captured) = self.captures.lock().get_mut(&stream) {
            captured.push(work);
            return Ok(());
        }
        self.machine.lock().run(&work)
    }
}

impl Machine {
    fn run(&mut self, work: &Recorded) -> Result<()> {
        let (entry, arguments, grid) = match work {
            Recorded::Launch { entry, arguments, grid } => (entry, arguments, grid),
            &Recorded::Zero { address, bytes } => {
                // SAFETY: the promise made to `zero`.
                unsafe { pointer(address).write_bytes(0, bytes) };
                return Ok(());
            }
        };
        let Simulation { seed, architecture, resident_blocks, .. } = self.settings;
        self.settings.seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let launch = warpfold_sim::Launch {
            grid: grid.blocks,
            block: grid.threads,
            shared_bytes: grid.shared_bytes,
            architecture,
            resident_blocks: resident_blocks.max(1),
            seed,
        };
        // SAFETY: the promise made to `launch`.
        let thread = || unsafe { entry(arguments.as_ptr().cast()) };
        warpfold_sim::run(launch, &self.memory, &thread).map_err(|fault| match fault.kind {
            FaultKind::Panic => Error::Panic(fault.to_string()),
            _ => Error::Simulator(fault),
        })
    }
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Backend for Simulated {
    fn info(&self) -> &Info {
        &self.info
    }

    fn resident_blocks(&self, _: Image) -> Result<u32> {
        Ok(PLANNED_BLOCKS)
    }

    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<u64> {
        let address =
            self.machine.lock().memory.allocate(bytes).ok_or(Error::OutOfMemory { bytes })?;
        if zeroed {
            // SAFETY: just allocated.
            unsafe { self.zero(address, bytes, RawStream::DEFAULT) }?;
        }
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: usize, _: &[RawStream]) {
        self.machine.lock().memory.free(address);
    }

    fn allocate_host(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes, true)
    }

    unsafe fn free_host(&self, address: u64) {
        self.machine.lock().memory.free(address);
    }

    fn take_page(&self) -> Result<u64> {
        self.allocate_host(PAGE_BYTES)
    }

    fn return_page(&self, address: u64) {
        self.machine.lock().memory.free(address);
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize, _: RawStream) -> Result<()> {
        let _no_kernel_runs = self.machine.lock();
        // SAFETY: the caller's promise.
        unsafe { ptr::copy(pointer(from), pointer(to), bytes) };
        Ok(())
    }

    unsafe fn zero(&self, address: u64, bytes: usize, stream: RawStream) -> Result<()> {
        self.submit(Recorded::Zero { address, bytes }, stream)
    }

    unsafe fn launch(
        &self,
        &Launch { entry, arguments, grid, .. }: &Launch,
        stream: RawStream,
    ) -> Result<()> {
        self.submit(Recorded::Launch { entry, arguments: arguments.to_vec(), grid }, stream)
    }

    fn check_foreign(&self, address: u64, bytes: usize) -> Result<(), &'static str> {
        self.machine
            .lock()
            .memory
            .find(address, bytes)
            .map(drop)
            .ok_or("is not in this simulator's memory")
    }

    fn create_stream(&self) -> Result<RawStream> {
        Ok(RawStream(unique() as usize))
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        self.captures.lock().remove(&stream);
    }

    fn order(&self, _: RawStream, _: RawStream) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self, _: RawStream) -> Result<()> {
        Ok(())
    }

    fn begin_capture(&self, stream: RawStream) -> Result<()> {
        self.captures.lock().insert(stream, Vec::new());
        Ok(())
    }

    fn end_capture(&self, stream: RawStream) -> Result<Box<dyn Executable>> {
        let launches = self.captures.lock().remove(&stream).unwrap_or_default();
        Ok(Box::new(Replay { machine: self.machine.clone(), launches }))
    }

    fn capture_id(&self, stream: RawStream) -> Result<Option<u64>> {
        Ok(self.captures.lock().contains_key(&stream).then_some(stream.0 as u64))
    }

    /// Only warpfold can capture a simulated stream, and its `Graph` holds the value itself.
    fn keep_with_capture(&self, _: RawStream, _: Keepsake) -> Result<()> {
        Ok(())
    }
}

struct Replay {
    machine: Arc<Mutex<Machine>>,
    launches: Vec<Recorded>,
}

impl Executable for Replay {
    fn launch(&self, _: RawStream) -> Result<()> {
        let mut machine = self.machine.lock();
        self.launches.iter().try_for_each(|launch| machine.run(launch))
    }
}
