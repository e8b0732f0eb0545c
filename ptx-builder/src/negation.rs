//! Making the negation of a 16-bit integer wrap.
//!
//! ptxas 13.0 does `neg.s16` in 32 bits and leaves it so, which makes `-i16::MIN` positive once it is widened.

/// The same PTX, with each such negation as a complement and an addition.
pub fn correct(ptx: &str) -> String {
    let mut pieces = ptx.split("\tneg.s16 ");
    let mut corrected = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (operands, rest) = piece.split_once(';').expect("an instruction has an end");
        let result = operands.split(',').next().unwrap_or_default().trim();
        corrected += &format!("\tnot.b16 {operands};\n\tadd.s16 {result}, {result}, 1;{rest}");
    }
    corrected
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_16_bit_negations_change() {
        let ptx = "\tneg.s32 \t%r2, %r1;\n\tneg.s16 \t%rs2, %rs1;\n\tret;\n";
        let expected =
            "\tneg.s32 \t%r2, %r1;\n\tnot.b16 \t%rs2, %rs1;\n\tadd.s16 %rs2, %rs2, 1;\n\tret;\n";
        assert_eq!(super::correct(ptx), expected);
    }
}
