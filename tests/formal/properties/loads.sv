// Proves the contract that spares the proof of new rates the registers.
`undef CONTRACT
`define CONTRACT assert
`include "held_loads.sv"

wire had_waited;
delay waiting (clock, 1'b0, had_piled_up, had_waited);
always @* loads_after_a_pile_up: cover (u_loader.load_valid && had_waited);
