// A frame is read from just the words that it was written to, and each of its cells is freed once, as it is left.
//
// The writer fills a cell from its first word, takes it when it leaves it, and links it to the cell of the next beat.
// The reader starts at the frame's first cell, and follows those links for the frame's beats.
wire [17:0] offered = u_free_list.cell_;
reg is_second = 1'b0, within_frame = 1'b0, took = 1'b0, wrote = 1'b0, began = 1'b0;
reg [17:0] written_cell = 0;
reg [18:0] written_at = 0;
always @(posedge clock) begin
    if (written_valid) {is_second, within_frame} <= {!is_second && !written_last, !written_last};
    if (written_valid) {written_cell, written_at} <= {offered, offered, is_second};
    {took, wrote, began} <= {u_free_list.take, written_valid, written_valid && !within_frame};
    if (reset) {is_second, within_frame} <= 0;
end
always @* if (started) begin
    takes_each_cell_once: assert (u_free_list.take == (written_valid && (is_second || written_last)));
    fills_its_own_cell: assert (u_beats.write == wrote && (!wrote || u_beats.write_address == written_at));
    links_to_the_next: assert (u_links.write == took
        && (!took || (u_links.write_address == written_cell && u_links.write_data == offered)));
    if (began && age[1]) names_the_first: assert (first_cell == written_cell);
    lemma_writer: assert (u_writer.place == is_second && u_writer.inside_ == within_frame);
end

// The frame that is being read: its cell, the word's place, and the beats that are left.
`define READER u_reader
reg [1:0] age = 0;
reg is_reading = 1'b0, reads_second = 1'b0;
reg [10:0] cell_read = 0;
reg [7:0] beats_left = 0;
wire fetches = u_beats.read, ends = fetches && beats_left == 0;
wire [13:0] last_byte = `READER.frames_head_length - 1'b1;
always @(posedge clock) begin
    age <= reset ? 0 : {age, 1'b1};
    if (fetches) {reads_second, beats_left} <= {!reads_second, beats_left - 1'b1};
    if (fetches && reads_second) cell_read <= u_links.read_data;
    if (!is_reading || ends) begin
        {is_reading, reads_second} <= {`READER.frames_valid, 1'b0};
        {cell_read, beats_left} <= {`READER.frames_head_cell[10:0], last_byte[13:6]};
    end
    if (reset) is_reading <= 1'b0;
end
always @* if (started) begin
    // A frame has bytes, and a cell is freed without a read only when that can be done.
    assume (`READER.frames_head_length != 0 && (can_free || !free));

    takes_each_frame_once: assert (`READER.u_frames.pop == (!is_reading || ends));
    if (fetches) reads_its_own_cell: assert (is_reading && u_beats.read_address == {cell_read, reads_second});
    reads_its_link: assert (u_links.read == fetches && (!fetches || u_links.read_address == cell_read));
    frees_each_cell_once: assert (u_free_list.give == (free || (fetches && (reads_second || ends))));
    if (u_free_list.give) frees_that_cell: assert (u_free_list.given == (free ? freed : cell_read));
    if (free) frees_one_at_a_time: assert (!(fetches && (reads_second || ends)));
    ends_inside_a_second_cell: cover (ends && !reads_second && !`READER.cursor_first);

    lemma_reader: assert (`READER.cursor_valid == is_reading && (is_reading || !fetches));
    if (is_reading) lemma_cursor: assert (`READER.cursor_cell == cell_read && `READER.cursor_place == reads_second
        && `READER.cursor_left == beats_left && `READER.cursor_last == (beats_left == 0));
end
