//! Allocations that were just freed, kept for the next request of the same size.
//!
//! A blocking call allocates its results. Going through the driver for that takes as long as a small
//! reduction itself.

use parking_lot::Mutex;

/// How many are kept. More serve a longer cycle of sizes, and take longer to search.
const MOST: usize = 16;

/// How much they may hold together. A call that fills more is slow enough to hide its allocation.
const MOST_BYTES: usize = 256 << 20;

/// Their addresses and sizes, the oldest first.
#[derive(Default)]
pub struct Spares(Mutex<Vec<(u64, usize)>>);

impl Spares {
    pub fn take(&self, bytes: usize) -> Option<u64> {
        let mut spares = self.0.lock();
        let newest = spares.iter().rposition(|&(_, size)| size == bytes)?;
        Some(spares.remove(newest).0)
    }

    pub fn take_all(&self) -> Vec<u64> {
        self.0.lock().drain(..).map(|(address, _)| address).collect()
    }

    /// Offers an allocation that no work uses, and gives those for which there is no room.
    pub fn keep(&self, address: u64, bytes: usize) -> Vec<u64> {
        if bytes > MOST_BYTES {
            return vec![address];
        }
        let (mut spares, mut unwanted) = (self.0.lock(), Vec::new());
        spares.push((address, bytes));
        while spares.len() > MOST || spares.iter().map(|spare| spare.1).sum::<usize>() > MOST_BYTES
        {
            unwanted.push(spares.remove(0).0);
        }
        unwanted
    }
}

#[cfg(test)]
mod tests {
    use super::{MOST, MOST_BYTES, Spares};

    #[test]
    fn each_allocation_comes_back_once_and_the_oldest_make_room() {
        let spares = Spares::default();
        let unwanted: Vec<u64> =
            (0..MOST + 2).flat_map(|nth| spares.keep(nth as u64, nth)).collect();
        assert_eq!(unwanted, [0, 1]);
        assert_eq!([5, 5, 1].map(|bytes| spares.take(bytes)), [Some(5), None, None]);
        assert_eq!(spares.keep(100, MOST_BYTES + 1), [100]);
        assert_eq!(spares.keep(101, MOST_BYTES).len(), MOST - 1);
        assert_eq!(spares.take_all(), [101]);
    }
}
