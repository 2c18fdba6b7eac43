//! Prints rust-hdl blocks as width-exact Verilog, and synthesizes it.
