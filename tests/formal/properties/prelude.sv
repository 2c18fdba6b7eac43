// Comes before every file of properties. A run starts with a reset, and may have more at any time.
// `RESET is the one that the blocks see, which in a core's top is a cycle late.
`include "latencies.sv"

reg started = 1'b0;
always @(posedge clock) started <= 1'b1;
always @* if (!started) assume (`RESET);

// A contract is assumed by the files that include it, but for the one that proves it.
`define CONTRACT assume
