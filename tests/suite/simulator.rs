//! Each of the simulator's reports, from a kernel that is broken on purpose.

use crate::common::*;
use warpfold::{FaultKind, Grid, Simulation};
use warpfold_tests::kernels::broken::{Broken, Mistake};

const SOURCE: &str = include_str!("../src/kernels/broken.rs");

fn run(gpu: &Device, mistake: Mistake) -> Result<Vec<u32>, Error> {
    let (x, mut y) = (gpu.upload(&(0..64).collect::<Vec<_>>())?, gpu.zeros(64)?);
    // SAFETY: the simulator stops a mistake before it does harm.
    unsafe {
        gpu.launch(Grid::new(1, 64).shared_bytes(4 * 65), |bind| {
            Ok(Broken {
                input: bind.input(&x)?,
                address: x.address(),
                output: bind.output(&mut y)?,
                mistake,
            })
        })?;
    }
    y.to_vec()
}

everywhere! {
    fn the_kernel_is_right_without_a_mistake(gpu) {
        assert_eq!(run(gpu, Mistake::None), Ok((0..64).map(|at| (63 - at) ^ 1).collect()));
    }

    fn a_checked_index_panics(gpu) {
        let error = run(gpu, Mistake::IndexOutOfBounds).unwrap_err();
        assert!(matches!(&error, Error::Panic(text) if text.contains("index out of bounds")), "{error}");
    }
}

macro_rules! reports {
    ($($name:ident: $mistake:ident => $kind:pat, $words:literal;)+) => {$(
        #[test]
        fn $name() {
            for seed in 0..8 {
                let gpu = Device::simulated_with(Simulation { seed, ..Simulation::default() });
                let Err(Error::Simulator(fault)) = run(&gpu, Mistake::$mistake) else { panic!("no fault") };
                assert!(matches!(fault.kind, $kind), "{fault}");
                let (text, location) = (fault.to_string(), fault.location.unwrap());
                assert!(text.contains($words) && text.contains("block [0, 0, 0]") && text.contains("lane"), "{text}");
                assert!(location.file().ends_with("broken.rs"), "{text}");
                let comment = SOURCE.lines().nth(location.line() as usize - 1).unwrap().split_once("//");
                assert!(comment.is_some_and(|(_, names)| names.split(' ').any(|name| name == stringify!($mistake))), "{text}");
            }
        }
    )+};
}

reports! {
    a_barrier_that_one_thread_skips: BarrierSkipped => FaultKind::Divergence, "thread 9 never reaches";
    barriers_on_different_lines: BarriersDiffer => FaultKind::Divergence, "a different barrier";
    a_shuffle_that_one_lane_skips: ShuffleSkipped => FaultKind::Divergence, "lane 9 never reaches";
    a_missing_warp_barrier: WarpBarrierMissing => FaultKind::Race | FaultKind::Uninitialised, "shared memory";
    a_missing_block_barrier: BarrierMissing => FaultKind::Race | FaultKind::Uninitialised, "shared memory";
    a_write_while_others_read: OverwriteWhileRead => FaultKind::Race, "no barrier since";
    a_read_of_unwritten_memory: UninitialisedRead => FaultKind::Uninitialised, "byte 256";
    a_read_past_a_buffer: ReadPastBuffer => FaultKind::OutOfBounds, "byte 256 of a buffer of 256";
    a_write_past_shared_memory: WritePastShared => FaultKind::OutOfBounds, "byte 260 of 260";
    a_misaligned_vector_load: MisalignedVector => FaultKind::Misaligned, "16-byte";
    a_block_of_another_shape: WrongShape => FaultKind::WrongShape, "[32, 2, 1]";
}
