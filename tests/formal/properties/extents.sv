// Each frame's fate comes with just the cells that were written for it, and those go one way: to a list, to the ring of
// discards, or straight back to the free list.
`define STORE u_store
`define MEMORY u_store.u_memory

// What the memory has been given of the frame that is coming in, and whether that has been ended.
wire writes = `MEMORY.written_valid, ends = parser_beat_valid && parser_beat_last;
reg [8:0] words = 0;
reg is_closed = 1'b0, has_gap = 1'b0;
wire [8:0] all_words = words + writes;
wire is_whole = writes && !has_gap;
always @(posedge clock) begin
    if (parser_beat_valid) {words, has_gap} <= {all_words, !is_whole};
    if (writes) is_closed <= `MEMORY.written_last;
    if (ends || reset) {words, is_closed, has_gap} <= 0;
end

wire is_due, was_whole;
wire [8:0] its_words;
wire [17:0] its_cell;
delay #(11, 11) deciding (clock, reset, {ends, is_whole, all_words}, {is_due, was_whole, its_words});
delay #(18, 10) naming (clock, 1'b0, `MEMORY.first_cell, its_cell);

wire is_stored = is_due && its_words != 0;
wire is_listed = `STORE.arrival_valid, is_discarded = `STORE.u_discards.u_ring.write, is_freed = `MEMORY.free;
wire [7:0] final_beat = its_words - 1'b1;
wire is_pushed;
wire [10:0] pushed_cell;
delay #(12, 3) stamping (clock, reset, {is_listed, its_cell[10:0]}, {is_pushed, pushed_cell});

always @* if (started) begin
    writes_only_its_frame: assert (!writes || (parser_beat_valid && !is_closed && !has_gap && words < 256));
    if (ends && all_words != 0) ends_its_chain: assert (writes ? `MEMORY.written_last : is_closed);

    goes_one_way: assert (2'd0 + is_listed + is_discarded + is_freed == is_stored);
    if (is_listed) lists_a_whole_frame: assert (was_whole && `STORE.decided_extent_final_beat == final_beat);
    if (is_freed) frees_its_only_cell: assert (its_words <= 2 && `MEMORY.freed == its_cell && `MEMORY.can_free);
    if (is_discarded) discards_its_cells: assert (`STORE.u_discards.u_ring.write_data == {final_beat, 7'd0, its_cell[10:0]});
    pushes_its_cell: assert (`STORE.u_lists.pushed_valid == is_pushed && (!is_pushed || `STORE.u_lists.frame_cell == pushed_cell));
    discards_a_cut_frame: cover (is_discarded && !was_whole && its_words == 3);

    lemma_closed: assert (is_closed || !has_gap || words == 0);
    lemma_intake: assert (`STORE.u_intake.inside_ == (words != 0 || has_gap) && `STORE.u_intake.is_cut == (is_closed || has_gap)
        && (words == 0 ? !is_closed : `STORE.u_intake.stored_final_beat + 9'd1 == words) && (words < 256 || is_closed)
        && (!`STORE.u_intake.inside_ || `STORE.u_intake.stored_is_stored == (words != 0)));
end
