//! Misuses that the types prevent. Each block differs by one line from this one, which compiles:
//!
//! ```
//! use warpfold::prelude::*;
//! let gpu = Device::simulated();
//! let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! let view = x.slice(..1)?;
//! gpu.stream()?.sum(view, &mut out)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! A view outlives its buffer:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! drop(x); gpu.stream()?.sum(view, &mut out)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! The output is also the input:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! gpu.stream()?.sum(&out, &mut out)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! The output is only lent for reading:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! gpu.stream()?.sum(view, &out)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! The output has the wrong type:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! gpu.stream()?.max(view, &mut out)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! The functor was not compiled for these items:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! gpu.reduce(view, (warpfold::ops::Max, warpfold::ops::BitOr))?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! An item holds a host pointer:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! gpu.upload(&[&x])?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! Some bytes are no valid item:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! view.cast::<bool>()?;
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! A raw view is made without `unsafe`:
//!
//! ```compile_fail
//! # use warpfold::prelude::*;
//! # let gpu = Device::simulated();
//! # let (x, mut out) = (gpu.upload(&[1_u32, 2])?, gpu.zeros::<u64>(1)?);
//! # let view = x.slice(..1)?;
//! warpfold::View::<u32>::from_raw_parts(x.address(), 9)?;
//! # Ok::<(), warpfold::Error>(())
//! ```
