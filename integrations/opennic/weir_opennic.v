// A `weir_inline` on each MAC port of OpenNIC's `box_322mhz`. The ports have the names that their signals have there.
`default_nettype none

module weir_opennic #(
    parameter PORTS = 2
) (
    input  wire                 axil_aclk,
    input  wire [PORTS-1:0]     cmac_clk,
    // Resets the register bus alone.
    input  wire                 internal_box_rstn,
    // Bit n resets port n's core.
    /* verilator lint_off UNUSED */
    input  wire [7:0]           mod_rstn,
    /* verilator lint_on UNUSED */
    output wire [7:0]           mod_rst_done,

    input  wire [31:0]          s_axil_awaddr, s_axil_wdata, s_axil_araddr,
    input  wire                 s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output wire                 s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid,
    output wire [1:0]           s_axil_bresp, s_axil_rresp,
    output wire [31:0]          s_axil_rdata,

    // From the host, and from the MAC.
    input  wire [512*PORTS-1:0] s_axis_adap_tx_322mhz_tdata,     s_axis_cmac_rx_tdata,
    input  wire [64*PORTS-1:0]  s_axis_adap_tx_322mhz_tkeep,     s_axis_cmac_rx_tkeep,
    input  wire [PORTS-1:0]     s_axis_adap_tx_322mhz_tlast,     s_axis_cmac_rx_tlast,
    input  wire [PORTS-1:0]     s_axis_adap_tx_322mhz_tuser_err, s_axis_cmac_rx_tuser_err,
    input  wire [PORTS-1:0]     s_axis_adap_tx_322mhz_tvalid,    s_axis_cmac_rx_tvalid,
    output wire [PORTS-1:0]     s_axis_adap_tx_322mhz_tready,

    // To the MAC, and to the host.
    output wire [512*PORTS-1:0] m_axis_cmac_tx_tdata,     m_axis_adap_rx_322mhz_tdata,
    output wire [64*PORTS-1:0]  m_axis_cmac_tx_tkeep,     m_axis_adap_rx_322mhz_tkeep,
    output wire [PORTS-1:0]     m_axis_cmac_tx_tlast,     m_axis_adap_rx_322mhz_tlast,
    output wire [PORTS-1:0]     m_axis_cmac_tx_tuser_err, m_axis_adap_rx_322mhz_tuser_err,
    output wire [PORTS-1:0]     m_axis_cmac_tx_tvalid,    m_axis_adap_rx_322mhz_tvalid,
    input  wire [PORTS-1:0]     m_axis_cmac_tx_tready
);
    wire [19:0]         awaddr, araddr;
    wire [PORTS-1:0]    awvalid, awready, wvalid, wready, bvalid, arvalid, arready, rvalid;
    wire [2*PORTS-1:0]  bresp, rresp;
    wire [32*PORTS-1:0] rdata;

    weir_axil_splitter #(.PORTS(PORTS), .ADDRESS_BITS(32)) u_splitter (
        .clock(axil_aclk), .reset(!internal_box_rstn),
        .s_awaddr(s_axil_awaddr), .s_awvalid(s_axil_awvalid), .s_awready(s_axil_awready),
        .s_wvalid(s_axil_wvalid), .s_wready(s_axil_wready),
        .s_bresp(s_axil_bresp), .s_bvalid(s_axil_bvalid), .s_bready(s_axil_bready),
        .s_araddr(s_axil_araddr), .s_arvalid(s_axil_arvalid), .s_arready(s_axil_arready),
        .s_rdata(s_axil_rdata), .s_rresp(s_axil_rresp), .s_rvalid(s_axil_rvalid), .s_rready(s_axil_rready),
        .m_awaddr(awaddr), .m_awvalid(awvalid), .m_awready(awready), .m_wvalid(wvalid), .m_wready(wready),
        .m_bresp(bresp), .m_bvalid(bvalid), .m_araddr(araddr), .m_arvalid(arvalid), .m_arready(arready),
        .m_rdata(rdata), .m_rresp(rresp), .m_rvalid(rvalid)
    );

    // The shell's reset is done only when all eight are.
    assign mod_rst_done[7:PORTS] = {8-PORTS{1'b1}};
    // The core has dropped the bad frames.
    assign m_axis_cmac_tx_tuser_err = 0;

    genvar n;
    generate for (n = 0; n < PORTS; n = n + 1) begin : port
        wire reset;

        weir_opennic_reset u_reset (
            .axil_aclk(axil_aclk), .mod_rstn(mod_rstn[n]), .mod_rst_done(mod_rst_done[n]),
            .cmac_clk(cmac_clk[n]), .reset(reset)
        );

        weir_inline_cdc u_core (
            .clock(cmac_clk[n]), .reset(reset), .s_axil_aclk(axil_aclk), .s_axil_aresetn(internal_box_rstn),
            .s_axil_awaddr(awaddr), .s_axil_awvalid(awvalid[n]), .s_axil_awready(awready[n]),
            .s_axil_wdata(s_axil_wdata), .s_axil_wstrb(4'hf), .s_axil_wvalid(wvalid[n]), .s_axil_wready(wready[n]),
            .s_axil_bresp(bresp[2*n +: 2]), .s_axil_bvalid(bvalid[n]), .s_axil_bready(s_axil_bready),
            .s_axil_araddr(araddr), .s_axil_arvalid(arvalid[n]), .s_axil_arready(arready[n]),
            .s_axil_rdata(rdata[32*n +: 32]), .s_axil_rresp(rresp[2*n +: 2]),
            .s_axil_rvalid(rvalid[n]), .s_axil_rready(s_axil_rready),

            .s_axis_tx_tdata(s_axis_adap_tx_322mhz_tdata[512*n +: 512]),
            .s_axis_tx_tkeep(s_axis_adap_tx_322mhz_tkeep[64*n +: 64]),
            .s_axis_tx_tlast(s_axis_adap_tx_322mhz_tlast[n]), .s_axis_tx_tuser(s_axis_adap_tx_322mhz_tuser_err[n]),
            .s_axis_tx_tvalid(s_axis_adap_tx_322mhz_tvalid[n]), .s_axis_tx_tready(s_axis_adap_tx_322mhz_tready[n]),

            .m_axis_tx_tdata(m_axis_cmac_tx_tdata[512*n +: 512]), .m_axis_tx_tkeep(m_axis_cmac_tx_tkeep[64*n +: 64]),
            .m_axis_tx_tlast(m_axis_cmac_tx_tlast[n]),
            .m_axis_tx_tvalid(m_axis_cmac_tx_tvalid[n]), .m_axis_tx_tready(m_axis_cmac_tx_tready[n]),

            .s_axis_rx_tdata(s_axis_cmac_rx_tdata[512*n +: 512]), .s_axis_rx_tkeep(s_axis_cmac_rx_tkeep[64*n +: 64]),
            .s_axis_rx_tlast(s_axis_cmac_rx_tlast[n]), .s_axis_rx_tuser(s_axis_cmac_rx_tuser_err[n]),
            .s_axis_rx_tvalid(s_axis_cmac_rx_tvalid[n]),

            .m_axis_rx_tdata(m_axis_adap_rx_322mhz_tdata[512*n +: 512]),
            .m_axis_rx_tkeep(m_axis_adap_rx_322mhz_tkeep[64*n +: 64]),
            .m_axis_rx_tlast(m_axis_adap_rx_322mhz_tlast[n]), .m_axis_rx_tuser(m_axis_adap_rx_322mhz_tuser_err[n]),
            .m_axis_rx_tvalid(m_axis_adap_rx_322mhz_tvalid[n]),

            // The shell gives the box no pause signal, and cannot hold one QP.
            /* verilator lint_off PINCONNECTEMPTY */
            .pause_req(8'd0), .m_axis_hold_tvalid(), .m_axis_hold_tid(), .m_axis_hold_tdata(), .m_axis_hold_tuser()
            /* verilator lint_on PINCONNECTEMPTY */
        );
    end endgenerate
endmodule

`default_nettype wire
