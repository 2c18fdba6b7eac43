// Sends the sink's ACKs and READ responses, each QP's in PSN order.
//
// An ACK without a grant has the control priority, and would overtake responses in the core and in any switch. So from
// a QP's first READ on, its ACKs queue among its responses, and each is rung and granted as a response of one byte.
`default_nettype none
`include "example.vh"

module example_replies (
    input  wire        clock,
    input  wire        reset,

    // From example_sink. A QP may have three READs unanswered.
    input  wire        read_valid,
    output wire        read_ready,
    input  wire [1:0]  read_qp,
    input  wire [23:0] read_psn,
    input  wire [23:0] read_msn,
    input  wire [15:0] read_address,
    input  wire [31:0] read_bytes,
    input  wire        ack_valid,
    output wire        ack_ready,
    input  wire [1:0]  ack_qp,
    input  wire [23:0] ack_psn,
    input  wire [23:0] ack_msn,
    output reg  [3:0]  has_queued_ack,  // A bit for each QP, whose next ACK the sink then keeps back.

    // That ACK, if it needs no grant.
    output wire        ungranted_valid,
    input  wire        ungranted_ready,

    output wire        doorbell_valid,
    input  wire        doorbell_ready,
    output wire [31:0] doorbell_bytes,

    // Each grant is answered by a packet, in the cycle in which the framer is `packet_ready`.
    input  wire        grant_valid,
    input  wire        packet_ready,
    output wire [1:0]  qp,  // Of the doorbell, the grant and the packet.
    output wire [7:0]  packet_opcode,
    output wire [23:0] packet_psn,
    output wire [23:0] packet_msn,
    output wire [15:0] packet_address,
    output wire [12:0] packet_bytes
);
    reg [98:0] queue [0:15];
    reg [4:0]  head, tail;
    reg [3:0]  has_read;  // A bit for each QP.

    wire has_room = tail - head != 5'd16;
    wire takes_ack = has_room && !read_valid;
    assign read_ready = has_room;
    assign ungranted_valid = ack_valid && !has_read[ack_qp];
    assign ack_ready = has_read[ack_qp] ? takes_ack : ungranted_ready;

    wire        is_ack;
    wire [23:0] psn;
    wire [15:0] address;
    wire [31:0] bytes;
    assign {is_ack, qp, psn, packet_msn, address, bytes} = queue[head[3:0]];

    // One reply is rung at a time, so that each grant is exactly its next packet.
    reg         is_rung;
    reg  [21:0] packets;
    wire [31:0] offset = {10'd0, packets} * `MTU;
    wire [31:0] left = bytes - offset;
    wire        is_first = packets == 22'd0;
    wire        is_last = left <= {19'd0, `MTU};

    assign doorbell_valid = head != tail && !is_rung;
    assign doorbell_bytes = bytes == 32'd0 ? 32'd1 : bytes;
    assign packet_opcode = is_ack ? `ACKNOWLEDGE
        : is_first ? (is_last ? `RESPONSE_ONLY : `RESPONSE_FIRST) : (is_last ? `RESPONSE_LAST : `RESPONSE_MIDDLE);
    assign packet_psn = psn + {2'd0, packets};
    assign packet_address = address + offset[15:0];
    assign packet_bytes = is_last ? left[12:0] : `MTU;

    always @(posedge clock) begin
        if (doorbell_valid && doorbell_ready) is_rung <= 1'b1;
        if (grant_valid && packet_ready) begin
            packets <= packets + 22'd1;
            if (is_last) {head, packets, is_rung} <= {head + 5'd1, 22'd0, 1'b0};
            if (is_ack) has_queued_ack[qp] <= 1'b0;
        end
        if (read_valid && read_ready) begin
            queue[tail[3:0]] <= {1'b0, read_qp, read_psn, read_msn, read_address, read_bytes};
            has_read[read_qp] <= 1'b1;
            tail <= tail + 5'd1;
        end else if (ack_valid && has_read[ack_qp] && takes_ack) begin
            queue[tail[3:0]] <= {1'b1, ack_qp, ack_psn, ack_msn, 48'd0};
            has_queued_ack[ack_qp] <= 1'b1;
            tail <= tail + 5'd1;
        end
        if (reset) begin
            {head, tail, is_rung, packets} <= 0;
            has_read <= 4'd0;
            has_queued_ack <= 4'd0;
        end
    end
endmodule

`default_nettype wire
