//! Files are written byte by byte here, and the expected lines are NumPy's.

use super::*;
use std::path::Path;
use tempfile::TempDir;

fn save(folder: &Path, name: &str, kind: &str, fortran: bool, shape: &str, items: &[u8]) {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}");
    let bytes =
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), items].concat();
    std::fs::write(folder.join(name), bytes).unwrap();
}

fn output(folder: &TempDir, command: &str) -> Result<String, String> {
    let word =
        |word: &str| if word.ends_with(".npy") { folder.path().join(word) } else { word.into() };
    let arguments = Arguments::parse_from(format!("npy {command}").split(' ').map(word));
    run(&arguments).map(|lines| lines.join(",")).map_err(|error| format!("{error:#}"))
}

#[test]
fn byte_order_and_memory_order_change_nothing() {
    let folder = TempDir::new().unwrap();
    save(folder.path(), "cuts.npy", "|u1", false, "(4,)", &[1, 3, 3, 6]);
    let by_rows = [1_i16, -4, 300, 300, 7, -4].map(i16::to_le_bytes).concat();
    let by_columns = [1_i16, 300, -4, 7, 300, -4].map(i16::to_be_bytes).concat();
    for (kind, fortran, items) in [("<i2", false, by_rows), (">i2", true, by_columns)] {
        save(folder.path(), "x.npy", kind, fortran, "(2, 3)", &items);
        for (command, expected) in [
            ("sum x.npy", "600"),
            ("mean x.npy", "100.0"),
            ("argmax x.npy", "2 300"),
            ("argmin x.npy", "1 -4"),
            ("count x.npy --value -4", "2"),
            ("count x.npy --value 0.5", "0"),
            ("count x.npy --value 65836", "0"),
            ("max x.npy --axis 0", "300,7,300"),
            ("argmin x.npy --axis -1", "1 -4,2 -4"),
            ("argmax x.npy --offsets cuts.npy", "1 300,none,0 300"),
        ] {
            assert_eq!(output(&folder, command).as_deref(), Ok(expected), "{kind}: {command}");
        }
    }
}

#[test]
fn floats_and_empty_files() {
    let folder = TempDir::new().unwrap();
    let floats = |items: [f64; 4]| items.map(f64::to_le_bytes).concat();
    save(folder.path(), "nan.npy", "<f8", false, "(4,)", &floats([1.0, f64::NAN, 5.0, f64::NAN]));
    save(folder.path(), "wide.npy", "<f8", false, "(4,)", &floats([1e100, 1.0, -1e100, 0.5]));
    save(folder.path(), "empty.npy", "<f4", false, "(0,)", &[]);
    for (command, expected) in [
        ("argmax nan.npy", "1 nan"),
        ("argmax nan.npy --skip-nan", "2 5.0"),
        ("sum nan.npy --skip-nan", "6.0"),
        ("variance nan.npy --skip-nan", "4.0"),
        ("exact-sum wide.npy", "1.5"),
        ("sum empty.npy", "0.0"),
        ("min empty.npy", "none"),
        ("argmin empty.npy", "none"),
    ] {
        assert_eq!(output(&folder, command).as_deref(), Ok(expected), "{command}");
    }
}

#[test]
fn bad_input_names_its_cause() {
    let folder = TempDir::new().unwrap();
    save(folder.path(), "x.npy", "|u1", false, "(3,)", &[0, 2, 1]);
    save(folder.path(), "short.npy", "<u4", false, "(1000000000000,)", &[0; 9]);
    save(folder.path(), "complex.npy", "<c8", false, "(1,)", &[0; 8]);
    std::fs::write(folder.path().join("text.npy"), "1, 2, 3, 4, 5, 6, 7").unwrap();
    for (command, cause) in [
        ("sum missing.npy", "No such file"),
        ("sum text.npy", "no valid .npy header"),
        ("sum short.npy", "cut short"),
        ("sum complex.npy", "<c8"),
        ("sum x.npy --axis 1", "no axis 1"),
        ("sum x.npy --offsets x.npy", "segment 1"),
        ("count x.npy --value two", "not a number"),
    ] {
        let error = output(&folder, command).unwrap_err();
        assert!(error.contains(cause), "{command}: {error}");
    }
}
