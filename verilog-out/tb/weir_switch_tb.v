// Made by `weir export`. For weir_switch (4 ports).
// Replays recorded inputs into weir_switch, and compares every output in every cycle but the first, which is the reset.
// It prints PASS, or FAIL and the first difference.
//
// The vectors are weir_switch.vectors in the working folder, or the file that +vectors=PATH names. After a title, each
// line has a cycle, a number of changes, and for each change an index into `recorded` and its value in hexadecimal.
`default_nettype none
/* verilator lint_off WIDTH */

module weir_switch_tb;

    localparam CYCLES = 2017;
    localparam PORTS = 122;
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
    reg [0:0] s_axis_rx_0_tvalid;
    reg [511:0] s_axis_rx_0_tdata;
    reg [63:0] s_axis_rx_0_tkeep;
    reg [0:0] s_axis_rx_0_tlast;
    reg [0:0] s_axis_rx_0_tuser;
    reg [0:0] s_axis_rx_1_tvalid;
    reg [511:0] s_axis_rx_1_tdata;
    reg [63:0] s_axis_rx_1_tkeep;
    reg [0:0] s_axis_rx_1_tlast;
    reg [0:0] s_axis_rx_1_tuser;
    reg [0:0] s_axis_rx_2_tvalid;
    reg [511:0] s_axis_rx_2_tdata;
    reg [63:0] s_axis_rx_2_tkeep;
    reg [0:0] s_axis_rx_2_tlast;
    reg [0:0] s_axis_rx_2_tuser;
    reg [0:0] s_axis_rx_3_tvalid;
    reg [511:0] s_axis_rx_3_tdata;
    reg [63:0] s_axis_rx_3_tkeep;
    reg [0:0] s_axis_rx_3_tlast;
    reg [0:0] s_axis_rx_3_tuser;
    wire [0:0] m_axis_tx_0_tvalid;
    reg [0:0] m_axis_tx_0_tready;
    wire [511:0] m_axis_tx_0_tdata;
    wire [63:0] m_axis_tx_0_tkeep;
    wire [0:0] m_axis_tx_0_tlast;
    wire [0:0] m_axis_tx_1_tvalid;
    reg [0:0] m_axis_tx_1_tready;
    wire [511:0] m_axis_tx_1_tdata;
    wire [63:0] m_axis_tx_1_tkeep;
    wire [0:0] m_axis_tx_1_tlast;
    wire [0:0] m_axis_tx_2_tvalid;
    reg [0:0] m_axis_tx_2_tready;
    wire [511:0] m_axis_tx_2_tdata;
    wire [63:0] m_axis_tx_2_tkeep;
    wire [0:0] m_axis_tx_2_tlast;
    wire [0:0] m_axis_tx_3_tvalid;
    reg [0:0] m_axis_tx_3_tready;
    wire [511:0] m_axis_tx_3_tdata;
    wire [63:0] m_axis_tx_3_tkeep;
    wire [0:0] m_axis_tx_3_tlast;
    wire [0:0] commit_0_rx_valid;
    wire [3:0] commit_0_rx_fate;
    wire [4:0] commit_0_rx_port;
    wire [2:0] commit_0_rx_class;
    wire [1:0] commit_0_rx_detour;
    wire [0:0] commit_0_notice_begun;
    wire [0:0] commit_0_notice_dropped;
    wire [0:0] commit_0_move_valid;
    wire [0:0] commit_0_move_discard;
    wire [4:0] commit_0_move_port;
    wire [2:0] commit_0_move_class;
    wire [0:0] commit_0_tx_valid;
    wire [0:0] commit_0_tx_pause;
    wire [0:0] commit_0_tx_notice;
    wire [4:0] commit_0_tx_input;
    wire [2:0] commit_0_tx_class;
    wire [0:0] commit_1_rx_valid;
    wire [3:0] commit_1_rx_fate;
    wire [4:0] commit_1_rx_port;
    wire [2:0] commit_1_rx_class;
    wire [1:0] commit_1_rx_detour;
    wire [0:0] commit_1_notice_begun;
    wire [0:0] commit_1_notice_dropped;
    wire [0:0] commit_1_move_valid;
    wire [0:0] commit_1_move_discard;
    wire [4:0] commit_1_move_port;
    wire [2:0] commit_1_move_class;
    wire [0:0] commit_1_tx_valid;
    wire [0:0] commit_1_tx_pause;
    wire [0:0] commit_1_tx_notice;
    wire [4:0] commit_1_tx_input;
    wire [2:0] commit_1_tx_class;
    wire [0:0] commit_2_rx_valid;
    wire [3:0] commit_2_rx_fate;
    wire [4:0] commit_2_rx_port;
    wire [2:0] commit_2_rx_class;
    wire [1:0] commit_2_rx_detour;
    wire [0:0] commit_2_notice_begun;
    wire [0:0] commit_2_notice_dropped;
    wire [0:0] commit_2_move_valid;
    wire [0:0] commit_2_move_discard;
    wire [4:0] commit_2_move_port;
    wire [2:0] commit_2_move_class;
    wire [0:0] commit_2_tx_valid;
    wire [0:0] commit_2_tx_pause;
    wire [0:0] commit_2_tx_notice;
    wire [4:0] commit_2_tx_input;
    wire [2:0] commit_2_tx_class;
    wire [0:0] commit_3_rx_valid;
    wire [3:0] commit_3_rx_fate;
    wire [4:0] commit_3_rx_port;
    wire [2:0] commit_3_rx_class;
    wire [1:0] commit_3_rx_detour;
    wire [0:0] commit_3_notice_begun;
    wire [0:0] commit_3_notice_dropped;
    wire [0:0] commit_3_move_valid;
    wire [0:0] commit_3_move_discard;
    wire [4:0] commit_3_move_port;
    wire [2:0] commit_3_move_class;
    wire [0:0] commit_3_tx_valid;
    wire [0:0] commit_3_tx_pause;
    wire [0:0] commit_3_tx_notice;
    wire [4:0] commit_3_tx_input;
    wire [2:0] commit_3_tx_class;

    weir_switch u_core (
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
        .s_axis_rx_0_tvalid(s_axis_rx_0_tvalid),
        .s_axis_rx_0_tdata(s_axis_rx_0_tdata),
        .s_axis_rx_0_tkeep(s_axis_rx_0_tkeep),
        .s_axis_rx_0_tlast(s_axis_rx_0_tlast),
        .s_axis_rx_0_tuser(s_axis_rx_0_tuser),
        .s_axis_rx_1_tvalid(s_axis_rx_1_tvalid),
        .s_axis_rx_1_tdata(s_axis_rx_1_tdata),
        .s_axis_rx_1_tkeep(s_axis_rx_1_tkeep),
        .s_axis_rx_1_tlast(s_axis_rx_1_tlast),
        .s_axis_rx_1_tuser(s_axis_rx_1_tuser),
        .s_axis_rx_2_tvalid(s_axis_rx_2_tvalid),
        .s_axis_rx_2_tdata(s_axis_rx_2_tdata),
        .s_axis_rx_2_tkeep(s_axis_rx_2_tkeep),
        .s_axis_rx_2_tlast(s_axis_rx_2_tlast),
        .s_axis_rx_2_tuser(s_axis_rx_2_tuser),
        .s_axis_rx_3_tvalid(s_axis_rx_3_tvalid),
        .s_axis_rx_3_tdata(s_axis_rx_3_tdata),
        .s_axis_rx_3_tkeep(s_axis_rx_3_tkeep),
        .s_axis_rx_3_tlast(s_axis_rx_3_tlast),
        .s_axis_rx_3_tuser(s_axis_rx_3_tuser),
        .m_axis_tx_0_tvalid(m_axis_tx_0_tvalid),
        .m_axis_tx_0_tready(m_axis_tx_0_tready),
        .m_axis_tx_0_tdata(m_axis_tx_0_tdata),
        .m_axis_tx_0_tkeep(m_axis_tx_0_tkeep),
        .m_axis_tx_0_tlast(m_axis_tx_0_tlast),
        .m_axis_tx_1_tvalid(m_axis_tx_1_tvalid),
        .m_axis_tx_1_tready(m_axis_tx_1_tready),
        .m_axis_tx_1_tdata(m_axis_tx_1_tdata),
        .m_axis_tx_1_tkeep(m_axis_tx_1_tkeep),
        .m_axis_tx_1_tlast(m_axis_tx_1_tlast),
        .m_axis_tx_2_tvalid(m_axis_tx_2_tvalid),
        .m_axis_tx_2_tready(m_axis_tx_2_tready),
        .m_axis_tx_2_tdata(m_axis_tx_2_tdata),
        .m_axis_tx_2_tkeep(m_axis_tx_2_tkeep),
        .m_axis_tx_2_tlast(m_axis_tx_2_tlast),
        .m_axis_tx_3_tvalid(m_axis_tx_3_tvalid),
        .m_axis_tx_3_tready(m_axis_tx_3_tready),
        .m_axis_tx_3_tdata(m_axis_tx_3_tdata),
        .m_axis_tx_3_tkeep(m_axis_tx_3_tkeep),
        .m_axis_tx_3_tlast(m_axis_tx_3_tlast),
        .commit_0_rx_valid(commit_0_rx_valid),
        .commit_0_rx_fate(commit_0_rx_fate),
        .commit_0_rx_port(commit_0_rx_port),
        .commit_0_rx_class(commit_0_rx_class),
        .commit_0_rx_detour(commit_0_rx_detour),
        .commit_0_notice_begun(commit_0_notice_begun),
        .commit_0_notice_dropped(commit_0_notice_dropped),
        .commit_0_move_valid(commit_0_move_valid),
        .commit_0_move_discard(commit_0_move_discard),
        .commit_0_move_port(commit_0_move_port),
        .commit_0_move_class(commit_0_move_class),
        .commit_0_tx_valid(commit_0_tx_valid),
        .commit_0_tx_pause(commit_0_tx_pause),
        .commit_0_tx_notice(commit_0_tx_notice),
        .commit_0_tx_input(commit_0_tx_input),
        .commit_0_tx_class(commit_0_tx_class),
        .commit_1_rx_valid(commit_1_rx_valid),
        .commit_1_rx_fate(commit_1_rx_fate),
        .commit_1_rx_port(commit_1_rx_port),
        .commit_1_rx_class(commit_1_rx_class),
        .commit_1_rx_detour(commit_1_rx_detour),
        .commit_1_notice_begun(commit_1_notice_begun),
        .commit_1_notice_dropped(commit_1_notice_dropped),
        .commit_1_move_valid(commit_1_move_valid),
        .commit_1_move_discard(commit_1_move_discard),
        .commit_1_move_port(commit_1_move_port),
        .commit_1_move_class(commit_1_move_class),
        .commit_1_tx_valid(commit_1_tx_valid),
        .commit_1_tx_pause(commit_1_tx_pause),
        .commit_1_tx_notice(commit_1_tx_notice),
        .commit_1_tx_input(commit_1_tx_input),
        .commit_1_tx_class(commit_1_tx_class),
        .commit_2_rx_valid(commit_2_rx_valid),
        .commit_2_rx_fate(commit_2_rx_fate),
        .commit_2_rx_port(commit_2_rx_port),
        .commit_2_rx_class(commit_2_rx_class),
        .commit_2_rx_detour(commit_2_rx_detour),
        .commit_2_notice_begun(commit_2_notice_begun),
        .commit_2_notice_dropped(commit_2_notice_dropped),
        .commit_2_move_valid(commit_2_move_valid),
        .commit_2_move_discard(commit_2_move_discard),
        .commit_2_move_port(commit_2_move_port),
        .commit_2_move_class(commit_2_move_class),
        .commit_2_tx_valid(commit_2_tx_valid),
        .commit_2_tx_pause(commit_2_tx_pause),
        .commit_2_tx_notice(commit_2_tx_notice),
        .commit_2_tx_input(commit_2_tx_input),
        .commit_2_tx_class(commit_2_tx_class),
        .commit_3_rx_valid(commit_3_rx_valid),
        .commit_3_rx_fate(commit_3_rx_fate),
        .commit_3_rx_port(commit_3_rx_port),
        .commit_3_rx_class(commit_3_rx_class),
        .commit_3_rx_detour(commit_3_rx_detour),
        .commit_3_notice_begun(commit_3_notice_begun),
        .commit_3_notice_dropped(commit_3_notice_dropped),
        .commit_3_move_valid(commit_3_move_valid),
        .commit_3_move_discard(commit_3_move_discard),
        .commit_3_move_port(commit_3_move_port),
        .commit_3_move_class(commit_3_move_class),
        .commit_3_tx_valid(commit_3_tx_valid),
        .commit_3_tx_pause(commit_3_tx_pause),
        .commit_3_tx_notice(commit_3_tx_notice),
        .commit_3_tx_input(commit_3_tx_input),
        .commit_3_tx_class(commit_3_tx_class)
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
        s_axis_rx_0_tvalid <= recorded[18][0:0];
        s_axis_rx_0_tdata <= recorded[19][511:0];
        s_axis_rx_0_tkeep <= recorded[20][63:0];
        s_axis_rx_0_tlast <= recorded[21][0:0];
        s_axis_rx_0_tuser <= recorded[22][0:0];
        s_axis_rx_1_tvalid <= recorded[23][0:0];
        s_axis_rx_1_tdata <= recorded[24][511:0];
        s_axis_rx_1_tkeep <= recorded[25][63:0];
        s_axis_rx_1_tlast <= recorded[26][0:0];
        s_axis_rx_1_tuser <= recorded[27][0:0];
        s_axis_rx_2_tvalid <= recorded[28][0:0];
        s_axis_rx_2_tdata <= recorded[29][511:0];
        s_axis_rx_2_tkeep <= recorded[30][63:0];
        s_axis_rx_2_tlast <= recorded[31][0:0];
        s_axis_rx_2_tuser <= recorded[32][0:0];
        s_axis_rx_3_tvalid <= recorded[33][0:0];
        s_axis_rx_3_tdata <= recorded[34][511:0];
        s_axis_rx_3_tkeep <= recorded[35][63:0];
        s_axis_rx_3_tlast <= recorded[36][0:0];
        s_axis_rx_3_tuser <= recorded[37][0:0];
        m_axis_tx_0_tready <= recorded[39][0:0];
        m_axis_tx_1_tready <= recorded[44][0:0];
        m_axis_tx_2_tready <= recorded[49][0:0];
        m_axis_tx_3_tready <= recorded[54][0:0];
    end

    reg [8*256-1:0] path, title;
    reg [WIDTH-1:0] value;
    reg failed;
    integer file, cycle, next_cycle, changes, index;

    task compare(input [8*23-1:0] port, input [WIDTH-1:0] actual, input [WIDTH-1:0] expected);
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
            compare("m_axis_tx_0_tvalid", m_axis_tx_0_tvalid, recorded[38]);
            compare("m_axis_tx_0_tdata", m_axis_tx_0_tdata, recorded[40]);
            compare("m_axis_tx_0_tkeep", m_axis_tx_0_tkeep, recorded[41]);
            compare("m_axis_tx_0_tlast", m_axis_tx_0_tlast, recorded[42]);
            compare("m_axis_tx_1_tvalid", m_axis_tx_1_tvalid, recorded[43]);
            compare("m_axis_tx_1_tdata", m_axis_tx_1_tdata, recorded[45]);
            compare("m_axis_tx_1_tkeep", m_axis_tx_1_tkeep, recorded[46]);
            compare("m_axis_tx_1_tlast", m_axis_tx_1_tlast, recorded[47]);
            compare("m_axis_tx_2_tvalid", m_axis_tx_2_tvalid, recorded[48]);
            compare("m_axis_tx_2_tdata", m_axis_tx_2_tdata, recorded[50]);
            compare("m_axis_tx_2_tkeep", m_axis_tx_2_tkeep, recorded[51]);
            compare("m_axis_tx_2_tlast", m_axis_tx_2_tlast, recorded[52]);
            compare("m_axis_tx_3_tvalid", m_axis_tx_3_tvalid, recorded[53]);
            compare("m_axis_tx_3_tdata", m_axis_tx_3_tdata, recorded[55]);
            compare("m_axis_tx_3_tkeep", m_axis_tx_3_tkeep, recorded[56]);
            compare("m_axis_tx_3_tlast", m_axis_tx_3_tlast, recorded[57]);
            compare("commit_0_rx_valid", commit_0_rx_valid, recorded[58]);
            compare("commit_0_rx_fate", commit_0_rx_fate, recorded[59]);
            compare("commit_0_rx_port", commit_0_rx_port, recorded[60]);
            compare("commit_0_rx_class", commit_0_rx_class, recorded[61]);
            compare("commit_0_rx_detour", commit_0_rx_detour, recorded[62]);
            compare("commit_0_notice_begun", commit_0_notice_begun, recorded[63]);
            compare("commit_0_notice_dropped", commit_0_notice_dropped, recorded[64]);
            compare("commit_0_move_valid", commit_0_move_valid, recorded[65]);
            compare("commit_0_move_discard", commit_0_move_discard, recorded[66]);
            compare("commit_0_move_port", commit_0_move_port, recorded[67]);
            compare("commit_0_move_class", commit_0_move_class, recorded[68]);
            compare("commit_0_tx_valid", commit_0_tx_valid, recorded[69]);
            compare("commit_0_tx_pause", commit_0_tx_pause, recorded[70]);
            compare("commit_0_tx_notice", commit_0_tx_notice, recorded[71]);
            compare("commit_0_tx_input", commit_0_tx_input, recorded[72]);
            compare("commit_0_tx_class", commit_0_tx_class, recorded[73]);
            compare("commit_1_rx_valid", commit_1_rx_valid, recorded[74]);
            compare("commit_1_rx_fate", commit_1_rx_fate, recorded[75]);
            compare("commit_1_rx_port", commit_1_rx_port, recorded[76]);
            compare("commit_1_rx_class", commit_1_rx_class, recorded[77]);
            compare("commit_1_rx_detour", commit_1_rx_detour, recorded[78]);
            compare("commit_1_notice_begun", commit_1_notice_begun, recorded[79]);
            compare("commit_1_notice_dropped", commit_1_notice_dropped, recorded[80]);
            compare("commit_1_move_valid", commit_1_move_valid, recorded[81]);
            compare("commit_1_move_discard", commit_1_move_discard, recorded[82]);
            compare("commit_1_move_port", commit_1_move_port, recorded[83]);
            compare("commit_1_move_class", commit_1_move_class, recorded[84]);
            compare("commit_1_tx_valid", commit_1_tx_valid, recorded[85]);
            compare("commit_1_tx_pause", commit_1_tx_pause, recorded[86]);
            compare("commit_1_tx_notice", commit_1_tx_notice, recorded[87]);
            compare("commit_1_tx_input", commit_1_tx_input, recorded[88]);
            compare("commit_1_tx_class", commit_1_tx_class, recorded[89]);
            compare("commit_2_rx_valid", commit_2_rx_valid, recorded[90]);
            compare("commit_2_rx_fate", commit_2_rx_fate, recorded[91]);
            compare("commit_2_rx_port", commit_2_rx_port, recorded[92]);
            compare("commit_2_rx_class", commit_2_rx_class, recorded[93]);
            compare("commit_2_rx_detour", commit_2_rx_detour, recorded[94]);
            compare("commit_2_notice_begun", commit_2_notice_begun, recorded[95]);
            compare("commit_2_notice_dropped", commit_2_notice_dropped, recorded[96]);
            compare("commit_2_move_valid", commit_2_move_valid, recorded[97]);
            compare("commit_2_move_discard", commit_2_move_discard, recorded[98]);
            compare("commit_2_move_port", commit_2_move_port, recorded[99]);
            compare("commit_2_move_class", commit_2_move_class, recorded[100]);
            compare("commit_2_tx_valid", commit_2_tx_valid, recorded[101]);
            compare("commit_2_tx_pause", commit_2_tx_pause, recorded[102]);
            compare("commit_2_tx_notice", commit_2_tx_notice, recorded[103]);
            compare("commit_2_tx_input", commit_2_tx_input, recorded[104]);
            compare("commit_2_tx_class", commit_2_tx_class, recorded[105]);
            compare("commit_3_rx_valid", commit_3_rx_valid, recorded[106]);
            compare("commit_3_rx_fate", commit_3_rx_fate, recorded[107]);
            compare("commit_3_rx_port", commit_3_rx_port, recorded[108]);
            compare("commit_3_rx_class", commit_3_rx_class, recorded[109]);
            compare("commit_3_rx_detour", commit_3_rx_detour, recorded[110]);
            compare("commit_3_notice_begun", commit_3_notice_begun, recorded[111]);
            compare("commit_3_notice_dropped", commit_3_notice_dropped, recorded[112]);
            compare("commit_3_move_valid", commit_3_move_valid, recorded[113]);
            compare("commit_3_move_discard", commit_3_move_discard, recorded[114]);
            compare("commit_3_move_port", commit_3_move_port, recorded[115]);
            compare("commit_3_move_class", commit_3_move_class, recorded[116]);
            compare("commit_3_tx_valid", commit_3_tx_valid, recorded[117]);
            compare("commit_3_tx_pause", commit_3_tx_pause, recorded[118]);
            compare("commit_3_tx_notice", commit_3_tx_notice, recorded[119]);
            compare("commit_3_tx_input", commit_3_tx_input, recorded[120]);
            compare("commit_3_tx_class", commit_3_tx_class, recorded[121]);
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
        if (!$value$plusargs("vectors=%s", path)) path = "weir_switch.vectors";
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

        if (!failed) $display("PASS: weir_switch, %0d cycles", cycle);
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
