// The in-line core's smallest buffer, which is small enough for a search to go round.
localparam BITS = 7;
`include "free_order.sv"

always @* if (started) begin
    hands_it_out_again: cover (is_offered && has_come_back);
    guide_laps: assume (!reset && watched == 0 && `LIST.take == `AHEAD.valid && (!`LIST.give || used == 20));
end
