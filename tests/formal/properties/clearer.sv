// Proves the contracts that spare other proofs the 1,026 cycles of clearing, which no search would get past.
`undef CONTRACT
`define CONTRACT assert
`include "clearing.sv"
`include "walk.sv"

wire signed [15:0] address = u_clearer.clear_address;
wire was_reset;
delay resetting (clock, 1'b0, reset, was_reset);
always @* begin
    resets_a_cycle_late: assert (`RESET == (was_reset || !started));
    ends_its_walk: cover (!clearing);
    if (started && !`RESET && clearing) lemma_walk: assert (address >= -2 && address < 1024 && walked[0]
        && (address == -2 || walked[1]) && (address < 0 || walked[2])
        && (cleared || address <= $signed({6'd0, watched})));
end
