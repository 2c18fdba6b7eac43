//! The `weir` command with one more algorithm.

mod qcn;

use std::process::ExitCode;

use weir_cli::Registry;

fn main() -> ExitCode {
    let registry = Registry::default().with::<qcn::Qcn>("qcn").expect("the name is free");
    weir_cli::main(&registry)
}
