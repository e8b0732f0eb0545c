//! Prints the softmax of two short rows.

use warpfold::{Device, Result};

fn main() -> Result<()> {
    let gpu = cfg_select! {
        feature = "cuda" => Device::new(0)?,
        _ => Device::simulated(),
    };
    let (logits, mut shares) = (gpu.upload(&[1.0, 2.0, 3.0, 1000.0, 1000.0, 0.0])?, gpu.zeros(6)?);
    let stream = gpu.stream()?;
    softmax::softmax(&stream, &logits, 3, &mut shares)?;
    stream.wait()?;
    println!("on {}: {:.3?}", gpu.name(), shares.to_vec()?.chunks(3).collect::<Vec<_>>());
    Ok(())
}
