// Each list gives back the frames that it was given, once each: a push fills the list's empty node and links a free one,
// and a pop gives the head's frame, as written before it was read, frees that node and goes on to its link.
wire [3:0] watched;
any_constant #(4) any_list (clock, watched);
function is_watched(input [2:0] class_, input [4:0] port, input [3:0] watched);
    is_watched = {class_[1:0], port[1:0]} == watched;
endfunction

// A memory gives back the list's last pointer.
reg [17:0] head = 0, tail = 0, last = 0;
always @(posedge clock) begin
    if (u_heads.write && u_heads.write_address[3:0] == watched) head <= u_heads.write_data;
    if (u_tails.write && u_tails.write_address[3:0] == watched) tail <= u_tails.write_data;
    if (u_ends.write && u_ends.write_address[3:0] == watched) last <= u_ends.write_data;
end
always @* begin
    if (u_heads.read_address[3:0] == watched) assume (u_heads.read_data == head);
    if (u_tails.read_address[3:0] == watched) assume (u_tails.read_data == tail);
    if (u_ends.read_address[3:0] == watched) assume (u_ends.read_data == last);
    // The poller names only lists that exist, and so do frames, of which none comes until the lists are cleared.
    assume (pushed_port < 4 && pushed_class < 3 && poller_candidate_port < 4 && poller_candidate_class < 3);
    assume (u_free_nodes.cell_ < 2048 && (!clear_active || !(pushed_valid || poller_candidate_valid)));
    assume (clear_active == (reset || (was_clearing && !is_cleared)));
end
reg was_clearing = 1'b0, is_cleared = 1'b0;
always @(posedge clock) {was_clearing, is_cleared} <= {clear_active, !reset && (is_cleared || clear_address[3:0] == watched)};

wire pushes = pushed_valid && is_watched(pushed_class, pushed_port, watched);
wire pops_it = popped_valid && is_watched(popped_class, popped_port, watched);
wire was_read;
wire [17:0] read_at, tail_then, read_after, read_cell;
delay #(37, 2) reading_it (clock, 1'b0, {u_nodes.read, u_nodes.read_address, tail}, {was_read, read_at, tail_then});
delay #(36, 1) fetching_it (clock, 1'b0, {nodes_read_data_after, nodes_read_data_frame_cell}, {read_after, read_cell});

always @* if (started && !clear_active) begin
    takes_a_node: assert (u_nodes.write == pushed_valid && u_free_nodes.take == pushed_valid && u_tails.write == pushed_valid);
    if (pushes) fills_the_tail: assert (u_nodes.write_address == tail && u_tails.write_address[3:0] == watched
        && u_tails.write_data == u_free_nodes.cell_ && u_nodes.write_data[$bits(u_nodes.write_data)-1-:18] == u_free_nodes.cell_);

    frees_a_node: assert (u_free_nodes.give == popped_valid && u_heads.write == popped_valid);
    if (pops_it) pops_the_head: assert (was_read && read_at == head && u_free_nodes.given == head && first_cell == read_cell[10:0]
        && u_heads.write_address[3:0] == watched && u_heads.write_data == read_after[10:0]);
    if (pops_it) pops_only_a_frame: assert (read_at != tail_then);
    pops_twice_in_a_row: cover (pops_it && popped_before[1]);

    lemma_narrow: assert (head < 2048 && tail < 2048 && last < 2048);
    lemma_last: assert (extended_list_valid && is_watched(extended_list_class, extended_list_port, watched) ? extended_node == tail : last == tail);
end
always @* if (started) begin
    lemma_exists: assert ((!reading_list_valid || (reading_list_port < 4 && reading_list_class < 3))
        && (!judged_list_valid || (judged_list_port < 4 && judged_list_class < 3))
        && (!extended_list_valid || (extended_list_port < 4 && extended_list_class < 3)));
    if (was_clearing) lemma_quiet: assert (!reading_list_valid && !judged_list_valid && !extended_list_valid);
    else lemma_cleared: assert (is_cleared);
    if (is_cleared && was_clearing) lemma_empty: assert (head == watched && tail == watched && last == watched);
    lemma_apart: assert (!(reading_list_valid && judged_list_valid && reading_list_port == judged_list_port && reading_list_class == judged_list_class));
end
reg [1:0] popped_before = 0;
always @(posedge clock) popped_before <= {popped_before, pops_it};
