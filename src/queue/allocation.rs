//! Device memory that knows which streams are still using it.

use super::Timeline;
use crate::Result;
use crate::backend::{Backend, Keepsake};
use crate::error::require;
use parking_lot::Mutex;
use std::mem;
use std::sync::Arc;

/// What queued work does with some memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

pub struct Allocation {
    pub backend: Arc<dyn Backend>,
    /// 0 if it is empty.
    pub address: u64,
    pub bytes: usize,
    users: Mutex<Vec<User>>,
}

struct User {
    timeline: Arc<Timeline>,
    epoch: u64,
    access: Access,
}

impl User {
    fn is_pending(&self) -> bool {
        self.epoch == self.timeline.epoch()
    }
}

/// Values that could not be dropped where they were let go, since CUDA may not be called there.
static LATER: Mutex<Vec<Keepsake>> = Mutex::new(Vec::new());

/// Drops a value at the next allocation.
pub fn drop_later(value: Keepsake) {
    LATER.lock().push(value);
}

impl Allocation {
    pub fn new(backend: &Arc<dyn Backend>, bytes: usize, zeroed: bool) -> Result<Arc<Self>> {
        let overdue = mem::take(&mut *LATER.lock());
        drop(overdue);
        let address = if bytes == 0 { 0 } else { backend.allocate(bytes, zeroed)? };
        Ok(Arc::new(Self { backend: backend.clone(), address, bytes, users: Mutex::default() }))
    }

    /// Notes that work is about to be queued, and makes it wait for any that it would race with.
    pub fn acquire(
        &self,
        timeline: &Arc<Timeline>,
        access: Access,
        argument: &'static str,
    ) -> Result<()> {
        let mut users = self.users.lock();
        users.retain(User::is_pending);
        let is_ours = |user: &User| Arc::ptr_eq(&user.timeline, timeline);
        if access == Access::Read && users.iter().any(is_ours) {
            return Ok(());
        }
        let conflicts = |user: &&User| {
            user.timeline.raw != timeline.raw && access.max(user.access) == Access::Write
        };
        for user in users.iter().filter(conflicts) {
            let cause = "it has unfinished work on a stream that is being captured";
            require!(!user.timeline.is_capturing(), argument, "{cause}");
            self.backend.order(user.timeline.raw, timeline.raw)?;
        }
        if access == Access::Write {
            users.clear();
        }
        users.push(User { timeline: timeline.clone(), epoch: timeline.epoch(), access });
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let mut users = mem::take(self.users.get_mut());
        users.retain(User::is_pending);
        if users.iter().any(|user| user.timeline.is_capturing()) {
            // Waiting for such a stream would pull the free into its graph.
            let (backend, users) = (self.backend.clone(), users.into());
            return drop_later(Arc::new(Self {
                backend,
                address: self.address,
                bytes: self.bytes,
                users,
            }));
        }
        let streams: Vec<_> = users.iter().map(|user| user.timeline.raw).collect();
        // SAFETY: all work on the allocation went through `acquire`.
        unsafe { self.backend.free(self.address, self.bytes, &streams) }
    }
}
