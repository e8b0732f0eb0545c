//! Treating one channel and several alike.

use crate::Plain;
use crate::ops::{Channels, Number};

/// An image's item: a [`Number`], or an array of them for interleaved channels.
pub trait Pixel: Plain {
    /// One channel's type.
    type Channel: Number;
    /// One `X` for each channel.
    type Per<X>;
    /// The reduction that runs `R` on each channel.
    type Each<R>;

    #[doc(hidden)]
    fn each<R>(reduction: R) -> Self::Each<R>;
    #[doc(hidden)]
    fn map<A, B>(channels: Self::Per<A>, convert: impl Fn(A) -> B) -> Self::Per<B>;
}

impl<T: Number> Pixel for T {
    type Channel = T;
    type Per<X> = X;
    type Each<R> = R;

    fn each<R>(reduction: R) -> R {
        reduction
    }
    fn map<A, B>(channel: A, convert: impl Fn(A) -> B) -> B {
        convert(channel)
    }
}

impl<T: Number, const N: usize> Pixel for [T; N] {
    type Channel = T;
    type Per<X> = [X; N];
    type Each<R> = Channels<R>;

    fn each<R>(reduction: R) -> Channels<R> {
        Channels(reduction)
    }
    fn map<A, B>(channels: [A; N], convert: impl Fn(A) -> B) -> [B; N] {
        channels.map(convert)
    }
}
