// Made by `weir export`. For weir_nic (1024 QPs).
// Replays recorded inputs into weir_nic, and compares every output in every cycle but the first, which is the reset.
// It prints PASS, or FAIL and the first difference.
//
// The vectors are weir_nic.vectors in the working folder, or the file that +vectors=PATH names. After a title, each
// line has a cycle, a number of changes, and for each change an index into `recorded` and its value in hexadecimal.
`default_nettype none
/* verilator lint_off WIDTH */

module weir_nic_tb;

    localparam CYCLES = 3124;
    localparam PORTS = 110;
    localparam WIDTH = 512;

    reg clock, load;
    reg [WIDTH-1:0] recorded [0:PORTS-1];

    reg [0:0] reset;
    reg [19:0] s_axil_awaddr;
    reg [0:0] s_axil_awvalid;
    wire [0:0] s_axil_awready;
    reg [31:0] s_axil_wdata;
    reg [3:0] s_axil_wstrb;
    reg [0:0] s_axil_wvalid;
    wire [0:0] s_axil_wready;
    wire [1:0] s_axil_bresp;
    wire [0:0] s_axil_bvalid;
    reg [0:0] s_axil_bready;
    reg [19:0] s_axil_araddr;
    reg [0:0] s_axil_arvalid;
    wire [0:0] s_axil_arready;
    wire [31:0] s_axil_rdata;
    wire [1:0] s_axil_rresp;
    wire [0:0] s_axil_rvalid;
    reg [0:0] s_axil_rready;
    reg [0:0] s_axis_rx_tvalid;
    reg [511:0] s_axis_rx_tdata;
    reg [63:0] s_axis_rx_tkeep;
    reg [0:0] s_axis_rx_tlast;
    reg [0:0] s_axis_rx_tuser;
    wire [0:0] m_axis_rx_tvalid;
    wire [511:0] m_axis_rx_tdata;
    wire [63:0] m_axis_rx_tkeep;
    wire [0:0] m_axis_rx_tlast;
    wire [0:0] m_axis_rx_tuser;
    reg [0:0] s_axis_tx_tvalid;
    wire [0:0] s_axis_tx_tready;
    reg [511:0] s_axis_tx_tdata;
    reg [63:0] s_axis_tx_tkeep;
    reg [0:0] s_axis_tx_tlast;
    reg [15:0] s_axis_tx_tid;
    reg [13:0] s_axis_tx_tuser;
    wire [0:0] m_axis_tx_tvalid;
    reg [0:0] m_axis_tx_tready;
    wire [511:0] m_axis_tx_tdata;
    wire [63:0] m_axis_tx_tkeep;
    wire [0:0] m_axis_tx_tlast;
    reg [0:0] s_axis_doorbell_tvalid;
    wire [0:0] s_axis_doorbell_tready;
    reg [15:0] s_axis_doorbell_tid;
    reg [31:0] s_axis_doorbell_tdata;
    reg [0:0] s_axis_doorbell_tuser;
    reg [0:0] s_axis_report_tvalid;
    wire [0:0] s_axis_report_tready;
    reg [15:0] s_axis_report_tid;
    reg [31:0] s_axis_report_tdata;
    reg [4:0] s_axis_report_tuser;
    wire [0:0] m_axis_grant_tvalid;
    reg [0:0] m_axis_grant_tready;
    wire [15:0] m_axis_grant_tid;
    wire [15:0] m_axis_grant_tdata;
    wire [9:0] m_axis_grant_tuser;
    reg [7:0] pause_req;
    wire [7:0] tx_room;
    wire [3:0] commit_frame_fate;
    wire [23:0] commit_frame_qp;
    wire [7:0] commit_frame_opcode;
    wire [23:0] commit_frame_psn;
    wire [7:0] commit_frame_syndrome;
    wire [0:0] commit_notification_valid;
    wire [15:0] commit_notification_qp;
    wire [1:0] commit_notification_event;
    wire [0:0] commit_notification_room;
    wire [0:0] commit_notification_withheld;
    wire [0:0] commit_notification_sent;
    wire [0:0] commit_notification_for_gap;
    wire [0:0] commit_law_valid;
    wire [15:0] commit_law_qp;
    wire [2:0] commit_law_event;
    wire [0:0] commit_law_superseded;
    wire [0:0] commit_law_dcqcn;
    wire [0:0] commit_law_cut;
    wire [0:0] commit_law_slow_restart;
    wire [0:0] commit_law_update;
    wire [23:0] commit_law_rate;
    wire [23:0] commit_law_target_rate;
    wire [15:0] commit_law_alpha;
    wire [1:0] commit_directory;
    wire [1:0] commit_numbers;
    wire [0:0] commit_event_valid;
    wire [15:0] commit_event_qp;
    wire [3:0] commit_event_event;
    wire [0:0] commit_event_is_heard;
    wire [0:0] commit_limits_valid;
    wire [15:0] commit_limits_qp;
    wire [0:0] commit_limits_loads;
    wire [0:0] commit_limits_update;
    wire [0:0] commit_limits_restarts_dcqcn;
    wire [0:0] commit_limits_excused;
    wire [23:0] commit_limits_rate;
    wire [23:0] commit_limits_window;
    wire [1:0] commit_congestion;
    wire [0:0] commit_senders_valid;
    wire [15:0] commit_senders_qp;
    wire [1:0] commit_senders_event;
    wire [0:0] commit_senders_is_member;
    wire [0:0] commit_senders_room;
    wire [0:0] commit_senders_sent;
    wire [14:0] commit_senders_hosts;
    wire [14:0] commit_senders_qps;
    wire [0:0] commit_pacer_valid;
    wire [15:0] commit_pacer_qp;
    wire [4:0] commit_pacer_event;
    wire [0:0] commit_pacer_granted;
    wire [0:0] commit_pacer_may_send;
    wire [0:0] commit_pacer_paced;
    wire [35:0] commit_pacer_due;

    weir_nic u_core (
        .clock(clock),
        .reset(reset),
        .s_axil_awaddr(s_axil_awaddr),
        .s_axil_awvalid(s_axil_awvalid),
        .s_axil_awready(s_axil_awready),
        .s_axil_wdata(s_axil_wdata),
        .s_axil_wstrb(s_axil_wstrb),
        .s_axil_wvalid(s_axil_wvalid),
        .s_axil_wready(s_axil_wready),
        .s_axil_bresp(s_axil_bresp),
        .s_axil_bvalid(s_axil_bvalid),
        .s_axil_bready(s_axil_bready),
        .s_axil_araddr(s_axil_araddr),
        .s_axil_arvalid(s_axil_arvalid),
        .s_axil_arready(s_axil_arready),
        .s_axil_rdata(s_axil_rdata),
        .s_axil_rresp(s_axil_rresp),
        .s_axil_rvalid(s_axil_rvalid),
        .s_axil_rready(s_axil_rready),
        .s_axis_rx_tvalid(s_axis_rx_tvalid),
        .s_axis_rx_tdata(s_axis_rx_tdata),
        .s_axis_rx_tkeep(s_axis_rx_tkeep),
        .s_axis_rx_tlast(s_axis_rx_tlast),
        .s_axis_rx_tuser(s_axis_rx_tuser),
        .m_axis_rx_tvalid(m_axis_rx_tvalid),
        .m_axis_rx_tdata(m_axis_rx_tdata),
        .m_axis_rx_tkeep(m_axis_rx_tkeep),
        .m_axis_rx_tlast(m_axis_rx_tlast),
        .m_axis_rx_tuser(m_axis_rx_tuser),
        .s_axis_tx_tvalid(s_axis_tx_tvalid),
        .s_axis_tx_tready(s_axis_tx_tready),
        .s_axis_tx_tdata(s_axis_tx_tdata),
        .s_axis_tx_tkeep(s_axis_tx_tkeep),
        .s_axis_tx_tlast(s_axis_tx_tlast),
        .s_axis_tx_tid(s_axis_tx_tid),
        .s_axis_tx_tuser(s_axis_tx_tuser),
        .m_axis_tx_tvalid(m_axis_tx_tvalid),
        .m_axis_tx_tready(m_axis_tx_tready),
        .m_axis_tx_tdata(m_axis_tx_tdata),
        .m_axis_tx_tkeep(m_axis_tx_tkeep),
        .m_axis_tx_tlast(m_axis_tx_tlast),
        .s_axis_doorbell_tvalid(s_axis_doorbell_tvalid),
        .s_axis_doorbell_tready(s_axis_doorbell_tready),
        .s_axis_doorbell_tid(s_axis_doorbell_tid),
        .s_axis_doorbell_tdata(s_axis_doorbell_tdata),
        .s_axis_doorbell_tuser(s_axis_doorbell_tuser),
        .s_axis_report_tvalid(s_axis_report_tvalid),
        .s_axis_report_tready(s_axis_report_tready),
        .s_axis_report_tid(s_axis_report_tid),
        .s_axis_report_tdata(s_axis_report_tdata),
        .s_axis_report_tuser(s_axis_report_tuser),
        .m_axis_grant_tvalid(m_axis_grant_tvalid),
        .m_axis_grant_tready(m_axis_grant_tready),
        .m_axis_grant_tid(m_axis_grant_tid),
        .m_axis_grant_tdata(m_axis_grant_tdata),
        .m_axis_grant_tuser(m_axis_grant_tuser),
        .pause_req(pause_req),
        .tx_room(tx_room),
        .commit_frame_fate(commit_frame_fate),
        .commit_frame_qp(commit_frame_qp),
        .commit_frame_opcode(commit_frame_opcode),
        .commit_frame_psn(commit_frame_psn),
        .commit_frame_syndrome(commit_frame_syndrome),
        .commit_notification_valid(commit_notification_valid),
        .commit_notification_qp(commit_notification_qp),
        .commit_notification_event(commit_notification_event),
        .commit_notification_room(commit_notification_room),
        .commit_notification_withheld(commit_notification_withheld),
        .commit_notification_sent(commit_notification_sent),
        .commit_notification_for_gap(commit_notification_for_gap),
        .commit_law_valid(commit_law_valid),
        .commit_law_qp(commit_law_qp),
        .commit_law_event(commit_law_event),
        .commit_law_superseded(commit_law_superseded),
        .commit_law_dcqcn(commit_law_dcqcn),
        .commit_law_cut(commit_law_cut),
        .commit_law_slow_restart(commit_law_slow_restart),
        .commit_law_update(commit_law_update),
        .commit_law_rate(commit_law_rate),
        .commit_law_target_rate(commit_law_target_rate),
        .commit_law_alpha(commit_law_alpha),
        .commit_directory(commit_directory),
        .commit_numbers(commit_numbers),
        .commit_event_valid(commit_event_valid),
        .commit_event_qp(commit_event_qp),
        .commit_event_event(commit_event_event),
        .commit_event_is_heard(commit_event_is_heard),
        .commit_limits_valid(commit_limits_valid),
        .commit_limits_qp(commit_limits_qp),
        .commit_limits_loads(commit_limits_loads),
        .commit_limits_update(commit_limits_update),
        .commit_limits_restarts_dcqcn(commit_limits_restarts_dcqcn),
        .commit_limits_excused(commit_limits_excused),
        .commit_limits_rate(commit_limits_rate),
        .commit_limits_window(commit_limits_window),
        .commit_congestion(commit_congestion),
        .commit_senders_valid(commit_senders_valid),
        .commit_senders_qp(commit_senders_qp),
        .commit_senders_event(commit_senders_event),
        .commit_senders_is_member(commit_senders_is_member),
        .commit_senders_room(commit_senders_room),
        .commit_senders_sent(commit_senders_sent),
        .commit_senders_hosts(commit_senders_hosts),
        .commit_senders_qps(commit_senders_qps),
        .commit_pacer_valid(commit_pacer_valid),
        .commit_pacer_qp(commit_pacer_qp),
        .commit_pacer_event(commit_pacer_event),
        .commit_pacer_granted(commit_pacer_granted),
        .commit_pacer_may_send(commit_pacer_may_send),
        .commit_pacer_paced(commit_pacer_paced),
        .commit_pacer_due(commit_pacer_due)
    );

    // Some versions of Verilator miss a change of input unless it comes from a clocked process.
    always @(posedge load) begin
        reset <= recorded[0][0:0];
        s_axil_awaddr <= recorded[1][19:0];
        s_axil_awvalid <= recorded[2][0:0];
        s_axil_wdata <= recorded[4][31:0];
        s_axil_wstrb <= recorded[5][3:0];
        s_axil_wvalid <= recorded[6][0:0];
        s_axil_bready <= recorded[10][0:0];
        s_axil_araddr <= recorded[11][19:0];
        s_axil_arvalid <= recorded[12][0:0];
        s_axil_rready <= recorded[17][0:0];
        s_axis_rx_tvalid <= recorded[18][0:0];
        s_axis_rx_tdata <= recorded[19][511:0];
        s_axis_rx_tkeep <= recorded[20][63:0];
        s_axis_rx_tlast <= recorded[21][0:0];
        s_axis_rx_tuser <= recorded[22][0:0];
        s_axis_tx_tvalid <= recorded[28][0:0];
        s_axis_tx_tdata <= recorded[30][511:0];
        s_axis_tx_tkeep <= recorded[31][63:0];
        s_axis_tx_tlast <= recorded[32][0:0];
        s_axis_tx_tid <= recorded[33][15:0];
        s_axis_tx_tuser <= recorded[34][13:0];
        m_axis_tx_tready <= recorded[36][0:0];
        s_axis_doorbell_tvalid <= recorded[40][0:0];
        s_axis_doorbell_tid <= recorded[42][15:0];
        s_axis_doorbell_tdata <= recorded[43][31:0];
        s_axis_doorbell_tuser <= recorded[44][0:0];
        s_axis_report_tvalid <= recorded[45][0:0];
        s_axis_report_tid <= recorded[47][15:0];
        s_axis_report_tdata <= recorded[48][31:0];
        s_axis_report_tuser <= recorded[49][4:0];
        m_axis_grant_tready <= recorded[51][0:0];
        pause_req <= recorded[55][7:0];
    end

    reg [8*256-1:0] path, title;
    reg [WIDTH-1:0] value;
    reg failed;
    integer file, cycle, next_cycle, changes, index;

    task compare(input [8*28-1:0] port, input [WIDTH-1:0] actual, input [WIDTH-1:0] expected);
        if (actual !== expected && !failed) begin
            $display("FAIL: cycle %0d: %0s is %0h, not %0h", cycle, port, actual, expected);
            failed = 1;
        end
    endtask

    task compare_outputs;
        begin
            compare("s_axil_awready", s_axil_awready, recorded[3]);
            compare("s_axil_wready", s_axil_wready, recorded[7]);
            compare("s_axil_bresp", s_axil_bresp, recorded[8]);
            compare("s_axil_bvalid", s_axil_bvalid, recorded[9]);
            compare("s_axil_arready", s_axil_arready, recorded[13]);
            compare("s_axil_rdata", s_axil_rdata, recorded[14]);
            compare("s_axil_rresp", s_axil_rresp, recorded[15]);
            compare("s_axil_rvalid", s_axil_rvalid, recorded[16]);
            compare("m_axis_rx_tvalid", m_axis_rx_tvalid, recorded[23]);
            compare("m_axis_rx_tdata", m_axis_rx_tdata, recorded[24]);
            compare("m_axis_rx_tkeep", m_axis_rx_tkeep, recorded[25]);
            compare("m_axis_rx_tlast", m_axis_rx_tlast, recorded[26]);
            compare("m_axis_rx_tuser", m_axis_rx_tuser, recorded[27]);
            compare("s_axis_tx_tready", s_axis_tx_tready, recorded[29]);
            compare("m_axis_tx_tvalid", m_axis_tx_tvalid, recorded[35]);
            compare("m_axis_tx_tdata", m_axis_tx_tdata, recorded[37]);
            compare("m_axis_tx_tkeep", m_axis_tx_tkeep, recorded[38]);
            compare("m_axis_tx_tlast", m_axis_tx_tlast, recorded[39]);
            compare("s_axis_doorbell_tready", s_axis_doorbell_tready, recorded[41]);
            compare("s_axis_report_tready", s_axis_report_tready, recorded[46]);
            compare("m_axis_grant_tvalid", m_axis_grant_tvalid, recorded[50]);
            compare("m_axis_grant_tid", m_axis_grant_tid, recorded[52]);
            compare("m_axis_grant_tdata", m_axis_grant_tdata, recorded[53]);
            compare("m_axis_grant_tuser", m_axis_grant_tuser, recorded[54]);
            compare("tx_room", tx_room, recorded[56]);
            compare("commit_frame_fate", commit_frame_fate, recorded[57]);
            compare("commit_frame_qp", commit_frame_qp, recorded[58]);
            compare("commit_frame_opcode", commit_frame_opcode, recorded[59]);
            compare("commit_frame_psn", commit_frame_psn, recorded[60]);
            compare("commit_frame_syndrome", commit_frame_syndrome, recorded[61]);
            compare("commit_notification_valid", commit_notification_valid, recorded[62]);
            compare("commit_notification_qp", commit_notification_qp, recorded[63]);
            compare("commit_notification_event", commit_notification_event, recorded[64]);
            compare("commit_notification_room", commit_notification_room, recorded[65]);
            compare("commit_notification_withheld", commit_notification_withheld, recorded[66]);
            compare("commit_notification_sent", commit_notification_sent, recorded[67]);
            compare("commit_notification_for_gap", commit_notification_for_gap, recorded[68]);
            compare("commit_law_valid", commit_law_valid, recorded[69]);
            compare("commit_law_qp", commit_law_qp, recorded[70]);
            compare("commit_law_event", commit_law_event, recorded[71]);
            compare("commit_law_superseded", commit_law_superseded, recorded[72]);
            compare("commit_law_dcqcn", commit_law_dcqcn, recorded[73]);
            compare("commit_law_cut", commit_law_cut, recorded[74]);
            compare("commit_law_slow_restart", commit_law_slow_restart, recorded[75]);
            compare("commit_law_update", commit_law_update, recorded[76]);
            compare("commit_law_rate", commit_law_rate, recorded[77]);
            compare("commit_law_target_rate", commit_law_target_rate, recorded[78]);
            compare("commit_law_alpha", commit_law_alpha, recorded[79]);
            compare("commit_directory", commit_directory, recorded[80]);
            compare("commit_numbers", commit_numbers, recorded[81]);
            compare("commit_event_valid", commit_event_valid, recorded[82]);
            compare("commit_event_qp", commit_event_qp, recorded[83]);
            compare("commit_event_event", commit_event_event, recorded[84]);
            compare("commit_event_is_heard", commit_event_is_heard, recorded[85]);
            compare("commit_limits_valid", commit_limits_valid, recorded[86]);
            compare("commit_limits_qp", commit_limits_qp, recorded[87]);
            compare("commit_limits_loads", commit_limits_loads, recorded[88]);
            compare("commit_limits_update", commit_limits_update, recorded[89]);
            compare("commit_limits_restarts_dcqcn", commit_limits_restarts_dcqcn, recorded[90]);
            compare("commit_limits_excused", commit_limits_excused, recorded[91]);
            compare("commit_limits_rate", commit_limits_rate, recorded[92]);
            compare("commit_limits_window", commit_limits_window, recorded[93]);
            compare("commit_congestion", commit_congestion, recorded[94]);
            compare("commit_senders_valid", commit_senders_valid, recorded[95]);
            compare("commit_senders_qp", commit_senders_qp, recorded[96]);
            compare("commit_senders_event", commit_senders_event, recorded[97]);
            compare("commit_senders_is_member", commit_senders_is_member, recorded[98]);
            compare("commit_senders_room", commit_senders_room, recorded[99]);
            compare("commit_senders_sent", commit_senders_sent, recorded[100]);
            compare("commit_senders_hosts", commit_senders_hosts, recorded[101]);
            compare("commit_senders_qps", commit_senders_qps, recorded[102]);
            compare("commit_pacer_valid", commit_pacer_valid, recorded[103]);
            compare("commit_pacer_qp", commit_pacer_qp, recorded[104]);
            compare("commit_pacer_event", commit_pacer_event, recorded[105]);
            compare("commit_pacer_granted", commit_pacer_granted, recorded[106]);
            compare("commit_pacer_may_send", commit_pacer_may_send, recorded[107]);
            compare("commit_pacer_paced", commit_pacer_paced, recorded[108]);
            compare("commit_pacer_due", commit_pacer_due, recorded[109]);
        end
    endtask

    task require(input is_readable);
        if (is_readable !== 1'b1 && !failed) begin
            $display("FAIL: cycle %0d: %0s is missing, cut short or from another export", cycle, path);
            failed = 1;
        end
    endtask

    task read_next_cycle;
        require($fscanf(file, "%d %d", next_cycle, changes) == 2);
    endtask

    task read_changes;
        begin
            repeat (changes) begin
                require($fscanf(file, "%d %h", index, value) == 2);
                recorded[index] = value;
            end
            read_next_cycle;
        end
    endtask

    initial begin
        failed = 0;
        cycle = 0;
        load = 0;
        if (!$value$plusargs("vectors=%s", path)) path = "weir_nic.vectors";
        file = $fopen(path, "r");
        require(file != 0);
        if (!failed) begin
            require($fgets(title, file) != 0);
            read_next_cycle;
        end

        // By now every process of the core waits for its inputs.
        #1 for (index = 0; index < PORTS; index = index + 1) recorded[index] = 0;
        while (cycle < CYCLES && !failed) begin
            clock = 0;
            if (cycle == next_cycle) read_changes;
            load = 1;
            #1 if (cycle > 0) compare_outputs;
            load = 0;
            clock = 1;
            #1 cycle = cycle + 1;
        end
        require(next_cycle == CYCLES && changes == 0);

        if (!failed) $display("PASS: weir_nic, %0d cycles", cycle);
        // Verilog-2005 has no exit status. Icarus gives one for $fatal, and other simulators may for $stop.
`ifdef __ICARUS__
        else $fatal(1);
`else
        else $stop;
`endif
        $finish;
    end

endmodule

/* verilator lint_on WIDTH */
`default_nettype wire
