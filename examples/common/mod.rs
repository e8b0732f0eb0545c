//! What the examples share.

use warpfold::{Device, Result};

/// The GPU if there is one, and otherwise the simulator. Says on standard error which.
pub fn device() -> Result<Device> {
    let device = cfg_select! {
        all(feature = "cuda", feature = "sim") => Device::new(0).unwrap_or_else(|why| {
            eprintln!("{why}");
            Device::simulated()
        }),
        feature = "cuda" => Device::new(0)?,
        _ => Device::simulated(),
    };
    eprintln!("running on {}", device.name());
    Ok(device)
}
