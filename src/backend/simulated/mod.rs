//! The back end that runs kernels on the CPU.

mod device;

use super::{
    Allocator, Backend, Event, Executable, Function, Identity, Info, KeepAlive, Launch, PAGE_BYTES,
    RawStream, Wanted,
};
use crate::{Error, Result};
use device::{Command, Device, Signal};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The shared memory that a block gets on every supported card.
const SHARED_BYTES: u32 = 64 << 10;

/// The threads that a multiprocessor holds on every supported card.
const RESIDENT_THREADS: u32 = 1024;

/// The blocks that plans are told fit on a multiprocessor.
const PLANNED_BLOCKS: u32 = 4;

/// The settings of a simulated device.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// Picks the order of streams, blocks and threads. The same calls from one thread with the same
    /// seed run the same way.
    pub seed: u64,
    /// The compute capability to act as. From 80 on, warps use `redux.sync`.
    pub architecture: u32,
    /// How many multiprocessors to plan launches for.
    pub multiprocessors: u32,
    /// How many blocks run interleaved, up to 16,384 threads in all. With 1, a block that waits for a
    /// later one is a deadlock.
    pub resident_blocks: usize,
    /// How much memory the device has. By default it has as much as the host gives.
    pub memory_bytes: usize,
    /// Whether to run kernels that the build has not compiled for the GPU, where a GPU would give
    /// [`Error::NotCompiled`]. A build without CUDA compiles none, and always runs them.
    pub any_kernel: bool,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            seed: 0,
            architecture: 90,
            multiprocessors: 4,
            resident_blocks: 3,
            memory_bytes: usize::MAX,
            any_kernel: false,
        }
    }
}

pub struct Simulated {
    info: Info,
    memory_bytes: usize,
    #[cfg(feature = "driver")]
    any_kernel: bool,
    device: Arc<Device>,
    captures: Mutex<HashMap<RawStream, Vec<Command>>>,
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
            resident_threads: RESIDENT_THREADS,
            shared_bytes: SHARED_BYTES,
        };
        let (memory_bytes, device) = (settings.memory_bytes, Arc::new(Device::new(settings)));
        Self {
            info,
            memory_bytes,
            #[cfg(feature = "driver")]
            any_kernel: settings.any_kernel,
            device,
            captures: Mutex::default(),
        }
    }

    fn submit(&self, command: Command, stream: RawStream) -> Result<()> {
        match self.captures.lock().get_mut(&stream) {
            Some(captured) => captured.push(command),
            None => self.device.push(stream, command),
        }
        Ok(())
    }
}

impl Backend for Simulated {
    fn info(&self) -> &Info {
        &self.info
    }

    fn load(&self, _kernel: &Wanted) -> Result<Function> {
        #[cfg(feature = "driver")]
        if !self.any_kernel {
            _kernel.image()?;
        }
        Ok(Function {
            #[cfg(feature = "driver")]
            raw: 0,
            resident_blocks: PLANNED_BLOCKS,
            dynamic_shared_bytes: SHARED_BYTES,
        })
    }

    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<u64> {
        let mut memory = self.device.memory.lock();
        let fits = bytes <= self.memory_bytes - memory.bytes();
        fits.then(|| memory.allocate(bytes, zeroed)).flatten().ok_or(Error::OutOfMemory { bytes })
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.device.memory.lock().free(address);
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn allocate_host(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes, true)
    }

    unsafe fn free_host(&self, address: u64) {
        self.device.memory.lock().free(address);
    }

    fn take_page(&self) -> Result<u64> {
        self.allocate_host(PAGE_BYTES)
    }

    fn return_page(&self, address: u64) {
        self.device.memory.lock().free(address);
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize, stream: RawStream) -> Result<()> {
        self.submit(Command::Copy { to, from, bytes }, stream)
    }

    unsafe fn copy_now(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.device.run_now(Command::Copy { to, from, bytes });
        Ok(())
    }

    unsafe fn fill(&self, address: u64, word: u32, bytes: usize, stream: RawStream) -> Result<()> {
        self.submit(Command::Fill { address, word, bytes }, stream)
    }

    unsafe fn launch(&self, launch: &Launch, stream: RawStream) -> Result<()> {
        let &Launch { entry, arguments, report, grid, .. } = launch;
        self.submit(Command::Launch { entry, arguments: arguments.to_vec(), report, grid }, stream)
    }

    fn take_panic(&self, record: u64) -> Option<Error> {
        self.device.faults.lock().remove(&record)
    }

    fn check_foreign(&self, address: u64, bytes: usize) -> Result<Allocator, &'static str> {
        let is_ours = self.device.memory.lock().contains(address, bytes);
        is_ours.then_some(Allocator::Synchronous).ok_or("is not in this simulator's memory")
    }

    fn is_page_locked(&self, address: u64, bytes: usize) -> bool {
        self.device.memory.lock().contains(address, bytes)
    }

    fn create_stream(&self) -> Result<RawStream> {
        Ok(RawStream(unique() as usize))
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        self.captures.lock().remove(&stream);
    }

    fn record(&self, stream: RawStream) -> Result<Box<dyn Event>> {
        Ok(Box::new(Recorded {
            device: self.device.clone(),
            signal: self.device.record(stream),
            stream,
        }))
    }

    fn synchronize(&self, stream: RawStream) -> Result<()> {
        self.record(stream)?.synchronize()
    }

    fn spin(&self, stream: RawStream) {
        self.device.poll(stream);
    }

    fn begin_capture(&self, stream: RawStream) -> Result<()> {
        self.captures.lock().insert(stream, Vec::new());
        Ok(())
    }

    fn end_capture(&self, stream: RawStream) -> Result<Box<dyn Executable>> {
        let commands = self.captures.lock().remove(&stream).unwrap_or_default();
        Ok(Box::new(Replay { device: self.device.clone(), commands }))
    }

    fn capture_id(&self, stream: RawStream) -> Result<Option<u64>> {
        Ok(self.captures.lock().contains_key(&stream).then_some(stream.0 as u64))
    }

    /// Only warpfold can capture a simulated stream, and its `Graph` holds the value itself.
    fn keep_with_capture(&self, _: RawStream, _: KeepAlive) -> Result<()> {
        Ok(())
    }
}

struct Recorded {
    device: Arc<Device>,
    signal: Arc<Signal>,
    stream: RawStream,
}

impl Event for Recorded {
    fn is_complete(&self) -> Result<bool> {
        if !self.signal.is_reached() {
            self.device.poll(self.stream);
        }
        Ok(self.signal.is_reached())
    }

    fn synchronize(&self) -> Result<()> {
        self.device.run_until(&self.signal);
        Ok(())
    }

    fn precede(&self, stream: RawStream) -> Result<()> {
        self.device.push(stream, Command::Wait(self.signal.clone()));
        Ok(())
    }
}

struct Replay {
    device: Arc<Device>,
    commands: Vec<Command>,
}

impl Executable for Replay {
    fn launch(&self, stream: RawStream) -> Result<()> {
        self.commands.iter().for_each(|command| self.device.push(stream, command.clone()));
        Ok(())
    }
}
