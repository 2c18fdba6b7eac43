//! Wave files, as other libraries read them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use fst_reader::{FstFilter, FstHierarchyEntry, FstReader, FstSignalValue};
use verilator_bindgen::WaveFormat;
use weir_jit::Build;

use crate::{layout, source};

/// Each signal's changes, as times and binary digits.
type Changes = BTreeMap<String, Vec<(u64, String)>>;

fn write(format: WaveFormat) -> tempfile::NamedTempFile {
    let ((layout, [a, ..]), file) = (layout(), tempfile::NamedTempFile::new().unwrap());
    let text = source("wire [1:0] unread = a; wire [7:0] same = a; always @(posedge clock) y <= a << 92;");
    let program = Build::new("top", &layout).source(&text).waves().compile().unwrap();
    let (mut model, mut values) = (program.model_with_waves(file.path(), format, 10).unwrap(), layout.values());
    for value in [0x81, 0x85, 0x86] {
        values.set(a, value);
        model.step(&mut values).unwrap();
    }
    file
}

fn check(changes: &Changes) {
    let of = |name: &str| -> Vec<_> {
        changes[name].iter().map(|(time, digits)| (*time, u128::from_str_radix(digits, 2).unwrap())).collect()
    };
    assert_eq!(of("a"), [(0, 0x81), (10, 0x85), (20, 0x86)]);
    assert_eq!(of("same"), of("a"));
    assert_eq!(of("unread"), [(0, 1), (20, 2)]);
    assert_eq!(of("y"), [(0, 0), (10, 0x81 << 92), (20, 0x85 << 92)]);
    assert!(of("clock").ends_with(&[(10, 1), (15, 0), (20, 1), (25, 0)]));
}

#[test]
fn vcd_holds_every_signals_changes() {
    let mut parser = vcd::Parser::new(BufReader::new(File::open(write(WaveFormat::Vcd)).unwrap()));
    let (header, mut changes, mut now) = (parser.parse_header().unwrap(), Changes::new(), 0);
    for command in parser {
        let (code, digits) = match command.unwrap() {
            vcd::Command::Timestamp(time) => {
                now = time;
                continue;
            }
            vcd::Command::ChangeScalar(code, bit) => (code, bit.to_string()),
            vcd::Command::ChangeVector(code, bits) => (code, bits.iter().map(ToString::to_string).collect()),
            other => panic!("{other:?}"),
        };
        let names = ["clock", "a", "y", "unread", "same"].into_iter();
        for name in names.filter(|name| header.find_var(&["top", name]).unwrap().code == code) {
            changes.entry(name.into()).or_default().push((now, digits.clone()));
        }
    }
    check(&changes);
}

#[test]
fn fst_holds_every_signals_changes() {
    let mut reader = FstReader::open(BufReader::new(File::open(write(WaveFormat::Fst)).unwrap())).unwrap();
    let (mut names, mut changes) = (Vec::new(), Changes::new());
    let declare = |entry| {
        if let FstHierarchyEntry::Var { name, handle, .. } = entry {
            names.push((handle.get_index(), name));
        }
    };
    reader.read_hierarchy(declare).unwrap();
    let change = |time, handle: fst_reader::FstSignalHandle, value: FstSignalValue| {
        let FstSignalValue::String(digits) = value else { panic!("a real number") };
        for (_, name) in names.iter().filter(|(index, _)| *index == handle.get_index()) {
            changes.entry(name.clone()).or_default().push((time, String::from_utf8_lossy(digits).into()));
        }
    };
    reader.read_signals(&FstFilter::all(), change).unwrap();
    check(&changes);
}
