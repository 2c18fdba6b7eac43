// A free cell is there for each beat that comes up to eight cycles after `room`, and for the link to the next.
`undef CONTRACT
`define CONTRACT assert
`include "free_count.sv"

reg [7:0] had_room = 0;
always @(posedge clock) had_room <= reset ? 0 : {had_room, room};

no_overflow ahead (reset, `AHEAD.push, `AHEAD.level);
always @* begin
    if (written_valid) assume (room || had_room != 0);

    if (u_writer.link_valid && u_writer.inside_ && !reset) has_a_link: assert (`AHEAD.valid);
    takes_the_last_promised: cover (used == 122);
    guide_fills: assume (!started || (!reset && !`LIST.give && written_last && written_valid == (room || had_room != 0)));
end
