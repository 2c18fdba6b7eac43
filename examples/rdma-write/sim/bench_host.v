// An example_host with its outgoing link and its messages. It stops the run if the sink refuses a packet.
`timescale 1ns / 1fs
`default_nettype none

module bench_host #(
    parameter [1:0] HOST = 2'd1,
    parameter [1:0] TARGET = 2'd3,
    parameter MESSAGES = 0
) (
    input  wire         clock,
    input  wire         reset,
    output integer      posted = 0,
    input  wire [23:0]  post_bytes,  // The length of message number `posted`.
    output wire         done,
    // What the host sends, at the far end of its link, and what it receives.
    output wire         out_tvalid,
    output wire [511:0] out_tdata,
    output wire [63:0]  out_tkeep,
    output wire         out_tlast,
    input  wire         in_tvalid,
    input  wire [511:0] in_tdata,
    input  wire [63:0]  in_tkeep,
    input  wire         in_tlast
);
    wire         tx_tvalid, tx_tready, tx_tlast;
    wire [511:0] tx_tdata;
    wire [63:0]  tx_tkeep;
    wire         post_ready, damaged, out_of_order, wrong_payload, arvalid, arready, rvalid;
    wire [23:0]  completed;
    wire [31:0]  received_bytes, rdata;
    wire [19:0]  araddr;
    reg  [8:0]   pause_req = 9'd0;
    wire [8:0]   pause_enable, pause_ack;

    reg  [63:0] post_address = {6'd0, HOST, 56'd0} + 64'd1000 * HOST;
    wire        post_valid = posted < MESSAGES;

    example_host #(.HOST(HOST), .TARGET(TARGET)) host (
        .clock(clock), .reset(reset),
        .tx_axis_tvalid(tx_tvalid), .tx_axis_tready(tx_tready), .tx_axis_tdata(tx_tdata), .tx_axis_tkeep(tx_tkeep),
        .tx_axis_tlast(tx_tlast), .tx_axis_tuser(),
        .rx_axis_tvalid(in_tvalid), .rx_axis_tdata(in_tdata), .rx_axis_tkeep(in_tkeep), .rx_axis_tlast(in_tlast),
        .rx_axis_tuser(1'b0),
        .stat_rx_pause_req(pause_req), .ctl_rx_pause_enable(pause_enable), .ctl_rx_pause_ack(pause_ack),
        .post_valid(post_valid), .post_ready(post_ready), .post_address(post_address), .post_bytes(post_bytes),
        .completed(completed),
        .received_bytes(received_bytes), .damaged(damaged), .out_of_order(out_of_order), .wrong_payload(wrong_payload),
        .s_axil_arvalid(arvalid), .s_axil_arready(arready), .s_axil_araddr(araddr),
        .s_axil_rvalid(rvalid), .s_axil_rready(1'b1), .s_axil_rdata(rdata), .s_axil_rresp()
    );

    bench_link #(.NAME("from"), .HOST(HOST)) link (
        .clock(clock), .reset(reset),
        .tx_tvalid(tx_tvalid), .tx_tready(tx_tready), .tx_tdata(tx_tdata), .tx_tkeep(tx_tkeep), .tx_tlast(tx_tlast),
        .rx_tvalid(out_tvalid), .rx_tdata(out_tdata), .rx_tkeep(out_tkeep), .rx_tlast(out_tlast)
    );

    bench_axil registers (
        .clock(clock), .awready(1'b0), .wready(1'b0), .bvalid(1'b0),
        .address(araddr), .arvalid(arvalid), .arready(arready), .rvalid(rvalid), .rdata(rdata)
    );

    assign done = completed == MESSAGES;

    reg tx_first = 1'b1;
    always @(posedge clock) if (!reset) begin
        if (damaged !== 1'b0) $fatal(1, "host %0d got a damaged packet", HOST);
        if (out_of_order !== 1'b0) $fatal(1, "host %0d got a packet out of order", HOST);
        if (wrong_payload !== 1'b0) $fatal(1, "host %0d got a wrong payload", HOST);

        if (post_valid && post_ready) begin
            $fdisplay(run.log, "post %0d %0d %0d", HOST, post_address, post_bytes);
            posted <= posted + 1;
            post_address <= post_address + post_bytes;
        end

        // Log what passes the core's ports.
        if (host.wvalid && host.wready) $fdisplay(run.log, "write %0d %0d %0d", HOST, host.awaddr, host.wdata);
        if (host.doorbell_valid && host.doorbell_ready)
            $fdisplay(run.log, "doorbell %0d %0d", HOST, host.doorbell_bytes);
        if (host.grant_valid && host.grant_ready) $fdisplay(run.log, "grant %0d %0d", HOST, host.allowance);
        if (host.report_valid && host.report_ready)
            $fdisplay(run.log, "report %0d %0d %0d", HOST, host.report_kind, host.report_bytes);
        if (host.tx_tvalid && host.tx_tready) begin
            if (tx_first) $fdisplay(run.log, "answer %0d %0d", HOST, host.tx_tuser[13:1]);
            tx_first <= host.tx_tlast;
        end
    end

    // What the CMAC does with a pause frame for a priority, or with a global one if that is 8.
    task pause(input [3:0] which, input integer cycles);
        if (pause_enable[which]) begin
            pause_req[which] <= 1'b1;
            repeat (2) @(posedge clock);
            if (!pause_ack[which]) $fatal(1, "a pause is not acknowledged, so it never ends");
            repeat (cycles) @(posedge clock);
            pause_req[which] <= 1'b0;
            $fdisplay(run.log, "resume %0d %0d", HOST, $time);
        end
    endtask

    task show(input [8*32-1:0] name, input [19:0] address);
        reg [31:0] value;
        begin
            registers.read(address, value);
            $display("host %0d: %0s %0d", HOST, name, value);
        end
    endtask
endmodule

`default_nettype wire
