// Each of the cell memory's cells is taken, in the free list's ring, or on its way from there.
`define LIST u_free_list
`define AHEAD u_free_list.u_ahead

localparam CELLS = 1 << BITS;
wire [BITS-1:0] read_at = `LIST.read_at, write_at = `LIST.write_at;
wire [BITS-1:0] lapped_ring = write_at - read_at;
wire [BITS+1:0] in_ring = `LIST.has_lapped ? lapped_ring : CELLS - read_at + write_at;
wire [BITS+1:0] out_of_ring = `AHEAD.valid + `AHEAD.level + `LIST.arriving;
always @* begin
    // Only a cell that was taken comes back.
    if (`LIST.give) assume (used != 0);

    counts_every_cell: assert (used <= CELLS && used + out_of_ring + in_ring == CELLS);
    lemma_narrow: assert (`LIST.read_at < CELLS && `LIST.write_at < CELLS && `AHEAD.level <= 9
        && `AHEAD.level + `LIST.arriving <= 9);

    // A contract: the writer is never without a cell.
    has_a_cell: `CONTRACT (reset || `AHEAD.valid || !u_writer.valid);
end
