// The requester of one QP: rings for each message, answers each grant, and reports what became of the bytes.
`default_nettype none
`include "example.vh"

module example_source (
    input  wire        clock,
    input  wire        reset,

    input  wire        post_valid,
    output wire        post_ready,
    input  wire [63:0] post_address,
    input  wire [23:0] post_bytes,
    output reg  [23:0] completed,

    output wire        doorbell_valid,
    input  wire        doorbell_ready,
    output wire [31:0] doorbell_bytes,

    input  wire        grant_valid,
    output wire        grant_ready,
    input  wire [12:0] grant_allowance,

    output reg         report_valid,
    input  wire        report_ready,
    output reg  [3:0]  report_kind,
    output reg  [31:0] report_bytes,

    output wire        packet_valid,
    input  wire        packet_ready,
    output wire [7:0]  packet_opcode,
    output reg  [23:0] packet_psn,
    output wire [63:0] packet_address,
    output wire [12:0] packet_bytes,
    output wire [23:0] packet_message_bytes,

    input  wire        ack_valid,
    input  wire [23:0] ack_psn,
    input  wire [23:0] ack_msn
);
    localparam [3:0] ACKED = 4'd0, UNUSED = 4'd4, VOID = 4'd6;

    // Ring: a message joins a queue of four as its doorbell is taken. To the core, an empty one has a byte.
    reg [63:0] addresses [0:3];
    reg [23:0] lengths [0:3];
    reg [2:0]  head, tail;

    wire has_room = tail - head != 3'd4;
    assign doorbell_valid = post_valid && has_room;
    assign doorbell_bytes = post_bytes == 24'd0 ? 32'd1 : {8'd0, post_bytes};
    assign post_ready = doorbell_ready && has_room;

    always @(posedge clock) begin
        if (post_valid && post_ready) begin
            addresses[tail[1:0]] <= post_address;
            lengths[tail[1:0]] <= post_bytes;
            tail <= tail + 3'd1;
        end
        if (reset) tail <= 3'd0;
    end

    // The next packet, of the oldest message.
    reg  [23:0] offset;
    wire [23:0] left = packet_message_bytes - offset;
    wire        is_first = offset == 24'd0;
    wire        is_last = left <= {11'd0, `MTU};
    wire [31:0] cost = left == 24'd0 ? 32'd1 : {19'd0, packet_bytes};

    assign packet_opcode = is_first ? (is_last ? `WRITE_ONLY : `WRITE_FIRST) : (is_last ? `WRITE_LAST : `WRITE_MIDDLE);
    assign packet_address = addresses[head[1:0]] + {40'd0, offset};
    assign packet_bytes = is_last ? left[12:0] : `MTU;
    assign packet_message_bytes = lengths[head[1:0]];

    // An ACK names a packet and the core counts bytes, so each of up to 64 packets in flight keeps the total so far.
    reg [31:0] totals [0:63];
    reg [31:0] sent, acked, reported;
    reg [23:0] oldest_psn;
    wire [23:0] packets_in_flight = packet_psn - oldest_psn;

    always @(posedge clock) begin
        if (ack_valid && ack_psn - oldest_psn < packets_in_flight)
            {acked, oldest_psn, completed} <= {totals[ack_psn[5:0]], ack_psn + 24'd1, ack_msn};
        if (reset) {acked, oldest_psn, completed} <= 0;
    end

    // Answer: with the next packet if it may go, and with a void if not. A grant that waited for an ACK would hold up
    // those of this host's own replies.
    wire [31:0] allowance = {19'd0, grant_allowance};
    wire can_report = !report_valid || report_ready;
    wire sending = packet_valid && packet_ready;
    wire has_total = packets_in_flight < 24'd64;
    wire voiding = grant_valid && !packet_valid && can_report;
    assign packet_valid = grant_valid && allowance >= cost && has_total;
    assign grant_ready = sending || voiding;

    always @(posedge clock) begin
        if (sending) begin
            totals[packet_psn[5:0]] <= sent + cost;
            sent <= sent + cost;
            packet_psn <= packet_psn + 24'd1;
            offset <= is_last ? 24'd0 : offset + {11'd0, `MTU};
            if (is_last) head <= head + 3'd1;
        end
        if (reset) {sent, packet_psn, offset, head} <= 0;
    end

    // Report. Spare bytes were granted and not sent. They go back together once they cover the next packet, so a grant
    // that does is sure to follow.
    reg [31:0] spare;
    wire returning = head != tail && spare >= cost && has_total && can_report && !voiding;

    always @(posedge clock) begin
        spare <= (returning ? 32'd0 : spare) + (sending ? allowance - cost : voiding ? allowance : 32'd0);
        if (voiding) {report_valid, report_kind, report_bytes} <= {1'b1, VOID, allowance};
        else if (returning) {report_valid, report_kind, report_bytes} <= {1'b1, UNUSED, spare};
        else if (can_report) begin
            {report_valid, report_kind, report_bytes} <= {acked != reported, ACKED, acked - reported};
            reported <= acked;
        end
        if (reset) {spare, reported, report_valid} <= 0;
    end
endmodule

`default_nettype wire
