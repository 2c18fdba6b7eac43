// Proves the contract that spares the proof of new rates the shell's hazard unit.
`include "clearing.sv"
`undef CONTRACT
`define CONTRACT assert
`include "late_limits.sv"

wire had_limit;
delay bunching (clock, 1'b0, u_shell.limit_valid, had_limit);
always @* fills_the_cycles_between: cover (u_shell.limit_valid && had_limit);
always @* guide_resets_once: assume (!started || !clearing);
