//! Which items a block of [`Whole`](super::Whole) takes.

use super::Bounds;
use super::search::search;
use crate::arch;
use crate::report::Report;
use crate::warp::Warp;

/// One block's share of one result.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub result: u32,
    /// The row of the source in which the result's items begin, and how far along it.
    pub row: u32,
    pub begin: u64,
    /// The offsets of the piece's items among those.
    pub from: u64,
    pub to: u64,
    /// Whether all parts have those same items, and take their packets in turn.
    pub in_turn: bool,
    pub part: u32,
    pub parts: u32,
    /// The number of the block with part 0.
    pub first_block: u32,
    /// Any other part plus this is the number of its block.
    pub later_blocks: u32,
}

/// Results of equal length. Block `(x, y)` takes part `y` of row `x`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Even {
    /// The items behind each result.
    pub len: u64,
    /// The consecutive items in a part, or 0 if the parts take packets in turn.
    ///
    /// That keeps the whole card reading in one place, which memory serves best. It needs a reduction
    /// that commutes, rows without gaps, and, if there are several parts, a packet for every thread.
    pub part_items: u64,
}

impl Even {
    #[inline]
    pub(super) fn piece(self, row: u32, part: u32, parts: u32) -> Piece {
        let (from, in_turn) = (u64::from(part) * self.part_items, self.part_items == 0);
        let to = if in_turn { self.len } else { self.len.min(from + self.part_items) };
        let (first_block, later_blocks) = (row * parts, row * parts);
        Piece {
            result: row,
            row,
            begin: 0,
            from,
            to,
            in_turn,
            part,
            parts,
            first_block,
            later_blocks,
        }
    }
}

/// Segments, cut into parts of equal length from their begins.
///
/// The first blocks take the first part of one segment each. After them comes a block for each such
/// length of the input, but the first. At most one later part starts there, and it belongs to the
/// segment that reaches in from before.
///
/// Bad offsets may leave a part without its block, but never give it two.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ragged {
    /// They come from an offsets array, unless no segment has a second part.
    pub bounds: Bounds,
    /// A part has 2 to this power items.
    pub part_bits: u32,
    /// How many segments there are to that length of the input, on average.
    pub density: f32,
}

impl Ragged {
    /// The block's piece, if it has one. A bad segment is reported instead.
    #[inline]
    pub(super) fn piece(self, warp: Warp, block: u32, report: Report) -> Option<Piece> {
        let (bounds, bits) = (self.bounds, self.part_bits);
        let (count, mut result) = (bounds.count as u32, block);
        let stretch = (block + 1).saturating_sub(count);
        if stretch > 0 {
            let (guess, start) = (stretch as f32 * self.density, u64::from(stretch) << bits);
            let begin_of = |index| bounds.segment(index).begin;
            result = search(warp, bounds.count, guess as u64, start, begin_of).0 as u32;
        }

        // The shuffle shows the compiler that all lanes agree, which spares them many registers.
        let (result, segment) = warp.shuffle((result, bounds.segment(result.into())), 0);
        if !bounds.is_valid(segment) {
            if stretch == 0 && arch::thread_index()[0] == 0 {
                bounds.report(segment, result.into(), report);
            }
            return None;
        }
        let (len, first_stretch) = (segment.end - segment.begin, (segment.begin >> bits) as u32);
        let (part, parts) =
            (stretch.saturating_sub(first_stretch), (len.saturating_sub(1) >> bits) as u32 + 1);
        let from = u64::from(part) << bits;
        (stretch == 0 || (0 < part && part < parts)).then_some(Piece {
            result,
            row: 0,
            begin: segment.begin,
            from,
            to: len.min(from + (1 << bits)),
            in_turn: false,
            part,
            parts,
            first_block: result,
            later_blocks: count - 1 + first_stretch,
        })
    }
}
