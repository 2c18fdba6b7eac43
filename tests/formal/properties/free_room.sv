// A free cell is there for each beat that comes up to eight cycles after `room`, and for the link to the next.
`undef CONTRACT
`define CONTRACT assert
localparam BITS = 7;
`include "free_count.sv"

reg [7:0] had_room = 0, age = 0;
wire has_room = room && &age;
always @(posedge clock) {had_room, age} <= reset ? 0 : {had_room[6:0], has_room, age[6:0], 1'b1};

reg has_filled = 1'b0;
always @(posedge clock) if (`AHEAD.level >= 8) has_filled <= 1'b1;

no_overflow ahead (reset, `AHEAD.push, `AHEAD.level);
always @* begin
    if (written_valid) assume (has_room || had_room != 0);

    if (u_writer.link_valid && u_writer.inside_ && !reset) has_a_link: assert (`AHEAD.valid);
    takes_the_last_promised: cover (used == 122);
    guide_fills: assume (!started || (!reset && !`LIST.give && written_last && written_valid == (has_filled && (has_room || had_room != 0))));
end
