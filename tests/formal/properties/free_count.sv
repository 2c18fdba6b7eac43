// Each of the queue memory's 128 cells is taken, in the free list's ring, or on its way from there.
`define LIST u_free_list
`define AHEAD u_free_list.u_ahead

wire [6:0] read_at = `LIST.read_at, write_at = `LIST.write_at;
wire [6:0] lapped_ring = write_at - read_at;
wire [8:0] in_ring = `LIST.has_lapped ? lapped_ring : 9'd128 - read_at + write_at;
wire [8:0] out_of_ring = `AHEAD.valid + `AHEAD.level + `LIST.arriving;
always @* begin
    // Only a cell that was taken comes back.
    if (`LIST.give) assume (used != 0);

    counts_every_cell: assert (used <= 128 && used + out_of_ring + in_ring == 128);
    lemma_narrow: assert (`LIST.read_at < 128 && `LIST.write_at < 128 && `AHEAD.level <= 9
        && `AHEAD.level + `LIST.arriving <= 9);

    // A contract: the writer is never without a cell.
    has_a_cell: `CONTRACT (reset || `AHEAD.valid || !u_writer.valid);
end
