//! Arg forms that write only their offsets.

use crate::arguments::assert_refused;
use crate::common::*;
use warpfold::View;

fn offsets<O: Offset, T: Sample + Number>(
    gpu: &Device,
    case: &Case,
    x: View<T>,
) -> Result<Buffer<O>, Error> {
    match *case {
        Case::Flat { .. } => gpu.arg_offsets(x, ArgMax),
        Case::Image { rows, width, pitch } => {
            gpu.arg_offsets(x.pitched(rows, width, pitch)?, ArgMax)
        }
        Case::Rows { rows, width, pitch } => {
            gpu.arg_offsets(x.pitched(rows, width, pitch)?.rows(), ArgMax)
        }
        Case::Columns { rows, width, pitch } => {
            gpu.arg_offsets(x.pitched(rows, width, pitch)?.columns(), ArgMax)
        }
        Case::Axis { shape } => gpu.arg_offsets(x.axis(&shape, 1)?, ArgMax),
        Case::Offsets(ref offsets) => gpu.arg_offsets(x.segments(&gpu.upload(offsets)?), ArgMax),
        Case::Between(ref begins, ref ends) => {
            gpu.arg_offsets(x.segments_between(&gpu.upload(begins)?, &gpu.upload(ends)?)?, ArgMax)
        }
    }
}

for_types!(on_every_shape: [u8 f64], |gpu| {
    for_cases(2, scaled(gpu, 3000, 300_000), |rng, case| {
        let items = awkward::<T>(rng, case.items());
        let x = gpu.upload(&items).unwrap();
        let lines = case.lines(&items).into_iter();
        let expected: Vec<_> = lines.map(|line| reference::arg(&line, MAX).map_or(u64::MAX, |pair| pair.offset)).collect();
        let narrow = expected.iter().map(|&offset| offset as u32).collect();
        assert_eq!(offsets::<u32, T>(gpu, case, x.view()).unwrap().to_vec(), Ok(narrow), "{}", case.brief());
        assert_eq!(offsets::<u64, T>(gpu, case, x.view()).unwrap().to_vec(), Ok(expected), "{}", case.brief());
    });
});

everywhere! {
    fn into_part_of_a_buffer(gpu) {
        let (stream, mut tokens) = (gpu.stream().unwrap(), gpu.filled(5, 77_u32).unwrap());
        let (x, ids) = (gpu.upload(&[3.0, f32::NAN, 1.0, 1.0]).unwrap(), gpu.upload(&[2_u32, 1, 2, 0]).unwrap());
        stream.arg_offsets(x.groups(&ids, 3).unwrap(), ArgMinSkipNan, tokens.slice_mut(1..4).unwrap()).unwrap();
        assert_eq!(tokens.to_vec().unwrap(), [77, 3, u32::MAX, 2, 77]);
        assert_refused(stream.arg_offsets(&x, ArgMin, &mut tokens), "output");
    }
}
