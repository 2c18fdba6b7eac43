// Stands for OpenNIC's `box_322mhz`: it has the signals that the plug-in's two included files may use.
// Each MAC's clock is a signal of its own, since cocotb cannot wait for an edge of one bit of a vector.
module opennic_box;
    localparam NUM_CMAC_PORT = 2;

    reg           axil_aclk, cmac_clk_0, cmac_clk_1, internal_box_rstn;
    wire [1:0]    cmac_clk = {cmac_clk_1, cmac_clk_0};
    reg  [7:0]    mod_rstn;
    wire [7:0]    mod_rst_done;

    reg  [31:0]   s_axil_awaddr, s_axil_wdata, s_axil_araddr;
    reg           s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready;
    wire          s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid;
    wire [1:0]    s_axil_bresp, s_axil_rresp;
    wire [31:0]   s_axil_rdata;

    reg  [1023:0] s_axis_adap_tx_322mhz_tdata, s_axis_cmac_rx_tdata;
    reg  [127:0]  s_axis_adap_tx_322mhz_tkeep, s_axis_cmac_rx_tkeep;
    reg  [1:0]    s_axis_adap_tx_322mhz_tlast, s_axis_adap_tx_322mhz_tuser_err, s_axis_adap_tx_322mhz_tvalid;
    reg  [1:0]    s_axis_cmac_rx_tlast, s_axis_cmac_rx_tuser_err, s_axis_cmac_rx_tvalid, m_axis_cmac_tx_tready;
    wire [1023:0] m_axis_cmac_tx_tdata, m_axis_adap_rx_322mhz_tdata;
    wire [127:0]  m_axis_cmac_tx_tkeep, m_axis_adap_rx_322mhz_tkeep;
    wire [1:0]    m_axis_adap_rx_322mhz_tlast, m_axis_adap_rx_322mhz_tuser_err, m_axis_adap_rx_322mhz_tvalid;
    wire [1:0]    m_axis_cmac_tx_tlast, m_axis_cmac_tx_tuser_err, m_axis_cmac_tx_tvalid, s_axis_adap_tx_322mhz_tready;

    `include "box_322mhz_address_map_inst.vh"
    `include "user_plugin_322mhz_inst.vh"
endmodule
