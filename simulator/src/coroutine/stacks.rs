//! Coroutines that switch stacks within one thread of the host.

use super::Yield;
use corosensei::Yielder;
use corosensei::stack::DefaultStack;
use std::cell::{Cell, RefCell};
use std::ptr;

/// Enough for an unoptimised kernel with the largest accumulator. Pages are only used when touched.
const STACK_BYTES: usize = 1 << 20;

thread_local! {
    static RUNNING: Cell<*const Yielder<(), Yield>> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Dropping one that has not ended unwinds it.
pub struct Coroutine(corosensei::Coroutine<(), Yield, ()>);

impl Coroutine {
    pub fn new(body: &'static dyn Fn()) -> Self {
        let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
            DefaultStack::new(STACK_BYTES).expect("no memory for a thread's stack")
        });
        Self(corosensei::Coroutine::with_stack(stack, move |yielder, ()| {
            RUNNING.set(yielder);
            body();
        }))
    }

    /// Runs it until it gives way, and says why, or until it ends. Its panic becomes the caller's.
    #[inline]
    pub fn resume(&mut self) -> Option<Yield> {
        let outer = RUNNING.get();
        let why = self.0.resume(()).as_yield();
        RUNNING.set(outer);
        why
    }

    /// Disposes of one that has ended, and keeps its stack for the next.
    pub fn retire(self) {
        SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(self.0.into_stack()));
    }
}

/// Suspends the calling coroutine.
///
/// # Safety
/// The caller runs in one.
#[inline]
pub unsafe fn give_way(why: Yield) {
    let yielder = RUNNING.get();
    // SAFETY: it belongs to the running coroutine, and lives on that one's stack.
    unsafe { &*yielder }.suspend(why);
    RUNNING.set(yielder);
}
