//! What [`kernels!`](crate::kernels) expands to.
//!
//! The macro is read twice. Compiled for the GPU, each of its entries instantiates some kernels and
//! marks them with an id. Compiled for the host, it finds their PTX by the same id in the index that
//! the builder wrote, and implements [`Compiled`].

use crate::grid::{Columns, Rows, Segments, Whole};
use crate::kernel::Kernel;
use crate::ops::Reduction;
use crate::report::Report;
use crate::thread::Input;
use crate::{MAX_VALUE_BYTES, Plain};

#[cfg(target_arch = "nvptx64")]
pub use crate::arch::{NoAddress, entry};

/// The most kernels behind one entry of the macro.
pub const SLOTS: usize = 4;

/// The most bytes of arguments that every architecture accepts.
const MAX_ARGUMENT_BYTES: usize = 4096;

/// Compiles functors and kernels for the GPU. It stands in the file that `build.rs` names.
///
/// Each entry is a functor type, a colon, and the item types it will meet. A [`Kernel`] stands alone.
/// Any reduction listed here works on every shape of input; `#[flat]` leaves out rows, columns and
/// segments, to build faster. [`listing`](crate::listing) has the entries for scans, runs and selection.
///
/// ```text
/// kernels! {
///     AbsMax: f32, f64;                   // an operator, for two item types
///     (Min, Max, AbsMax): f32;            // three reductions fused into one pass
///     Map<Multiply, Sum>: Zip<f32, f32>;  // over two inputs
///     #[flat] Masked<AbsMax>: Zip<f32, u8>;
///     Softmax;                            // a kernel of your own
/// }
/// ```
///
/// Generic code may need to name the list in a [`Compiled`] bound. Start it with `in MyList;`, where
/// `MyList` is any type of your crate.
#[macro_export]
macro_rules! kernels {
    (in $site:ty; $($(#[$only:ident])? $program:ty $(: $($input:ty),+)?);+ $(;)?) => {
        const _: () = {
            $crate::__index!($site);
            $($crate::__entry!([$($only)?] $program $(: $($input),+)?);)+
        };
    };
    ($($entries:tt)+) => {
        const _: () = {
            // A type of the caller's crate, which lets it list functors that are not its own.
            pub struct ThisList;
            $crate::kernels!(in ThisList; $($entries)+);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ([] $program:ty) => {
        $crate::__instance!($program, $crate::instance::NoInput, 1, stringify!($program));
    };
    ([] $program:ty: $($input:ty),+) => {
        $crate::__entry!($crate::instance::SLOTS => $program: $($input),+);
    };
    ([flat] $program:ty: $($input:ty),+) => {
        $crate::__entry!(1 => $program: $($input),+);
    };
    ($most:expr => $program:ty: $($input:ty),+) => {$(
        $crate::__instance!($program, $input, $most, concat!(stringify!($program), ": ", stringify!($input)));
    )+};
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __index {
    ($site:ty) => {
        type Site = $site;
        static INDEX: ::core::option::Option<&[$crate::instance::Listing]> = include!(env!(
            "WARPFOLD_INDEX",
            "`kernels!` needs a build.rs that calls `warpfold_build::compile` with this file's path"
        ));
    };
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __instance {
    ($program:ty, $input:ty, $most:expr, $name:expr) => {
        impl $crate::instance::Compiled<$program, Site> for $input {
            const IMAGES: $crate::instance::Images =
                match $crate::instance::images::<$program, $input, _>(INDEX, $crate::__id!($name), $most) {
                    Ok(images) => images,
                    Err($crate::instance::Mismatch::Missing) => panic!("{}", concat!(
                        "`", $name, "` was not compiled for the GPU: `kernels!` must stand in the \
                        file that build.rs names, or in one of its modules, and under no `cfg`"
                    )),
                    Err($crate::instance::Mismatch::Layout) => panic!("{}", concat!(
                        "`", $name, "` has a different layout on the host and on the GPU: look for \
                        a field under `cfg` in the functor, item, accumulator or result"
                    )),
                };
        }
        const _: $crate::instance::Images =
            <$input as $crate::instance::Compiled<$program, Site>>::IMAGES;
    };
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __index {
    ($site:ty) => {};
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[allow(clippy::crate_in_macro_def, reason = "the generated crate names its shard")]
#[macro_export]
macro_rules! __instance {
    ($program:ty, $input:ty, $most:expr, $name:expr) => {
        const _: () = {
            const ID: u64 = $crate::__id!($name);
            #[used]
            static ENTRIES: $crate::instance::Entries = match ID % crate::SHARDS == crate::SHARD {
                true => $crate::instance::entries::<$program, $input, _, ID>($most),
                false => $crate::instance::NO_ENTRIES,
            };
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __id {
    ($name:expr) => {
        $crate::instance::id(file!(), line!(), $name)
    };
}

/// Says that [`kernels!`](crate::kernels) lists the functor `F` for this item type.
///
/// `Site` is the list, which the compiler infers. Only generic code needs to name either.
#[diagnostic::on_unimplemented(
    message = "`{F}` is not compiled for `{Self}`",
    label = "no `kernels!` entry for this",
    note = "add `{F}: {Self}` to `kernels!` in the file that build.rs names; a kernel needs no `: ..`"
)]
pub trait Compiled<F, Site> {
    #[doc(hidden)]
    const IMAGES: Images;
}

/// The input of an entry that is a kernel.
pub struct NoInput;

/// The kernels behind an entry.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compiled for `{I}`",
    note = "an entry of `kernels!` is a `BinaryOp` or `Reduction` with its item types, or a `Kernel`"
)]
pub trait Program<I, Kind> {
    type Slot0: Kernel;
    type Slot1: Kernel;
    type Slot2: Kernel;
    type Slot3: Kernel;
    /// How many slots are in use.
    const KERNELS: usize;
    /// The values that pass through memory, which must hold no address.
    type Values;
}

impl<K: Kernel> Program<NoInput, ()> for K {
    type Slot0 = K;
    type Slot1 = K;
    type Slot2 = K;
    type Slot3 = K;
    const KERNELS: usize = 1;
    type Values = ();
}

impl<I: Input, R: Reduction<I::Item, K>, K: Plain> Program<I, [K; 0]> for R {
    type Slot0 = Whole<I::Source, R, K>;
    type Slot1 = Rows<I::Source, R, K>;
    type Slot2 = Segments<I::Source, R, K>;
    type Slot3 = Columns<I::Source, R, K>;
    const KERNELS: usize = {
        check_value::<I::Item>();
        check_value::<R::Acc>();
        check_value::<R::Output>();
        4
    };
    type Values = (I::Item, R::Output);
}

pub(crate) const fn check_value<T>() {
    assert!(size_of::<T>() > 0, "an item, accumulator or result cannot be zero-sized");
    assert!(
        size_of::<T>() <= MAX_VALUE_BYTES,
        "an item, accumulator or result has at most 512 bytes"
    );
    assert!(align_of::<T>() <= 16, "an item, accumulator or result is aligned to at most 16 bytes");
}

/// The one argument of every kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arguments<K> {
    pub report: Report,
    pub kernel: K,
}

/// A kernel's PTX, as the builder stored it. Empty in a build without CUDA.
#[derive(Clone, Copy)]
pub struct Image(pub &'static [u8]);

/// The kernels of one entry.
pub type Images = [Option<Image>; SLOTS];

/// Picks one kernel at compile time, so that a program links no other.
pub fn image<I: Compiled<F, Site>, F, Site, const SLOT: usize>() -> Image {
    const {
        I::IMAGES[SLOT].expect(
            "this reduction is listed as `#[flat]`, so it takes no rows, columns or segments",
        )
    }
}

/// A line of the builder's index: a kernel's id, its [`layout`] on the GPU, and its PTX.
pub type Listing = (u64, u64, &'static [u8]);

/// Why the index does not serve an entry.
pub enum Mismatch {
    Missing,
    Layout,
}

pub(crate) const fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Identifies an entry by its text and place. Folders are left out, since the two builds name the
/// file by different paths. Assembly prints constants as signed, so the top bit stays clear.
pub const fn id(file: &str, line: u32, text: &str) -> u64 {
    let (mut hash, mut file, mut text) = (line as u64, file.as_bytes(), text.as_bytes());
    while let [rest @ .., byte] = file
        && !matches!(byte, b'/' | b'\\')
    {
        (hash, file) = (mix(hash, *byte as u64), rest);
    }
    while let [byte, rest @ ..] = text {
        (hash, text) = (mix(hash, *byte as u64), rest);
    }
    hash >> 8
}

/// What the host and the GPU can compare of a type's layout.
pub const fn fingerprint<T>() -> u64 {
    mix(mix(size_of::<T>() as u64, align_of::<T>() as u64), size_of::<Option<T>>() as u64)
}

/// The fingerprint of a kernel's arguments and of all it reaches.
pub const fn layout<K: Kernel>() -> u64 {
    assert!(align_of::<K>() <= 16, "a functor or kernel is aligned to at most 16 bytes");
    assert!(
        size_of::<Arguments<K>>() <= MAX_ARGUMENT_BYTES,
        "a kernel's arguments have at most 4096 bytes"
    );
    mix(fingerprint::<K>(), K::LAYOUT) >> 1
}

/// Finds an entry's kernels in the index, which is sorted, or `None` in a build without CUDA.
pub const fn images<P: Program<I, K>, I, K>(
    index: Option<&[Listing]>,
    id: u64,
    most: usize,
) -> Result<Images, Mismatch> {
    let layouts =
        [layout::<P::Slot0>(), layout::<P::Slot1>(), layout::<P::Slot2>(), layout::<P::Slot3>()];
    let (mut images, mut slot) = ([None; SLOTS], if P::KERNELS < most { P::KERNELS } else { most });
    while slot > 0 {
        slot -= 1;
        images[slot] = Some(Image(&[]));
        let Some(mut index) = index else { continue };
        let wanted = id * SLOTS as u64 + slot as u64;
        while index.len() > 1 {
            let (low, high) = index.split_at(index.len() / 2);
            index = if wanted < high[0].0 { low } else { high };
        }
        match index {
            [(found, layout, ptx)] if *found == wanted && *layout == layouts[slot] => {
                images[slot] = Some(Image(ptx))
            }
            [(found, ..)] if *found == wanted => return Err(Mismatch::Layout),
            _ => return Err(Mismatch::Missing),
        }
    }
    Ok(images)
}

/// Entry points, kept in a static so that they are compiled.
#[cfg(target_arch = "nvptx64")]
pub struct Entries(#[expect(dead_code, reason = "only its relocations matter")] [*const (); SLOTS]);

// SAFETY: the pointers are never followed.
#[cfg(target_arch = "nvptx64")]
unsafe impl Sync for Entries {}

#[cfg(target_arch = "nvptx64")]
pub const NO_ENTRIES: Entries = Entries([core::ptr::null(); SLOTS]);

#[cfg(target_arch = "nvptx64")]
pub const fn entries<P, I, K, const ID: u64>(most: usize) -> Entries
where
    P: Program<
            I,
            K,
            Slot0: NoAddress,
            Slot1: NoAddress,
            Slot2: NoAddress,
            Slot3: NoAddress,
            Values: NoAddress,
        >,
{
    let mut entries = [
        entry::<P::Slot0, ID, 0> as *const (),
        entry::<P::Slot1, ID, 1> as *const (),
        entry::<P::Slot2, ID, 2> as *const (),
        entry::<P::Slot3, ID, 3> as *const (),
    ];
    // Only what is left in the static's value gets compiled.
    let mut slot = if P::KERNELS < most { P::KERNELS } else { most };
    while slot < SLOTS {
        entries[slot] = core::ptr::null();
        slot += 1;
    }
    Entries(entries)
}
