// Each frame that leaves a list, and each discard, is read once. No queue on that way overflows, and a read begins only
// when the one before has ended.
`define MOVER u_mover
`define FRAMES u_memory.u_reader.u_frames

// A contract with the crossbar: it grants only what was offered in the cycle before.
reg [3:0] offered = 0;
always @(posedge clock) offered <= reset ? 0 : bid_offers;
always @* assume ((grants & ~{28'd0, offered}) == 0);

// A memory keeps the word that it has read, and gives back only what was written to it.
reg was_read = 1'b0;
reg [7:0] was_final = 0;
always @(posedge clock) {was_read, was_final} <= {u_discards.u_ring.read, u_discards.head_final_beat};
always @* begin
    if (!was_read) assume (u_discards.head_final_beat == was_final);
    lemma_long: assert (`MOVER.entry_is_long == (`MOVER.frame_label_last_byte >= 128));
    assume (`MOVER.u_queues_0.entries_read_data_is_long == (`MOVER.u_queues_0.entries_read_data_label_last_byte >= 128));
    assume (`MOVER.u_queues_1.entries_read_data_is_long == (`MOVER.u_queues_1.entries_read_data_label_last_byte >= 128));
    assume (`MOVER.u_queues_2.entries_read_data_is_long == (`MOVER.u_queues_2.entries_read_data_label_last_byte >= 128));
    assume (`MOVER.u_queues_3.entries_read_data_is_long == (`MOVER.u_queues_3.entries_read_data_label_last_byte >= 128));
end

no_overflow #(5, 8) to_0 (reset, `MOVER.u_queues_0.push, `MOVER.u_queues_0.level);
no_overflow #(5, 8) to_1 (reset, `MOVER.u_queues_1.push, `MOVER.u_queues_1.level);
no_overflow #(5, 8) to_2 (reset, `MOVER.u_queues_2.push, `MOVER.u_queues_2.level);
no_overflow #(5, 8) to_3 (reset, `MOVER.u_queues_3.push, `MOVER.u_queues_3.level);
no_overflow #(1) frames (reset, `FRAMES.push, `FRAMES.level);

wire [3:0] pops = {`MOVER.u_queues_3.pop, `MOVER.u_queues_2.pop, `MOVER.u_queues_1.pop, `MOVER.u_queues_0.pop};
wire [3:0] heads = {`MOVER.u_queues_3.valid, `MOVER.u_queues_2.valid, `MOVER.u_queues_1.valid, `MOVER.u_queues_0.valid};
reg took = 1'b0, discarded = 1'b0;
// The beats of the latest frame after the last cycle's, and after this one's.
reg [7:0] left = 0;
wire [7:0] rest = started_valid ? started_final_beat : left - (left != 0);
always @(posedge clock) begin
    {took, discarded} <= reset ? 0 : {pops != 0 || discarded, u_discards.pop};
    left <= reset ? 0 : rest;
end
always @* if (started && !reset) begin
    takes_only_what_waits: assert ((pops & ~heads) == 0 && $countones({pops, discarded}) <= 1 && (!u_discards.pop || u_discards.valid));
    reads_each_once: assert (u_memory.read == took);
    if (u_memory.read) reads_in_turn: assert (left == 0);
end

// The reader follows three cycles behind.
`define READER u_memory.u_reader
wire [7:0] rest_then, final_1, final_2;
wire was_reading, read_1, read_2;
delay #(9, 3) reading (clock, reset, {started_valid || left != 0, rest}, {was_reading, rest_then});
delay #(9, 1) queueing (clock, reset, {started_valid, rest}, {read_1, final_1});
delay #(9, 1) heading (clock, reset, {read_1, final_1}, {read_2, final_2});
always @* if (started) begin
    if (read_1) assume (`FRAMES.entries_read_data_length == {final_1, 6'd1});

    lemma_frames: assert (`FRAMES.level == read_1 && `FRAMES.valid == read_2 && (!read_2 || `FRAMES.head_length == {final_2, 6'd1}));
    lemma_cursor: assert (`READER.cursor_valid == was_reading && `READER.moves == was_reading
        && (!was_reading || (`READER.cursor_left == rest_then && `READER.cursor_last == (rest_then == 0))));
    if (pops == 0 && !discarded) lemma_busy: assert (`MOVER.is_busy == (rest >= 3) && (rest < 3 || `MOVER.left == rest));
    lemma_to_0: assert (`MOVER.u_queues_0.level <= 5
        && `MOVER.u_queues_0.head_is_long == (`MOVER.u_queues_0.head_label_last_byte >= 128));
    lemma_to_1: assert (`MOVER.u_queues_1.level <= 5
        && `MOVER.u_queues_1.head_is_long == (`MOVER.u_queues_1.head_label_last_byte >= 128));
    lemma_to_2: assert (`MOVER.u_queues_2.level <= 5
        && `MOVER.u_queues_2.head_is_long == (`MOVER.u_queues_2.head_label_last_byte >= 128));
    lemma_to_3: assert (`MOVER.u_queues_3.level <= 5
        && `MOVER.u_queues_3.head_is_long == (`MOVER.u_queues_3.head_label_last_byte >= 128));
end
