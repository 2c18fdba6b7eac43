//! The export as a FuseSoC core.

use std::fmt::Write;

use weir_export::Export;

use super::folder::{File, MARK};
use super::{Args, test_benches};

pub(super) fn core_file(args: &Args, export: &Export, verilog: &[File]) -> File {
    let (mut filesets, mut targets) = (String::new(), String::new());
    for file in verilog {
        let _ = writeln!(filesets, "      - {}", file.path);
    }
    for core in args.sizes.cores() {
        let (top, name) = (core.top(export), core.name());
        let outermost = args.outermost(&top);
        let _ = write!(
            targets,
            "
  lint_{name}:
    description: Lint {outermost}
    filesets: [rtl]
    toplevel: {outermost}
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall]
"
        );
        if args.no_tb {
            continue;
        }
        let [bench, vectors] = test_benches::paths(&top);
        let _ = write!(
            filesets,
            "  tb_{name}:
    files:
      - {bench}: {{file_type: verilogSource-2005}}
      - {vectors}: {{file_type: user, copyto: {top}.vectors}}
"
        );
        let _ = write!(
            targets,
            "
  sim_{name}:
    description: Hold {top} to its vectors
    filesets: [rtl, tb_{name}]
    toplevel: {top}_tb
    flow: sim
    flow_options:
      tool: icarus
      iverilog_options: [-g2005]
"
        );
    }
    let (prefix, version, sizes) = (export.prefix(), env!("CARGO_PKG_VERSION"), args.sizes.summary(export));
    let text = format!(
        "CAPI=2:
# {MARK}
name: ::{prefix}:{version}
description: Congestion control for RoCEv2, as {sizes}

filesets:
  rtl:
    file_type: verilogSource-2005
    files:
{filesets}
targets:
  default:
    filesets: [rtl]
{targets}"
    );
    File { path: format!("{prefix}.core"), text }
}
