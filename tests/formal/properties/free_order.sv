// The free list hands no cell out twice, and loses none: any one cell comes exactly when its turn does.
`include "free_count.sv"
`define RING u_free_list.u_ring
`define ENTRIES u_free_list.u_ahead.u_entries

wire [BITS-1:0] watched;
any_constant #(BITS) any_cell (clock, watched);
wire is_offered = `AHEAD.valid && `LIST.cell_ == watched;
wire comes_back = `LIST.give && `LIST.given[BITS-1:0] == watched;

// `turn` is the number of cells that must be taken before it.
reg is_free = 1'b0, has_come_back = 1'b0;
reg [BITS+1:0] turn = 0;
always @(posedge clock) begin
    if (`LIST.take) {is_free, turn} <= {is_free && !is_offered, turn - 1'b1};
    if (comes_back) {is_free, has_come_back} <= 2'b11;
    if (comes_back) turn <= CELLS - used - `LIST.take;
    if (reset) {is_free, has_come_back} <= {watched >= `LIST.FIRST_FREE, 1'b0};
    if (reset) turn <= watched - `LIST.FIRST_FREE;
end

// Both memories are read in the order of their writes, so a word is the watched cell just if that waits at its address.
wire [4:0] ahead_read_at = `ENTRIES.read_address, ahead_write_at = `ENTRIES.write_address;
wire reads_ring = `RING.read && `LIST.has_lapped;
reg ring_has_it = 1'b0, ahead_has_it = 1'b0, has_read = 1'b0, has_read_it = 1'b0;
reg [BITS-1:0] ring_at = 0;
reg [4:0] ahead_at = 0;
wire is_next_in_ring = ring_has_it && `RING.read_address == ring_at;
wire is_next_ahead = ahead_has_it && ahead_read_at == ahead_at;
always @(posedge clock) begin
    {has_read, has_read_it} <= {reads_ring, is_next_in_ring};
    if (reads_ring && is_next_in_ring) ring_has_it <= 1'b0;
    if (`AHEAD.advance && is_next_ahead) ahead_has_it <= 1'b0;
    if (`RING.write && `RING.write_data[BITS-1:0] == watched) {ring_has_it, ring_at} <= {1'b1, `RING.write_address[BITS-1:0]};
    if (`ENTRIES.write && `ENTRIES.write_data[BITS-1:0] == watched) {ahead_has_it, ahead_at} <= {1'b1, ahead_write_at};
    if (reset) {ring_has_it, ahead_has_it} <= 0;
end
always @* begin
    if (reads_ring) reads_only_what_was_written: assert (in_ring != 0 && `RING.read_address != `RING.write_address);
    if (has_read) assume ((`RING.read_data[BITS-1:0] == watched) == has_read_it);
    if (`AHEAD.advance) assume ((`ENTRIES.read_data[BITS-1:0] == watched) == is_next_ahead);

    if (`LIST.take) assume (u_writer.valid);
    if (comes_back) assume (!is_free);
end

// The list is the head, the queue behind it, the cell that arrives, and then the ring.
wire [BITS+1:0] ahead_turn = turn - `AHEAD.valid, ring_turn = turn - out_of_ring;
wire is_ahead = is_free && ahead_turn < `AHEAD.level;
wire is_in_ring = is_free && turn >= out_of_ring;
wire is_fresh = is_in_ring && !`LIST.has_lapped && ring_turn < CELLS - read_at;
wire [4:0] ahead_place = ahead_read_at + ahead_turn;
wire [BITS-1:0] ring_place = read_at + ring_turn;

always @* if (started) begin
    if (is_offered) hands_out_only_a_free_cell: assert (is_free);
    if (is_free) loses_no_cell: assert (turn + used < CELLS && (!`AHEAD.valid || is_offered == (turn == 0)));

    lemma_level: assert (ahead_write_at == ahead_read_at + `AHEAD.level[4:0]);
    lemma_ahead: assert (ahead_has_it == is_ahead && (!is_ahead || ahead_at == ahead_place));
    if (`LIST.arriving) lemma_arriving: assert ((`AHEAD.entry[BITS-1:0] == watched) == (is_free && ahead_turn == `AHEAD.level));
    lemma_ring: assert (ring_has_it == (is_in_ring && !is_fresh) && (!ring_has_it || ring_at == ring_place));
    if (!`LIST.has_lapped) lemma_fresh: assert (is_fresh ? ring_place == watched : watched < read_at);
end
