//! The `weir` command.

fn main() -> std::process::ExitCode {
    weir_cli::main(&weir_cli::Registry::default())
}
