//! A kernel that CUDA itself stops. That destroys the context, so it happens in a process of its own.

use crate::common::*;
use std::{env, process, thread};
use warpfold::Grid;
use warpfold::memory::Global;
use warpfold_tests::devices::gpu;
use warpfold_tests::kernels::broken::{Broken, Mistake};

const IN_CHILD: &str = "WARPFOLD_CRASH";

#[test]
#[ignore = "needs a GPU"]
fn a_failed_kernel_ends_every_wait_gpu() {
    if env::var_os(IN_CHILD).is_none() {
        let mut child = process::Command::new(env::current_exe().unwrap());
        child.args(["--ignored", "--exact", thread::current().name().unwrap()]).env(IN_CHILD, "1");
        let printed = String::from_utf8(child.output().unwrap().stdout).unwrap();
        return assert!(printed.contains("ok. 1 passed"), "{printed}");
    }
    let gpu = gpu(false);
    let (stream, mut out) = (gpu.stream().unwrap(), gpu.zeros::<u32>(64).unwrap());
    assert_eq!(gpu.sum(&out), Ok(0));
    // SAFETY: not at all, as the input is at an address that is never mapped. CUDA stops the read.
    let launched = unsafe {
        stream.launch(Grid::new(1, 64).shared_bytes(512), |bind| {
            let (input, output) = (Global::from_raw_parts(64, 64), bind.output(&mut out)?);
            Ok(Broken { input, address: 0, output, mistake: Mistake::None })
        })
    };
    launched.unwrap();
    for error in [gpu.sum(&out).err(), stream.wait().err(), out.to_vec().err()] {
        assert!(matches!(error, Some(Error::Driver { code: 700, .. })), "{error:?}");
    }
}
