//! Faults that are planted in the Verilog, and that lockstep must catch.
