// The responder of all QPs: checks each request's ICRC, order and payload, and has the good ones answered.
`default_nettype none
`include "example.vh"

module example_sink (
    input  wire         clock,
    input  wire         reset,

    // From example_parser.
    input  wire         valid,
    input  wire [511:0] data,
    input  wire [15:0]  offset,
    input  wire         last,
    input  wire         intact,
    input  wire [1:0]   qp,
    input  wire [7:0]   opcode,
    input  wire [23:0]  psn,
    input  wire [15:0]  bytes,
    input  wire [15:0]  address,
    input  wire [31:0]  message_bytes,

    // To example_replies. A READ's other fields are the parser's.
    output wire         read_valid,
    input  wire         read_ready,
    output wire [23:0]  read_msn,
    output wire         ack_valid,
    input  wire         ack_ready,
    output reg  [1:0]   ack_qp,
    output wire [23:0]  ack_psn,
    output wire [23:0]  ack_msn,
    input  wire [3:0]   has_queued_ack,

    output reg  [31:0]  received_bytes,
    output reg          damaged,
    output reg          out_of_order,
    output reg          wrong_payload
);
    // For each QP. A reset clears the first three, so they are registers and not RAM.
    (* mem2reg *) reg [23:0] next_psns [0:3];
    (* mem2reg *) reg [31:0] bytes_due [0:3];
    (* mem2reg *) reg [23:0] msns [0:3];
    reg [15:0] next_addresses [0:3];
    reg [3:0]  owes_ack;

    wire begins = opcode == `WRITE_FIRST || opcode == `WRITE_ONLY;
    wire ends = opcode == `WRITE_LAST || opcode == `WRITE_ONLY;
    wire is_write = valid && (begins || ends || opcode == `WRITE_MIDDLE);

    wire [15:0] start = begins ? address : next_addresses[qp];
    wire [31:0] due = begins ? message_bytes : bytes_due[qp];
    wire has_right_size = due > {19'd0, `MTU} ? !ends && bytes == {3'd0, `MTU} : ends && {16'd0, bytes} == due;
    wire in_order = psn == next_psns[qp] && begins == (bytes_due[qp] == 32'd0) && has_right_size;

    // Where this beat's byte 0 lies in the payload. Within the headers it wraps to far beyond the end.
    wire [15:0]  position = offset - `HEADER_BYTES(opcode);
    wire [511:0] expected;
    example_pattern memory (.address(start + position), .data(expected));

    reg differed, differs;
    integer i;
    always @* begin
        differs = offset != 16'd0 && differed;
        for (i = 0; i < 64; i = i + 1)
            differs = differs || position + i[15:0] < bytes && data[8*i +: 8] != expected[8*i +: 8];
    end

    wire is_read = valid && last && opcode == `READ_REQUEST;
    wire [31:0] responses = message_bytes == 32'd0 ? 32'd1 : (message_bytes + {19'd0, `MTU} - 32'd1) / {19'd0, `MTU};
    wire unused_responses = ^responses[31:24];
    assign read_valid = is_read && intact && psn == next_psns[qp] && bytes_due[qp] == 32'd0;
    assign read_msn = msns[qp] + 24'd1;

    // QPs take turns. An ACK that has to wait covers the packets that come meanwhile.
    assign ack_valid = owes_ack[ack_qp] && !has_queued_ack[ack_qp];
    assign ack_psn = next_psns[ack_qp] - 24'd1;
    assign ack_msn = msns[ack_qp];

    integer q;
    always @(posedge clock) begin
        if (ack_valid && ack_ready) owes_ack[ack_qp] <= 1'b0;
        if (ack_ready || !ack_valid) ack_qp <= ack_qp + 2'd1;
        if (read_valid && read_ready) begin
            next_psns[qp] <= psn + responses[23:0];
            msns[qp] <= read_msn;
            // Its responses acknowledge all that came before.
            owes_ack[qp] <= 1'b0;
        end else if (is_read) begin
            if (!intact) damaged <= 1'b1;
            else out_of_order <= 1'b1;
        end
        if (is_write) differed <= differs;
        if (is_write && last) begin
            if (!intact) damaged <= 1'b1;
            else if (!in_order) out_of_order <= 1'b1;
            else if (differs) wrong_payload <= 1'b1;
            else begin
                next_psns[qp] <= psn + 24'd1;
                next_addresses[qp] <= start + bytes;
                bytes_due[qp] <= due - {16'd0, bytes};
                if (ends) msns[qp] <= msns[qp] + 24'd1;
                owes_ack[qp] <= 1'b1;
                received_bytes <= received_bytes + {16'd0, bytes};
            end
        end
        if (reset) begin
            for (q = 0; q < 4; q = q + 1) begin
                next_psns[q] <= 24'd0;
                bytes_due[q] <= 32'd0;
                msns[q] <= 24'd0;
            end
            owes_ack <= 4'd0;
            {ack_qp, received_bytes, damaged, out_of_order, wrong_payload} <= 0;
        end
    end
endmodule

`default_nettype wire
