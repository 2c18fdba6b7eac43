// Turns granted packets, and ACKs that need no grant, into frames for weir_nic. Those ACKs go first.
`default_nettype none
`include "example.vh"

module example_framer #(
    parameter [1:0] HOST = 2'd1
) (
    input  wire         clock,
    input  wire         reset,

    input  wire         packet_valid,
    output wire         packet_ready,
    input  wire [1:0]   packet_qp,
    input  wire [7:0]   packet_opcode,
    input  wire [23:0]  packet_psn,
    input  wire [63:0]  packet_address,
    input  wire [12:0]  packet_bytes,
    input  wire [23:0]  packet_message_bytes,
    input  wire [23:0]  packet_msn,
    input  wire [12:0]  packet_allowance,

    input  wire         ack_valid,
    output wire         ack_ready,
    input  wire [1:0]   ack_qp,
    input  wire [23:0]  ack_psn,
    input  wire [23:0]  ack_msn,

    input  wire         control_has_room,
    input  wire         data_has_room,
    output reg          tx_tvalid,
    input  wire         tx_tready,
    output wire [511:0] tx_tdata,
    output wire [63:0]  tx_tkeep,
    output wire         tx_tlast,
    output wire [15:0]  tx_tid,
    output wire [13:0]  tx_tuser
);
    localparam [31:0] R_KEY = 32'h1234;
    localparam [7:0] ACK_WITHOUT_CREDITS = 8'h1f;
    localparam [1:0] NOT_ECT = 2'd0, ECT_0 = 2'd2;

    function [15:0] checksum(input [159:0] words);
        integer i;
        reg [19:0] sum;
        begin
            sum = 20'd0;
            for (i = 0; i < 10; i = i + 1) sum = sum + {4'd0, words[16*i +: 16]};
            for (i = 0; i < 2; i = i + 1) sum = {4'd0, sum[15:0]} + {16'd0, sum[19:16]};
            checksum = ~sum[15:0];
        end
    endfunction

    function [559:0] first_byte_lowest(input [559:0] fields);
        integer i;
        for (i = 0; i < 70; i = i + 1) first_byte_lowest[8*i +: 8] = fields[559 - 8*i -: 8];
    endfunction

    // The frame that is being sent.
    reg [1:0]   qp;
    reg [7:0]   opcode;
    reg [23:0]  psn;
    reg [127:0] extension;
    reg [15:0]  address;
    reg [12:0]  bytes;
    reg [12:0]  allowance;
    reg [15:0]  offset;

    // A frame starts only if its lane has room, so that paused data never holds up an ACK.
    wire free = !tx_tvalid || tx_tready && tx_tlast;
    assign ack_ready = free && control_has_room;
    assign packet_ready = free && data_has_room && !ack_valid;

    always @(posedge clock) begin
        if (tx_tready) offset <= offset + 16'd64;
        if (free) {tx_tvalid, offset} <= 0;
        if (ack_valid && ack_ready) begin
            {tx_tvalid, qp, opcode, psn} <= {1'b1, ack_qp, `ACKNOWLEDGE, ack_psn};
            extension <= {ACK_WITHOUT_CREDITS, ack_msn, 96'd0};
            {address, bytes, allowance} <= 0;
        end
        if (packet_valid && packet_ready) begin
            {tx_tvalid, qp, opcode, psn} <= {1'b1, packet_qp, packet_opcode, packet_psn};
            if (`HAS_AETH(packet_opcode)) extension <= {ACK_WITHOUT_CREDITS, packet_msn, 96'd0};
            else extension <= {packet_address, R_KEY, 8'd0, packet_message_bytes};
            {address, bytes, allowance} <= {packet_address[15:0], packet_bytes, packet_allowance};
        end
        if (reset) tx_tvalid <= 1'b0;
    end

    wire [1:0]  pad = -bytes[1:0];
    wire [15:0] payload_start = `HEADER_BYTES(opcode);
    wire [15:0] payload_end = payload_start + {3'd0, bytes};
    wire [15:0] icrc_start = payload_end + {14'd0, pad};
    wire [15:0] length = icrc_start + 16'd4;

    wire [2:0]   lane = allowance != 13'd0 ? `DATA_PRIORITY : `CONTROL_PRIORITY;
    wire [7:0]   tos = {lane, 3'd0, opcode == `ACKNOWLEDGE ? NOT_ECT : ECT_0};
    wire [111:0] ethernet = {`MAC_HIGH, `MAC_LOW(qp), `MAC_HIGH, `MAC_LOW(HOST), `IPV4};
    wire [159:0] ip = {8'h45, tos, length - 16'd14, 16'd0, 16'h4000, 8'd64, `UDP, 16'd0, `IP(HOST), `IP(qp)};
    wire [63:0]  udp = {14'h3000, qp, `ROCE_PORT, length - 16'd34, 16'd0};
    // Every request asks for an ACK.
    wire [95:0]  bth = {opcode, 2'b01, pad, 4'd0, 16'hffff, 8'd0, `QPN(HOST), `IS_REQUEST(opcode), 7'd0, psn};
    wire [559:0] header = first_byte_lowest({ethernet, ip[159:80], checksum(ip), ip[63:0], udp, bth, extension});

    // How many of this beat's bytes come before a place in the frame, and a mask of them.
    function [6:0] bytes_before(input [15:0] place, input [15:0] beat);
        bytes_before = place < beat ? 7'd0 : place - beat > 16'd64 ? 7'd64 : place[6:0] - beat[6:0];
    endfunction
    wire [511:0] in_header = ~({512{1'b1}} << {bytes_before(payload_start, offset), 3'd0});
    wire [511:0] before_pad = ~({512{1'b1}} << {bytes_before(payload_end, offset), 3'd0});

    wire [511:0] payload;
    example_pattern memory (.address(address + offset - payload_start), .data(payload));

    wire         first = offset == 16'd0;
    wire [511:0] header_beat = first ? header[511:0] : {464'd0, header[559:512]};
    wire [511:0] body = header_beat & in_header | payload & ~in_header & before_pad;
    wire [6:0]   body_bytes = bytes_before(icrc_start, offset);

    wire [31:0] icrc;
    example_icrc crc (.clock(clock), .advance(tx_tready), .first(first), .data(body), .bytes(body_bytes), .icrc(icrc));

    // A frame's length is 2 more than a multiple of 4, so a beat can end in the middle of the ICRC.
    assign tx_tdata = icrc_start < offset ? {496'd0, icrc[31:16]} : body | {480'd0, icrc} << {body_bytes, 3'd0};
    assign tx_tkeep = ~({64{1'b1}} << bytes_before(length, offset));
    assign tx_tlast = length <= offset + 16'd64;
    assign tx_tid = {14'd0, qp};
    assign tx_tuser = {allowance, 1'b0};
endmodule

`default_nettype wire
