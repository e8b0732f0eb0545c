//! Running a grid: which block starts next, and which thread runs next.

use crate::block::Block;
use crate::coroutine::{self, Coroutine, Yield};
use crate::fault::Site;
use crate::{Fault, FaultKind, Memory};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

/// Waiting threads count as deadlocked after this many turns each, if nothing else has happened.
const PATIENCE: u64 = 1000;

const OUTSIDE: &str = "device code was called outside a simulated kernel";

/// A grid to run, and how to schedule it.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The shared memory of each block, besides the collectives' own.
    pub shared_bytes: u32,
    /// The compute capability to act as, such as 90.
    pub architecture: u32,
    /// How many blocks are resident at once.
    pub resident_blocks: usize,
    /// Picks the order of blocks and threads.
    pub seed: u64,
}

/// A thread of a resident block.
#[derive(Clone, Copy, Default)]
pub struct ThreadId {
    pub slot: usize,
    pub thread: u32,
}

/// All that a running thread can reach.
pub struct Machine<'a> {
    pub launch: Launch,
    pub memory: &'a Memory,
    pub blocks: Vec<Block>,
    /// The threads that can run, for each resident block.
    pub ready: Vec<Vec<u32>>,
    pub current: ThreadId,
    /// Spins since a thread last wrote memory or ended.
    pub idle_spins: u64,
}

thread_local! {
    static MACHINE: Cell<*const RefCell<Machine<'static>>> = const { Cell::new(ptr::null()) };
}

/// Runs `action` on the machine of the calling thread.
#[inline]
pub fn with_machine<R>(action: impl FnOnce(&mut Machine) -> R) -> R {
    // SAFETY: `run` keeps the machine alive for as long as the pointer is set.
    let machine = unsafe { MACHINE.get().as_ref() };
    action(&mut machine.expect(OUTSIDE).borrow_mut())
}

/// Suspends the calling thread.
pub fn give_way(why: Yield) {
    assert!(!MACHINE.get().is_null(), "{OUTSIDE}");
    // SAFETY: there is a machine, so this is a kernel's thread.
    unsafe { coroutine::give_way(why) }
}

/// Calls `kernel` once for every thread of the grid, and stops at the first fault.
pub fn run(launch: Launch, memory: &Memory, kernel: &dyn Fn()) -> Result<(), Fault> {
    let machine = RefCell::new(Machine {
        launch,
        memory,
        blocks: Vec::new(),
        ready: Vec::new(),
        current: ThreadId::default(),
        idle_spins: 0,
    });
    let outer = MACHINE.get();
    let thread = || {
        MACHINE.set(ptr::from_ref(&machine).cast());
        kernel();
    };
    // SAFETY: `schedule` drops every coroutine before it returns, while `thread` is still borrowed.
    let thread = unsafe { std::mem::transmute::<&dyn Fn(), &'static dyn Fn()>(&thread) };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| schedule(&machine, thread)));
    MACHINE.set(outer);
    outcome.unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref().copied());
        Err(machine.borrow().fault(FaultKind::Panic, text.unwrap_or("").into(), None))
    })
}

impl Machine<'_> {
    /// A fault of the thread that ran last.
    pub fn fault(&self, kind: FaultKind, message: String, location: Option<Site>) -> Fault {
        Fault {
            kind,
            message,
            block: self.blocks[self.current.slot].index,
            thread: self.current.thread,
            location,
        }
    }
}

/// The blocks in the order they start: forwards, backwards or shuffled.
fn block_order(
    launch: Launch,
    random: &mut fastrand::Rng,
) -> impl Iterator<Item = [u32; 3]> + use<> {
    let [width, height, depth] = launch.grid.map(u64::from);
    let mut order: Vec<u64> = (0..width * height * depth).collect();
    match random.u8(..4) {
        0 => {}
        1 => order.reverse(),
        _ => random.shuffle(&mut order),
    }
    order
        .into_iter()
        .map(move |at| [at % width, at / width % height, at / width / height].map(|at| at as u32))
}

fn schedule(machine: &RefCell<Machine>, kernel: &'static dyn Fn()) -> Result<(), Fault> {
    let launch = machine.borrow().launch;
    let mut random = fastrand::Rng::with_seed(launch.seed);
    let size = launch.block.iter().product();
    let mut pending =
        block_order(launch, &mut random).map(|index| Block::new(index, size, launch.shared_bytes));
    machine.borrow_mut().blocks = pending.by_ref().take(launch.resident_blocks).collect();
    let resident = machine.borrow().blocks.len();
    machine.borrow_mut().ready = vec![(0..size).collect(); resident];
    let mut threads: Vec<Vec<Option<Coroutine>>> =
        (0..resident).map(|_| (0..size).map(|_| None).collect()).collect();
    let mut live: Vec<usize> = (0..resident).collect();

    // One block runs for a random stretch, so that blocks overtake each other by any distance. Races
    // hide where blocks signal to each other, so there the next one often gets all the time it wants.
    let mut overtake = false;
    while let Some(slot) = random.choice(live.iter().copied()) {
        let turns = if std::mem::take(&mut overtake) { u32::MAX } else { 1 << random.u32(..13) };
        for _ in 0..turns {
            let Some(thread) = pick(&mut machine.borrow_mut(), slot, &mut random) else { break };
            let place = &mut threads[slot][thread as usize];
            let outcome = place.get_or_insert_with(|| Coroutine::new(kernel)).resume();
            let machine = &mut *machine.borrow_mut();
            match outcome {
                Some(Yield::Blocked) => {}
                Some(Yield::Paused) => {
                    machine.ready[slot].push(thread);
                    overtake = random.u8(..4) == 0;
                    if overtake {
                        break;
                    }
                }
                Some(Yield::Spinning(site)) => {
                    machine.ready[slot].push(thread);
                    machine.idle_spins += 1;
                    if machine.idle_spins > PATIENCE * resident as u64 * u64::from(size) {
                        let message = "this thread waits for a write that never comes".into();
                        return Err(machine.fault(FaultKind::Deadlock, message, Some(site)));
                    }
                    break;
                }
                Some(Yield::Fault(fault)) => return Err(fault),
                None => {
                    place.take().into_iter().for_each(Coroutine::retire);
                    machine.idle_spins = 0;
                }
            }
        }

        let machine = &mut *machine.borrow_mut();
        if machine.ready[slot].is_empty() {
            if let Some(fault) = machine.blocks[slot].stall() {
                return Err(fault);
            }
            match pending.next() {
                Some(block) => {
                    (machine.blocks[slot], machine.ready[slot]) = (block, (0..size).collect())
                }
                None => live.retain(|&other| other != slot),
            }
        }
    }
    Ok(())
}

/// Makes a random ready thread of a block the current one.
fn pick(machine: &mut Machine, slot: usize, random: &mut fastrand::Rng) -> Option<u32> {
    let ready = &mut machine.ready[slot];
    let thread = ready.swap_remove(random.choice(0..ready.len())?);
    machine.current = ThreadId { slot, thread };
    Some(thread)
}
