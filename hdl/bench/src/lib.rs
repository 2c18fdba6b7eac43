//! Runs a rust-hdl block on rust-hdl's simulator or under Verilator.
