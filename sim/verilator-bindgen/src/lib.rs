//! Builds a Verilog top with Verilator and binds its ports.
