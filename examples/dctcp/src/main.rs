//! The `weir` command with one more algorithm.

mod dctcp;

use std::process::ExitCode;

use weir_cli::Registry;

fn main() -> ExitCode {
    let registry = Registry::default().with::<dctcp::Dctcp>("dctcp").expect("the name is free");
    weir_cli::main(&registry)
}
