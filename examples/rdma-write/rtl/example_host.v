// An RDMA WRITE source, and a sink of WRITEs and READs, around weir_nic, with the CMAC's ports.
`default_nettype none
`include "example.vh"

module example_host #(
    parameter [1:0] HOST = 2'd1,
    parameter [1:0] TARGET = 2'd3  // The host that the source writes to.
) (
    input  wire         clock,
    input  wire         reset,

    // The CMAC.
    output wire         tx_axis_tvalid,
    input  wire         tx_axis_tready,
    output wire [511:0] tx_axis_tdata,
    output wire [63:0]  tx_axis_tkeep,
    output wire         tx_axis_tlast,
    output wire         tx_axis_tuser,
    input  wire         rx_axis_tvalid,
    input  wire [511:0] rx_axis_tdata,
    input  wire [63:0]  rx_axis_tkeep,
    input  wire         rx_axis_tlast,
    input  wire         rx_axis_tuser,
    input  wire [8:0]   stat_rx_pause_req,  // A bit for each priority, and bit 8 for a global pause.
    output wire [8:0]   ctl_rx_pause_enable,
    output wire [8:0]   ctl_rx_pause_ack,

    // Messages to write, and how many of them the target has acknowledged.
    input  wire         post_valid,
    output wire         post_ready,
    input  wire [63:0]  post_address,
    input  wire [23:0]  post_bytes,
    output wire [23:0]  completed,

    // What the sink has taken, and whether it has ever refused a packet.
    output wire [31:0]  received_bytes,
    output wire         damaged,
    output wire         out_of_order,
    output wire         wrong_payload,

    // AXI4-Lite's read channels, for the core's counters.
    input  wire         s_axil_arvalid,
    output wire         s_axil_arready,
    input  wire [19:0]  s_axil_araddr,
    output wire         s_axil_rvalid,
    input  wire         s_axil_rready,
    output wire [31:0]  s_axil_rdata,
    output wire [1:0]   s_axil_rresp
);
    wire         configured, awvalid, awready, wvalid, wready, bvalid;
    wire [19:0]  awaddr;
    wire [31:0]  wdata;
    wire [1:0]   bresp;

    wire         doorbell_valid, doorbell_ready, grant_valid, grant_ready, report_valid, report_ready;
    wire         grant_is_reply;
    reg          reply_has_doorbell;
    wire [1:0]   reply_qp;
    wire [8:0]   unused_advice;
    wire [31:0]  doorbell_bytes, report_bytes;
    wire [12:0]  allowance;
    wire [2:0]   unused_allowance;
    wire [3:0]   report_kind;

    wire         tx_tvalid, tx_tready, tx_tlast, rx_tvalid, rx_tlast, rx_tuser;
    wire [511:0] tx_tdata, rx_tdata;
    wire [63:0]  tx_tkeep, rx_tkeep;
    wire [15:0]  tx_tid;
    wire [13:0]  tx_tuser;
    wire [7:0]   tx_room;
    wire         unused_lanes = ^tx_room;

    // The core never sends a bad frame.
    assign tx_axis_tuser = 1'b0;

    // The CMAC asks for a pause only where that is enabled, and counts its time only once it is acknowledged.
    assign ctl_rx_pause_enable = 9'h1ff;
    assign ctl_rx_pause_ack = stat_rx_pause_req;

    // The commit ports stay open. So does the grant's tid: one QP sends requests, and one reply is rung at a time.
    /* verilator lint_off PINMISSING */
    weir_nic nic (
        .clock(clock), .reset(reset),

        .s_axil_awvalid(awvalid), .s_axil_awready(awready), .s_axil_awaddr(awaddr),
        .s_axil_wvalid(wvalid), .s_axil_wready(wready), .s_axil_wdata(wdata), .s_axil_wstrb(4'hf),
        .s_axil_bvalid(bvalid), .s_axil_bready(1'b1), .s_axil_bresp(bresp),
        .s_axil_arvalid(s_axil_arvalid), .s_axil_arready(s_axil_arready), .s_axil_araddr(s_axil_araddr),
        .s_axil_rvalid(s_axil_rvalid), .s_axil_rready(s_axil_rready), .s_axil_rdata(s_axil_rdata),
        .s_axil_rresp(s_axil_rresp),

        .m_axis_tx_tvalid(tx_axis_tvalid), .m_axis_tx_tready(tx_axis_tready), .m_axis_tx_tdata(tx_axis_tdata),
        .m_axis_tx_tkeep(tx_axis_tkeep), .m_axis_tx_tlast(tx_axis_tlast),
        .s_axis_rx_tvalid(rx_axis_tvalid), .s_axis_rx_tdata(rx_axis_tdata), .s_axis_rx_tkeep(rx_axis_tkeep),
        .s_axis_rx_tlast(rx_axis_tlast), .s_axis_rx_tuser(rx_axis_tuser),
        .pause_req(stat_rx_pause_req[7:0] | {8{stat_rx_pause_req[8]}}),

        .s_axis_tx_tvalid(tx_tvalid), .s_axis_tx_tready(tx_tready), .s_axis_tx_tdata(tx_tdata),
        .s_axis_tx_tkeep(tx_tkeep), .s_axis_tx_tlast(tx_tlast), .s_axis_tx_tid(tx_tid), .s_axis_tx_tuser(tx_tuser),
        .tx_room(tx_room),
        .m_axis_rx_tvalid(rx_tvalid), .m_axis_rx_tdata(rx_tdata), .m_axis_rx_tkeep(rx_tkeep),
        .m_axis_rx_tlast(rx_tlast), .m_axis_rx_tuser(rx_tuser),

        .s_axis_doorbell_tvalid(doorbell_valid), .s_axis_doorbell_tready(doorbell_ready),
        .s_axis_doorbell_tid({14'd0, reply_has_doorbell ? reply_qp : TARGET}), .s_axis_doorbell_tdata(doorbell_bytes),
        .s_axis_doorbell_tuser(reply_has_doorbell),
        .m_axis_grant_tvalid(grant_valid), .m_axis_grant_tready(grant_ready),
        .m_axis_grant_tdata({unused_allowance, allowance}), .m_axis_grant_tuser({unused_advice, grant_is_reply}),
        .s_axis_report_tvalid(report_valid), .s_axis_report_tready(report_ready),
        .s_axis_report_tid({14'd0, TARGET}), .s_axis_report_tdata(report_bytes),
        .s_axis_report_tuser({report_kind, 1'b0})
    );
    /* verilator lint_on PINMISSING */

    example_setup #(.HOST(HOST), .TARGET(TARGET)) setup (
        .clock(clock), .reset(reset), .done(configured),
        .awvalid(awvalid), .awready(awready), .awaddr(awaddr), .wvalid(wvalid), .wready(wready), .wdata(wdata),
        .bvalid(bvalid), .bresp(bresp)
    );

    wire         valid, last, intact;
    wire [511:0] data;
    wire [15:0]  offset, bytes, address;
    wire [47:0]  unused_address;
    wire [1:0]   qp;
    wire [7:0]   opcode, syndrome;
    wire [23:0]  psn, msn;
    wire [31:0]  message_bytes;

    example_parser #(.HOST(HOST)) parser (
        .clock(clock), .reset(reset),
        .rx_tvalid(rx_tvalid), .rx_tdata(rx_tdata), .rx_tkeep(rx_tkeep), .rx_tlast(rx_tlast), .rx_tuser(rx_tuser),
        .valid(valid), .data(data), .offset(offset), .last(last), .intact(intact), .qp(qp), .opcode(opcode), .psn(psn),
        .bytes(bytes), .address({unused_address, address}), .message_bytes(message_bytes),
        .syndrome(syndrome), .msn(msn)
    );

    wire         read_valid, read_ready, ack_valid, ack_ready;
    wire [1:0]   ack_qp;
    wire [3:0]   has_queued_ack;
    wire [23:0]  read_msn, ack_psn, ack_msn;

    example_sink sink (
        .clock(clock), .reset(reset),
        .valid(valid), .data(data), .offset(offset), .last(last), .intact(intact), .qp(qp), .opcode(opcode), .psn(psn),
        .bytes(bytes), .address(address), .message_bytes(message_bytes),
        .read_valid(read_valid), .read_ready(read_ready), .read_msn(read_msn), .has_queued_ack(has_queued_ack),
        .ack_valid(ack_valid), .ack_ready(ack_ready), .ack_qp(ack_qp), .ack_psn(ack_psn), .ack_msn(ack_msn),
        .received_bytes(received_bytes), .damaged(damaged), .out_of_order(out_of_order), .wrong_payload(wrong_payload)
    );

    wire         ungranted_valid, ungranted_ready, reply_rings, packet_ready;
    wire [31:0]  reply_doorbell;
    wire [7:0]   reply_opcode;
    wire [23:0]  reply_psn, reply_msn;
    wire [15:0]  reply_address;
    wire [12:0]  reply_bytes;

    example_replies replies (
        .clock(clock), .reset(reset),
        .read_valid(read_valid), .read_ready(read_ready), .read_qp(qp), .read_psn(psn), .read_msn(read_msn),
        .read_address(address), .read_bytes(message_bytes), .has_queued_ack(has_queued_ack),
        .ack_valid(ack_valid), .ack_ready(ack_ready), .ack_qp(ack_qp), .ack_psn(ack_psn), .ack_msn(ack_msn),
        .ungranted_valid(ungranted_valid), .ungranted_ready(ungranted_ready),
        .doorbell_valid(reply_rings), .doorbell_ready(doorbell_ready && reply_has_doorbell),
        .doorbell_bytes(reply_doorbell),
        .grant_valid(grant_valid && grant_is_reply), .packet_ready(packet_ready), .qp(reply_qp),
        .packet_opcode(reply_opcode), .packet_psn(reply_psn), .packet_msn(reply_msn), .packet_address(reply_address),
        .packet_bytes(reply_bytes)
    );

    wire         source_ready, source_rings, source_answers, packet_valid;
    wire [31:0]  source_doorbell;
    wire [7:0]   packet_opcode;
    wire [23:0]  packet_psn, packet_message_bytes;
    wire [63:0]  packet_address;
    wire [12:0]  packet_bytes;

    // The core would take a doorbell for a QP that is not yet loaded, and drop it.
    assign post_ready = source_ready && configured;
    // Syndromes from 32 up are NAKs.
    wire is_ack = valid && last && intact && opcode == `ACKNOWLEDGE && syndrome < 8'd32 && qp == TARGET;

    example_source source (
        .clock(clock), .reset(reset),
        .post_valid(post_valid && configured), .post_ready(source_ready), .post_address(post_address),
        .post_bytes(post_bytes), .completed(completed),
        .doorbell_valid(source_rings), .doorbell_ready(doorbell_ready && !reply_has_doorbell),
        .doorbell_bytes(source_doorbell),
        .grant_valid(grant_valid && !grant_is_reply), .grant_ready(source_answers), .grant_allowance(allowance),
        .report_valid(report_valid), .report_ready(report_ready),
        .report_kind(report_kind), .report_bytes(report_bytes),
        .packet_valid(packet_valid), .packet_ready(packet_ready), .packet_opcode(packet_opcode),
        .packet_psn(packet_psn), .packet_address(packet_address), .packet_bytes(packet_bytes),
        .packet_message_bytes(packet_message_bytes),
        .ack_valid(is_ack), .ack_psn(psn), .ack_msn(msn)
    );

    // The source and the replies take turns at the doorbell, and a grant says whose it is.
    always @(posedge clock) begin
        if (!doorbell_valid || doorbell_ready) reply_has_doorbell <= reply_rings && !reply_has_doorbell;
        if (reset) reply_has_doorbell <= 1'b0;
    end
    assign doorbell_valid = reply_has_doorbell || source_rings;
    assign doorbell_bytes = reply_has_doorbell ? reply_doorbell : source_doorbell;
    wire is_reply = grant_valid && grant_is_reply;
    assign grant_ready = is_reply ? packet_ready : source_answers;

    example_framer #(.HOST(HOST)) framer (
        .clock(clock), .reset(reset),
        .packet_valid(is_reply || packet_valid), .packet_ready(packet_ready), .packet_qp(is_reply ? reply_qp : TARGET),
        .packet_opcode(is_reply ? reply_opcode : packet_opcode), .packet_psn(is_reply ? reply_psn : packet_psn),
        .packet_address(is_reply ? {48'd0, reply_address} : packet_address),
        .packet_bytes(is_reply ? reply_bytes : packet_bytes),
        .packet_message_bytes(packet_message_bytes), .packet_msn(reply_msn), .packet_allowance(allowance),
        .ack_valid(ungranted_valid), .ack_ready(ungranted_ready), .ack_qp(ack_qp), .ack_psn(ack_psn), .ack_msn(ack_msn),
        .control_has_room(tx_room[`CONTROL_PRIORITY]), .data_has_room(tx_room[`DATA_PRIORITY]),
        .tx_tvalid(tx_tvalid), .tx_tready(tx_tready), .tx_tdata(tx_tdata), .tx_tkeep(tx_tkeep),
        .tx_tlast(tx_tlast), .tx_tid(tx_tid), .tx_tuser(tx_tuser)
    );
endmodule

`default_nettype wire
