// Host 2, which is only a framer, mixes READs and WRITEs to host 1. Meanwhile host 1's CMAC is paused twice.
`timescale 1ns / 1fs
`default_nettype none
`include "example.vh"

module reads;
    wire clock, reset;
    bench_run run (.clock(clock), .reset(reset));

    reg          valid = 1'b0;
    reg  [7:0]   opcode = 8'd0;
    reg  [23:0]  psn = 24'd0, bytes = 24'd0;
    wire         ready, tx_tvalid, tx_tready, tx_tlast, tvalid, tlast;
    wire [511:0] tx_tdata, tdata;
    wire [63:0]  tx_tkeep, tkeep;

    example_framer #(.HOST(2)) requester (
        .clock(clock), .reset(reset),
        .packet_valid(valid), .packet_ready(ready), .packet_qp(2'd1), .packet_opcode(opcode), .packet_psn(psn),
        .packet_address(64'd1000 * psn), .packet_bytes(opcode == `READ_REQUEST ? 13'd0 : bytes[12:0]),
        .packet_message_bytes(bytes), .packet_msn(24'd0), .packet_allowance(`MTU),
        .ack_valid(1'b0), .ack_qp(2'd0), .ack_psn(24'd0), .ack_msn(24'd0),
        .control_has_room(1'b1), .data_has_room(1'b1),
        .tx_tvalid(tx_tvalid), .tx_tready(tx_tready), .tx_tdata(tx_tdata), .tx_tkeep(tx_tkeep), .tx_tlast(tx_tlast)
    );

    bench_link #(.NAME("to"), .HOST(1)) link (
        .clock(clock), .reset(reset),
        .tx_tvalid(tx_tvalid), .tx_tready(tx_tready), .tx_tdata(tx_tdata), .tx_tkeep(tx_tkeep), .tx_tlast(tx_tlast),
        .rx_tvalid(tvalid), .rx_tdata(tdata), .rx_tkeep(tkeep), .rx_tlast(tlast)
    );

    bench_host #(.HOST(1), .TARGET(2)) host (
        .clock(clock), .reset(reset), .post_bytes(24'd0),
        .in_tvalid(tvalid), .in_tdata(tdata), .in_tkeep(tkeep), .in_tlast(tlast)
    );

    task request(input [7:0] kind, input [23:0] length);
        begin
            $fdisplay(run.log, "request 2 %0d %0d %0d", kind, 1000 * psn, length);
            {valid, opcode, bytes} <= {1'b1, kind, length};
            @(posedge clock) while (!ready) @(posedge clock);
            valid <= 1'b0;
            psn <= psn + (length == 0 ? 1 : (length + `MTU - 1) / `MTU);
            repeat (10) @(posedge clock);
        end
    endtask

    initial begin
        while (host.host.configured !== 1'b1) @(posedge clock);
        request(`WRITE_ONLY, 10);
        fork
            host.pause(`DATA_PRIORITY, 100);
            begin
                request(`READ_REQUEST, 2501);
                request(`WRITE_ONLY, 64);
                request(`READ_REQUEST, 0);
                request(`READ_REQUEST, 1024);
            end
        join
        repeat (350) @(posedge clock);
        fork
            host.pause(8, 150);
            request(`WRITE_ONLY, 3);
        join
        repeat (100) @(posedge clock);
        run.finish;
    end
endmodule

`default_nettype wire
