//! The passes over rows of one length.

use super::groups::{Crew, Pass, Plan};
use super::range::Range;
use super::readahead::Readahead;
use crate::thread::{Share, Source};

/// Each warp takes consecutive rows, as many in a pass as it has groups of lanes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowPlan {
    pub rows: u64,
    pub len: u64,
    /// The rows that each warp takes.
    pub warp_rows: u32,
    /// The lanes that share a row.
    pub lanes: u32,
    /// The rows in a pass.
    pub groups: u32,
    /// The distance in items between rows if reading ahead across their gaps pays, and otherwise 0.
    pub dense_pitch: u32,
    pub ahead: u32,
}

impl Plan for RowPlan {
    #[inline]
    unsafe fn for_each_pass<S: Source>(&self, crew: Crew<S>, mut pass: impl FnMut(Pass<S>)) {
        let first = u64::from(crew.index) * u64::from(self.warp_rows);
        let rows = self.rows.saturating_sub(first).min(self.warp_rows.into()) as u32;
        let source = crew.source.skip_rows(first);
        let start_of = |row: u32| u64::from(row) * u64::from(self.dense_pitch);
        let mut readahead = Readahead::new(
            0,
            start_of(rows.saturating_sub(1)) + self.len.min(self.dense_pitch.into()),
        );

        let lane = crew.warp.lane();
        let (group, share) = (
            lane / self.lanes.max(1),
            Share { rank: lane % self.lanes.max(1), threads: self.lanes },
        );
        let mut done = 0;
        while done < rows {
            // SAFETY: the range ends with the last row.
            unsafe { readahead.keep_ahead_of(source, start_of(done + self.groups), self.ahead) };
            let row = done + group;
            let active = group < self.groups && row < rows;
            let len = if active { self.len } else { 0 };
            pass(Pass {
                range: Range { source: source.skip_rows(row.into()), len, offset: 0, share },
                widest: self.lanes,
                index: first + u64::from(row),
                delivers: active && share.rank == 0,
                part: None,
            });
            done += self.groups;
        }
    }
}
