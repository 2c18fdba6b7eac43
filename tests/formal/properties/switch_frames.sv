// A frame that the switch sends has no gap, and only its last beat is partial. The queue of beats never overflows.
`define BEATS u_transmitter.u_beats
`define MEMORY u_transmitter.u_beats.u_entries

// The queue's memory gives the word that was written last when that is read, and otherwise any that was written.
reg [7:0] newest_at = 0;
reg newest_is_last = 1'b0;
always @(posedge clock) if (`BEATS.push) {newest_at, newest_is_last} <= {`MEMORY.write_address, `BEATS.entry_last};
always @* begin
    if (`BEATS.push) lemma_written: assert (`BEATS.entry_last || &`BEATS.entry_keep);
    if (`BEATS.level != 0) begin
        assume (`BEATS.entries_read_data_last || &`BEATS.entries_read_data_keep);
        if (`MEMORY.read_address == newest_at) assume (`BEATS.entries_read_data_last == newest_is_last);
    end
end

no_overflow #(7, 16) beats (reset, `BEATS.push, `BEATS.level);
wire within_frame;
framing frames (clock, reset, tx_tvalid, tx_tready, tx_tlast, within_frame);
always @* begin
    if (within_frame) has_no_gap: assert (tx_tvalid);
    if (tx_tvalid && !tx_tlast) keeps_every_byte: assert (&tx_tkeep);
    ends_a_long_frame: cover (within_frame && tx_tlast);

    lemma_under_way: assert (u_transmitter.under_way <= 8 && u_transmitter.under_way == `BEATS.level + tx_tvalid
        + u_transmitter.reading_valid + u_transmitter.fetched_valid + u_transmitter.has_beat);
    lemma_level: assert (`BEATS.level <= 8 && `MEMORY.write_address == `MEMORY.read_address + `BEATS.level[7:0]);
    if (`BEATS.level != 0) lemma_newest: assert (`MEMORY.write_address == newest_at + 8'd1);
    else if (tx_tvalid) lemma_head: assert (tx_tlast == newest_is_last);
end
