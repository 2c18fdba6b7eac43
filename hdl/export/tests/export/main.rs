//! The export's text, its refusals and its synthesis. `weir-bench` tests what the Verilog does.

mod naming;
mod refusals;
mod synthesis;
mod text;

/// Defines a block from its fields and its kernel. Hygiene requires `#[hdl_gen]` to be written beside the kernel.
macro_rules! block {
    ($name:ident { $($fields:tt)* } $($kernel:tt)*) => {
        #[derive(LogicBlock, Default)]
        struct $name { $($fields)* }

        impl Logic for $name {
            $($kernel)*
        }
    };
}
use block;
