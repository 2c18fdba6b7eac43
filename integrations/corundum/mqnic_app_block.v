// Corundum's application block, with a `weir_inline` on each port's `sync` tap. The shell dictates all names up to the
// end of the ports, and sets every parameter but the widths of the GPIO.
`default_nettype none

module mqnic_app_block #(
    parameter PORT_COUNT = 2, PTP_TS_WIDTH = 96, TX_TAG_WIDTH = 16,
    parameter AXIS_SYNC_DATA_WIDTH = 512, AXIS_SYNC_RX_USER_WIDTH = 97,
    parameter AXIL_APP_CTRL_DATA_WIDTH = 32, AXIL_APP_CTRL_ADDR_WIDTH = 24,
    parameter APP_AXIS_SYNC_ENABLE = 1, APP_AXIS_DIRECT_ENABLE = 0, APP_AXIS_IF_ENABLE = 0,
    parameter APP_CTRL_ENABLE = 0, APP_DMA_ENABLE = 0, APP_STAT_ENABLE = 0,

    // The others size only the idle ports, or nothing.
    /* verilator lint_off UNUSED */
    parameter IF_COUNT = 1, PORTS_PER_IF = 1, SCHED_PER_IF = 1, CLK_PERIOD_NS_NUM = 1, CLK_PERIOD_NS_DENOM = 1,
        PTP_CLK_PERIOD_NS_NUM = 1, PTP_CLK_PERIOD_NS_DENOM = 1, PTP_PORT_CDC_PIPELINE = 1, PTP_PEROUT_ENABLE = 1,
        PTP_PEROUT_COUNT = 1, PTP_TS_ENABLE = 1, MAX_TX_SIZE = 1, MAX_RX_SIZE = 1, DDR_CH = 1, DDR_ENABLE = 1,
        DDR_GROUP_SIZE = 1, AXI_DDR_DATA_WIDTH = 1, AXI_DDR_ADDR_WIDTH = 1, AXI_DDR_STRB_WIDTH = 1,
        AXI_DDR_ID_WIDTH = 1, AXI_DDR_AWUSER_ENABLE = 1, AXI_DDR_AWUSER_WIDTH = 1, AXI_DDR_WUSER_ENABLE = 1,
        AXI_DDR_WUSER_WIDTH = 1, AXI_DDR_BUSER_ENABLE = 1, AXI_DDR_BUSER_WIDTH = 1, AXI_DDR_ARUSER_ENABLE = 1,
        AXI_DDR_ARUSER_WIDTH = 1, AXI_DDR_RUSER_ENABLE = 1, AXI_DDR_RUSER_WIDTH = 1, AXI_DDR_MAX_BURST_LEN = 1,
        AXI_DDR_NARROW_BURST = 1, AXI_DDR_FIXED_BURST = 1, AXI_DDR_WRAP_BURST = 1, HBM_CH = 1, HBM_ENABLE = 1,
        HBM_GROUP_SIZE = 1, AXI_HBM_DATA_WIDTH = 1, AXI_HBM_ADDR_WIDTH = 1, AXI_HBM_STRB_WIDTH = 1,
        AXI_HBM_ID_WIDTH = 1, AXI_HBM_AWUSER_ENABLE = 1, AXI_HBM_AWUSER_WIDTH = 1, AXI_HBM_WUSER_ENABLE = 1,
        AXI_HBM_WUSER_WIDTH = 1, AXI_HBM_BUSER_ENABLE = 1, AXI_HBM_BUSER_WIDTH = 1, AXI_HBM_ARUSER_ENABLE = 1,
        AXI_HBM_ARUSER_WIDTH = 1, AXI_HBM_RUSER_ENABLE = 1, AXI_HBM_RUSER_WIDTH = 1, AXI_HBM_MAX_BURST_LEN = 1,
        AXI_HBM_NARROW_BURST = 1, AXI_HBM_FIXED_BURST = 1, AXI_HBM_WRAP_BURST = 1, APP_ID = 1, APP_GPIO_IN_WIDTH = 32,
        APP_GPIO_OUT_WIDTH = 32, DMA_ADDR_WIDTH = 1, DMA_IMM_ENABLE = 1, DMA_IMM_WIDTH = 1, DMA_LEN_WIDTH = 1,
        DMA_TAG_WIDTH = 1, RAM_SEL_WIDTH = 1, RAM_ADDR_WIDTH = 1, RAM_SEG_COUNT = 1, RAM_SEG_DATA_WIDTH = 1,
        RAM_SEG_BE_WIDTH = 1, RAM_SEG_ADDR_WIDTH = 1, RAM_PIPELINE = 1, AXIL_APP_CTRL_STRB_WIDTH = 1,
        AXIL_CTRL_DATA_WIDTH = 1, AXIL_CTRL_ADDR_WIDTH = 1, AXIL_CTRL_STRB_WIDTH = 1, AXIS_DATA_WIDTH = 1,
        AXIS_KEEP_WIDTH = 1, AXIS_TX_USER_WIDTH = 1, AXIS_RX_USER_WIDTH = 1, AXIS_RX_USE_READY = 1,
        AXIS_SYNC_KEEP_WIDTH = 1, AXIS_SYNC_TX_USER_WIDTH = 1, AXIS_IF_DATA_WIDTH = 1, AXIS_IF_KEEP_WIDTH = 1,
        AXIS_IF_TX_ID_WIDTH = 1, AXIS_IF_RX_ID_WIDTH = 1, AXIS_IF_TX_DEST_WIDTH = 1, AXIS_IF_RX_DEST_WIDTH = 1,
        AXIS_IF_TX_USER_WIDTH = 1, AXIS_IF_RX_USER_WIDTH = 1, STAT_ENABLE = 1, STAT_INC_WIDTH = 1, STAT_ID_WIDTH = 1
    /* verilator lint_on UNUSED */
) (
    input  wire clk, rst,
    input  wire [PTP_TS_WIDTH-1:0] ptp_sync_ts_tod,
    input  wire jtag_tdi,
    output wire jtag_tdo,

    input  wire [AXIL_APP_CTRL_ADDR_WIDTH-1:0] s_axil_app_ctrl_awaddr, s_axil_app_ctrl_araddr,
    input  wire [31:0] s_axil_app_ctrl_wdata,
    input  wire [3:0] s_axil_app_ctrl_wstrb,
    input  wire s_axil_app_ctrl_awvalid, s_axil_app_ctrl_wvalid, s_axil_app_ctrl_bready,
    input  wire s_axil_app_ctrl_arvalid, s_axil_app_ctrl_rready,
    output wire s_axil_app_ctrl_awready, s_axil_app_ctrl_wready, s_axil_app_ctrl_bvalid,
    output wire s_axil_app_ctrl_arready, s_axil_app_ctrl_rvalid,
    output wire [1:0] s_axil_app_ctrl_bresp, s_axil_app_ctrl_rresp,
    output wire [31:0] s_axil_app_ctrl_rdata,

    // Frames from the host and from the MAC, and the MAC's completions.
    input  wire [PORT_COUNT*512-1:0] s_axis_sync_tx_tdata, s_axis_sync_rx_tdata,
    input  wire [PORT_COUNT*64-1:0] s_axis_sync_tx_tkeep, s_axis_sync_rx_tkeep,
    input  wire [PORT_COUNT-1:0] s_axis_sync_tx_tlast, s_axis_sync_rx_tlast,
    input  wire [PORT_COUNT*(TX_TAG_WIDTH+1)-1:0] s_axis_sync_tx_tuser,
    input  wire [PORT_COUNT*AXIS_SYNC_RX_USER_WIDTH-1:0] s_axis_sync_rx_tuser,
    input  wire [PORT_COUNT*PTP_TS_WIDTH-1:0] s_axis_sync_tx_cpl_ts,
    input  wire [PORT_COUNT*TX_TAG_WIDTH-1:0] s_axis_sync_tx_cpl_tag,
    input  wire [PORT_COUNT-1:0] s_axis_sync_tx_tvalid, s_axis_sync_rx_tvalid, s_axis_sync_tx_cpl_valid,
    output wire [PORT_COUNT-1:0] s_axis_sync_tx_tready, s_axis_sync_rx_tready, s_axis_sync_tx_cpl_ready,

    // Frames to the MAC and to the host, and the host's completions.
    output wire [PORT_COUNT*512-1:0] m_axis_sync_tx_tdata, m_axis_sync_rx_tdata,
    output wire [PORT_COUNT*64-1:0] m_axis_sync_tx_tkeep, m_axis_sync_rx_tkeep,
    output wire [PORT_COUNT-1:0] m_axis_sync_tx_tlast, m_axis_sync_rx_tlast,
    output wire [PORT_COUNT*(TX_TAG_WIDTH+1)-1:0] m_axis_sync_tx_tuser,
    output wire [PORT_COUNT*AXIS_SYNC_RX_USER_WIDTH-1:0] m_axis_sync_rx_tuser,
    output wire [PORT_COUNT*PTP_TS_WIDTH-1:0] m_axis_sync_tx_cpl_ts,
    output wire [PORT_COUNT*TX_TAG_WIDTH-1:0] m_axis_sync_tx_cpl_tag,
    output wire [PORT_COUNT-1:0] m_axis_sync_tx_tvalid, m_axis_sync_rx_tvalid, m_axis_sync_tx_cpl_valid,
    input  wire [PORT_COUNT-1:0] m_axis_sync_tx_tready, m_axis_sync_rx_tready, m_axis_sync_tx_cpl_ready,

    // The idle ports, by width.
    /* verilator lint_off UNUSED */
    input  wire [2:0] s_axil_app_ctrl_awprot, s_axil_app_ctrl_arprot,
    input  wire m_axil_ctrl_awready, m_axil_ctrl_wready, m_axil_ctrl_bvalid, m_axil_ctrl_arready, m_axil_ctrl_rvalid,
        m_axis_ctrl_dma_read_desc_ready, s_axis_ctrl_dma_read_desc_status_valid, m_axis_ctrl_dma_write_desc_ready,
        s_axis_ctrl_dma_write_desc_status_valid, m_axis_data_dma_read_desc_ready,
        s_axis_data_dma_read_desc_status_valid, m_axis_data_dma_write_desc_ready,
        s_axis_data_dma_write_desc_status_valid, ptp_clk, ptp_rst, ptp_sample_clk, ptp_td_sd, ptp_pps, ptp_pps_str,
        ptp_sync_locked, ptp_sync_ts_rel_step, ptp_sync_ts_tod_step, ptp_sync_pps, ptp_sync_pps_str, m_axis_stat_tready,
        jtag_tms, jtag_tck,
    input  wire [1:0] m_axil_ctrl_bresp, m_axil_ctrl_rresp,
    input  wire [AXIL_CTRL_DATA_WIDTH-1:0] m_axil_ctrl_rdata,
    input  wire [DMA_TAG_WIDTH-1:0] s_axis_ctrl_dma_read_desc_status_tag, s_axis_ctrl_dma_write_desc_status_tag,
        s_axis_data_dma_read_desc_status_tag, s_axis_data_dma_write_desc_status_tag,
    input  wire [3:0] s_axis_ctrl_dma_read_desc_status_error, s_axis_ctrl_dma_write_desc_status_error,
        s_axis_data_dma_read_desc_status_error, s_axis_data_dma_write_desc_status_error,
    input  wire [RAM_SEG_COUNT*RAM_SEL_WIDTH-1:0] ctrl_dma_ram_wr_cmd_sel, ctrl_dma_ram_rd_cmd_sel,
        data_dma_ram_wr_cmd_sel, data_dma_ram_rd_cmd_sel,
    input  wire [RAM_SEG_COUNT*RAM_SEG_BE_WIDTH-1:0] ctrl_dma_ram_wr_cmd_be, data_dma_ram_wr_cmd_be,
    input  wire [RAM_SEG_COUNT*RAM_SEG_ADDR_WIDTH-1:0] ctrl_dma_ram_wr_cmd_addr, ctrl_dma_ram_rd_cmd_addr,
        data_dma_ram_wr_cmd_addr, data_dma_ram_rd_cmd_addr,
    input  wire [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] ctrl_dma_ram_wr_cmd_data, data_dma_ram_wr_cmd_data,
    input  wire [RAM_SEG_COUNT-1:0] ctrl_dma_ram_wr_cmd_valid, ctrl_dma_ram_rd_cmd_valid, ctrl_dma_ram_rd_resp_ready,
        data_dma_ram_wr_cmd_valid, data_dma_ram_rd_cmd_valid, data_dma_ram_rd_resp_ready,
    input  wire [PTP_TS_WIDTH-1:0] ptp_sync_ts_rel,
    input  wire [PTP_PEROUT_COUNT-1:0] ptp_perout_locked, ptp_perout_error, ptp_perout_pulse,
    input  wire [PORT_COUNT-1:0] direct_tx_clk, direct_tx_rst, s_axis_direct_tx_tvalid, s_axis_direct_tx_tlast,
        m_axis_direct_tx_tready, s_axis_direct_tx_cpl_valid, m_axis_direct_tx_cpl_ready, direct_rx_clk, direct_rx_rst,
        s_axis_direct_rx_tvalid, s_axis_direct_rx_tlast, m_axis_direct_rx_tready,
    input  wire [PORT_COUNT*AXIS_DATA_WIDTH-1:0] s_axis_direct_tx_tdata, s_axis_direct_rx_tdata,
    input  wire [PORT_COUNT*AXIS_KEEP_WIDTH-1:0] s_axis_direct_tx_tkeep, s_axis_direct_rx_tkeep,
    input  wire [PORT_COUNT*AXIS_TX_USER_WIDTH-1:0] s_axis_direct_tx_tuser,
    input  wire [PORT_COUNT*PTP_TS_WIDTH-1:0] s_axis_direct_tx_cpl_ts,
    input  wire [PORT_COUNT*TX_TAG_WIDTH-1:0] s_axis_direct_tx_cpl_tag,
    input  wire [PORT_COUNT*AXIS_RX_USER_WIDTH-1:0] s_axis_direct_rx_tuser,
    input  wire [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0] s_axis_if_tx_tdata, s_axis_if_rx_tdata,
    input  wire [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0] s_axis_if_tx_tkeep, s_axis_if_rx_tkeep,
    input  wire [IF_COUNT-1:0] s_axis_if_tx_tvalid, s_axis_if_tx_tlast, m_axis_if_tx_tready, s_axis_if_tx_cpl_valid,
        m_axis_if_tx_cpl_ready, s_axis_if_rx_tvalid, s_axis_if_rx_tlast, m_axis_if_rx_tready,
    input  wire [IF_COUNT*AXIS_IF_TX_ID_WIDTH-1:0] s_axis_if_tx_tid,
    input  wire [IF_COUNT*AXIS_IF_TX_DEST_WIDTH-1:0] s_axis_if_tx_tdest,
    input  wire [IF_COUNT*AXIS_IF_TX_USER_WIDTH-1:0] s_axis_if_tx_tuser,
    input  wire [IF_COUNT*PTP_TS_WIDTH-1:0] s_axis_if_tx_cpl_ts,
    input  wire [IF_COUNT*TX_TAG_WIDTH-1:0] s_axis_if_tx_cpl_tag,
    input  wire [IF_COUNT*AXIS_IF_RX_ID_WIDTH-1:0] s_axis_if_rx_tid,
    input  wire [IF_COUNT*AXIS_IF_RX_DEST_WIDTH-1:0] s_axis_if_rx_tdest,
    input  wire [IF_COUNT*AXIS_IF_RX_USER_WIDTH-1:0] s_axis_if_rx_tuser,
    input  wire [DDR_CH-1:0] ddr_clk, ddr_rst, m_axi_ddr_awready, m_axi_ddr_wready, m_axi_ddr_bvalid, m_axi_ddr_arready,
        m_axi_ddr_rlast, m_axi_ddr_rvalid, ddr_status,
    input  wire [DDR_CH*AXI_DDR_ID_WIDTH-1:0] m_axi_ddr_bid, m_axi_ddr_rid,
    input  wire [DDR_CH*2-1:0] m_axi_ddr_bresp, m_axi_ddr_rresp,
    input  wire [DDR_CH*AXI_DDR_BUSER_WIDTH-1:0] m_axi_ddr_buser,
    input  wire [DDR_CH*AXI_DDR_DATA_WIDTH-1:0] m_axi_ddr_rdata,
    input  wire [DDR_CH*AXI_DDR_RUSER_WIDTH-1:0] m_axi_ddr_ruser,
    input  wire [HBM_CH-1:0] hbm_clk, hbm_rst, m_axi_hbm_awready, m_axi_hbm_wready, m_axi_hbm_bvalid, m_axi_hbm_arready,
        m_axi_hbm_rlast, m_axi_hbm_rvalid, hbm_status,
    input  wire [HBM_CH*AXI_HBM_ID_WIDTH-1:0] m_axi_hbm_bid, m_axi_hbm_rid,
    input  wire [HBM_CH*2-1:0] m_axi_hbm_bresp, m_axi_hbm_rresp,
    input  wire [HBM_CH*AXI_HBM_BUSER_WIDTH-1:0] m_axi_hbm_buser,
    input  wire [HBM_CH*AXI_HBM_DATA_WIDTH-1:0] m_axi_hbm_rdata,
    input  wire [HBM_CH*AXI_HBM_RUSER_WIDTH-1:0] m_axi_hbm_ruser,
    input  wire [APP_GPIO_IN_WIDTH-1:0] gpio_in,
    output wire [AXIL_CTRL_ADDR_WIDTH-1:0] m_axil_ctrl_awaddr, m_axil_ctrl_araddr,
    output wire [2:0] m_axil_ctrl_awprot, m_axil_ctrl_arprot,
    output wire m_axil_ctrl_awvalid, m_axil_ctrl_wvalid, m_axil_ctrl_bready, m_axil_ctrl_arvalid, m_axil_ctrl_rready,
        m_axis_ctrl_dma_read_desc_valid, m_axis_ctrl_dma_write_desc_imm_en, m_axis_ctrl_dma_write_desc_valid,
        m_axis_data_dma_read_desc_valid, m_axis_data_dma_write_desc_imm_en, m_axis_data_dma_write_desc_valid,
        m_axis_stat_tvalid,
    output wire [AXIL_CTRL_DATA_WIDTH-1:0] m_axil_ctrl_wdata,
    output wire [AXIL_CTRL_STRB_WIDTH-1:0] m_axil_ctrl_wstrb,
    output wire [DMA_ADDR_WIDTH-1:0] m_axis_ctrl_dma_read_desc_dma_addr, m_axis_ctrl_dma_write_desc_dma_addr,
        m_axis_data_dma_read_desc_dma_addr, m_axis_data_dma_write_desc_dma_addr,
    output wire [RAM_SEL_WIDTH-1:0] m_axis_ctrl_dma_read_desc_ram_sel, m_axis_ctrl_dma_write_desc_ram_sel,
        m_axis_data_dma_read_desc_ram_sel, m_axis_data_dma_write_desc_ram_sel,
    output wire [RAM_ADDR_WIDTH-1:0] m_axis_ctrl_dma_read_desc_ram_addr, m_axis_ctrl_dma_write_desc_ram_addr,
        m_axis_data_dma_read_desc_ram_addr, m_axis_data_dma_write_desc_ram_addr,
    output wire [DMA_LEN_WIDTH-1:0] m_axis_ctrl_dma_read_desc_len, m_axis_ctrl_dma_write_desc_len,
        m_axis_data_dma_read_desc_len, m_axis_data_dma_write_desc_len,
    output wire [DMA_TAG_WIDTH-1:0] m_axis_ctrl_dma_read_desc_tag, m_axis_ctrl_dma_write_desc_tag,
        m_axis_data_dma_read_desc_tag, m_axis_data_dma_write_desc_tag,
    output wire [DMA_IMM_WIDTH-1:0] m_axis_ctrl_dma_write_desc_imm, m_axis_data_dma_write_desc_imm,
    output wire [RAM_SEG_COUNT-1:0] ctrl_dma_ram_wr_cmd_ready, ctrl_dma_ram_wr_done, ctrl_dma_ram_rd_cmd_ready,
        ctrl_dma_ram_rd_resp_valid, data_dma_ram_wr_cmd_ready, data_dma_ram_wr_done, data_dma_ram_rd_cmd_ready,
        data_dma_ram_rd_resp_valid,
    output wire [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] ctrl_dma_ram_rd_resp_data, data_dma_ram_rd_resp_data,
    output wire [PORT_COUNT-1:0] s_axis_direct_tx_tready, m_axis_direct_tx_tvalid, m_axis_direct_tx_tlast,
        s_axis_direct_tx_cpl_ready, m_axis_direct_tx_cpl_valid, s_axis_direct_rx_tready, m_axis_direct_rx_tvalid,
        m_axis_direct_rx_tlast,
    output wire [PORT_COUNT*AXIS_DATA_WIDTH-1:0] m_axis_direct_tx_tdata, m_axis_direct_rx_tdata,
    output wire [PORT_COUNT*AXIS_KEEP_WIDTH-1:0] m_axis_direct_tx_tkeep, m_axis_direct_rx_tkeep,
    output wire [PORT_COUNT*AXIS_TX_USER_WIDTH-1:0] m_axis_direct_tx_tuser,
    output wire [PORT_COUNT*PTP_TS_WIDTH-1:0] m_axis_direct_tx_cpl_ts,
    output wire [PORT_COUNT*TX_TAG_WIDTH-1:0] m_axis_direct_tx_cpl_tag,
    output wire [PORT_COUNT*AXIS_RX_USER_WIDTH-1:0] m_axis_direct_rx_tuser,
    output wire [IF_COUNT-1:0] s_axis_if_tx_tready, m_axis_if_tx_tvalid, m_axis_if_tx_tlast, s_axis_if_tx_cpl_ready,
        m_axis_if_tx_cpl_valid, s_axis_if_rx_tready, m_axis_if_rx_tvalid, m_axis_if_rx_tlast,
    output wire [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0] m_axis_if_tx_tdata, m_axis_if_rx_tdata,
    output wire [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0] m_axis_if_tx_tkeep, m_axis_if_rx_tkeep,
    output wire [IF_COUNT*AXIS_IF_TX_ID_WIDTH-1:0] m_axis_if_tx_tid,
    output wire [IF_COUNT*AXIS_IF_TX_DEST_WIDTH-1:0] m_axis_if_tx_tdest,
    output wire [IF_COUNT*AXIS_IF_TX_USER_WIDTH-1:0] m_axis_if_tx_tuser,
    output wire [IF_COUNT*PTP_TS_WIDTH-1:0] m_axis_if_tx_cpl_ts,
    output wire [IF_COUNT*TX_TAG_WIDTH-1:0] m_axis_if_tx_cpl_tag,
    output wire [IF_COUNT*AXIS_IF_RX_ID_WIDTH-1:0] m_axis_if_rx_tid,
    output wire [IF_COUNT*AXIS_IF_RX_DEST_WIDTH-1:0] m_axis_if_rx_tdest,
    output wire [IF_COUNT*AXIS_IF_RX_USER_WIDTH-1:0] m_axis_if_rx_tuser,
    output wire [DDR_CH*AXI_DDR_ID_WIDTH-1:0] m_axi_ddr_awid, m_axi_ddr_arid,
    output wire [DDR_CH*AXI_DDR_ADDR_WIDTH-1:0] m_axi_ddr_awaddr, m_axi_ddr_araddr,
    output wire [DDR_CH*8-1:0] m_axi_ddr_awlen, m_axi_ddr_arlen,
    output wire [DDR_CH*3-1:0] m_axi_ddr_awsize, m_axi_ddr_awprot, m_axi_ddr_arsize, m_axi_ddr_arprot,
    output wire [DDR_CH*2-1:0] m_axi_ddr_awburst, m_axi_ddr_arburst,
    output wire [DDR_CH-1:0] m_axi_ddr_awlock, m_axi_ddr_awvalid, m_axi_ddr_wlast, m_axi_ddr_wvalid, m_axi_ddr_bready,
        m_axi_ddr_arlock, m_axi_ddr_arvalid, m_axi_ddr_rready,
    output wire [DDR_CH*4-1:0] m_axi_ddr_awcache, m_axi_ddr_awqos, m_axi_ddr_arcache, m_axi_ddr_arqos,
    output wire [DDR_CH*AXI_DDR_AWUSER_WIDTH-1:0] m_axi_ddr_awuser,
    output wire [DDR_CH*AXI_DDR_DATA_WIDTH-1:0] m_axi_ddr_wdata,
    output wire [DDR_CH*AXI_DDR_STRB_WIDTH-1:0] m_axi_ddr_wstrb,
    output wire [DDR_CH*AXI_DDR_WUSER_WIDTH-1:0] m_axi_ddr_wuser,
    output wire [DDR_CH*AXI_DDR_ARUSER_WIDTH-1:0] m_axi_ddr_aruser,
    output wire [HBM_CH*AXI_HBM_ID_WIDTH-1:0] m_axi_hbm_awid, m_axi_hbm_arid,
    output wire [HBM_CH*AXI_HBM_ADDR_WIDTH-1:0] m_axi_hbm_awaddr, m_axi_hbm_araddr,
    output wire [HBM_CH*8-1:0] m_axi_hbm_awlen, m_axi_hbm_arlen,
    output wire [HBM_CH*3-1:0] m_axi_hbm_awsize, m_axi_hbm_awprot, m_axi_hbm_arsize, m_axi_hbm_arprot,
    output wire [HBM_CH*2-1:0] m_axi_hbm_awburst, m_axi_hbm_arburst,
    output wire [HBM_CH-1:0] m_axi_hbm_awlock, m_axi_hbm_awvalid, m_axi_hbm_wlast, m_axi_hbm_wvalid, m_axi_hbm_bready,
        m_axi_hbm_arlock, m_axi_hbm_arvalid, m_axi_hbm_rready,
    output wire [HBM_CH*4-1:0] m_axi_hbm_awcache, m_axi_hbm_awqos, m_axi_hbm_arcache, m_axi_hbm_arqos,
    output wire [HBM_CH*AXI_HBM_AWUSER_WIDTH-1:0] m_axi_hbm_awuser,
    output wire [HBM_CH*AXI_HBM_DATA_WIDTH-1:0] m_axi_hbm_wdata,
    output wire [HBM_CH*AXI_HBM_STRB_WIDTH-1:0] m_axi_hbm_wstrb,
    output wire [HBM_CH*AXI_HBM_WUSER_WIDTH-1:0] m_axi_hbm_wuser,
    output wire [HBM_CH*AXI_HBM_ARUSER_WIDTH-1:0] m_axi_hbm_aruser,
    output wire [STAT_INC_WIDTH-1:0] m_axis_stat_tdata,
    output wire [STAT_ID_WIDTH-1:0] m_axis_stat_tid,
    output wire [APP_GPIO_OUT_WIDTH-1:0] gpio_out
    /* verilator lint_on UNUSED */
);
    // Verilog-2005 cannot stop with a message, so a module that does not exist names the cause.
    generate
        if (AXIS_SYNC_DATA_WIDTH != 512) weir_needs_AXIS_SYNC_DATA_WIDTH_512 error ();
        else if (AXIL_APP_CTRL_DATA_WIDTH != 32) weir_needs_AXIL_APP_CTRL_DATA_WIDTH_32 error ();
        else if (APP_AXIS_SYNC_ENABLE == 0) weir_needs_APP_AXIS_SYNC_ENABLE_1 error ();
        else if (APP_AXIS_DIRECT_ENABLE != 0) weir_needs_APP_AXIS_DIRECT_ENABLE_0 error ();
        else if (APP_AXIS_IF_ENABLE != 0) weir_needs_APP_AXIS_IF_ENABLE_0 error ();
        else if (APP_CTRL_ENABLE != 0) weir_needs_APP_CTRL_ENABLE_0 error ();
        else if (APP_DMA_ENABLE != 0) weir_needs_APP_DMA_ENABLE_0 error ();
        else if (APP_STAT_ENABLE != 0) weir_needs_APP_STAT_ENABLE_0 error ();
    endgenerate

    localparam TX_USER = TX_TAG_WIDTH + 1, RX_USER = AXIS_SYNC_RX_USER_WIDTH;

    wire [19:0]              awaddr, araddr;
    wire [PORT_COUNT-1:0]    awvalid, awready, wvalid, wready, bvalid, arvalid, arready, rvalid;
    wire [2*PORT_COUNT-1:0]  bresp, rresp;
    wire [32*PORT_COUNT-1:0] rdata;

    assign jtag_tdo = jtag_tdi;

    weir_axil_splitter #(.PORTS(PORT_COUNT), .ADDRESS_BITS(AXIL_APP_CTRL_ADDR_WIDTH)) u_splitter (
        .clock(clk), .reset(rst),
        .s_awaddr(s_axil_app_ctrl_awaddr), .s_awvalid(s_axil_app_ctrl_awvalid), .s_awready(s_axil_app_ctrl_awready),
        .s_wvalid(s_axil_app_ctrl_wvalid), .s_wready(s_axil_app_ctrl_wready),
        .s_bresp(s_axil_app_ctrl_bresp), .s_bvalid(s_axil_app_ctrl_bvalid), .s_bready(s_axil_app_ctrl_bready),
        .s_araddr(s_axil_app_ctrl_araddr), .s_arvalid(s_axil_app_ctrl_arvalid), .s_arready(s_axil_app_ctrl_arready),
        .s_rdata(s_axil_app_ctrl_rdata), .s_rresp(s_axil_app_ctrl_rresp),
        .s_rvalid(s_axil_app_ctrl_rvalid), .s_rready(s_axil_app_ctrl_rready),
        .m_awaddr(awaddr), .m_awvalid(awvalid), .m_awready(awready), .m_wvalid(wvalid), .m_wready(wready),
        .m_bresp(bresp), .m_bvalid(bvalid), .m_araddr(araddr), .m_arvalid(arvalid), .m_arready(arready),
        .m_rdata(rdata), .m_rresp(rresp), .m_rvalid(rvalid)
    );

    genvar n;
    generate for (n = 0; n < PORT_COUNT; n = n + 1) begin : port
        wire [511:0] offered_data, paced_data, received_data;
        wire [63:0]  offered_keep, paced_keep, received_keep;
        wire         offered_last, paced_last, received_last;
        wire         offered_valid, paced_valid, received_valid;
        wire         offered_ready, paced_ready, offered_bad;

        weir_corundum_tx #(.TAG_BITS(TX_TAG_WIDTH), .TIME_BITS(PTP_TS_WIDTH)) u_tx (
            .clock(clk), .reset(rst), .now(ptp_sync_ts_tod),
            .host_data(s_axis_sync_tx_tdata[512*n +: 512]), .host_keep(s_axis_sync_tx_tkeep[64*n +: 64]),
            .host_user(s_axis_sync_tx_tuser[TX_USER*n +: TX_USER]), .host_last(s_axis_sync_tx_tlast[n]),
            .host_valid(s_axis_sync_tx_tvalid[n]), .host_ready(s_axis_sync_tx_tready[n]),
            .to_core_data(offered_data), .to_core_keep(offered_keep), .to_core_last(offered_last),
            .to_core_bad(offered_bad), .to_core_valid(offered_valid), .to_core_ready(offered_ready),
            .from_core_data(paced_data), .from_core_keep(paced_keep), .from_core_last(paced_last),
            .from_core_valid(paced_valid), .from_core_ready(paced_ready),
            .mac_data(m_axis_sync_tx_tdata[512*n +: 512]), .mac_keep(m_axis_sync_tx_tkeep[64*n +: 64]),
            .mac_user(m_axis_sync_tx_tuser[TX_USER*n +: TX_USER]), .mac_last(m_axis_sync_tx_tlast[n]),
            .mac_valid(m_axis_sync_tx_tvalid[n]), .mac_ready(m_axis_sync_tx_tready[n]),
            .mac_completion_time(s_axis_sync_tx_cpl_ts[PTP_TS_WIDTH*n +: PTP_TS_WIDTH]),
            .mac_completion_tag(s_axis_sync_tx_cpl_tag[TX_TAG_WIDTH*n +: TX_TAG_WIDTH]),
            .mac_completion_valid(s_axis_sync_tx_cpl_valid[n]), .mac_completion_ready(s_axis_sync_tx_cpl_ready[n]),
            .completion_time(m_axis_sync_tx_cpl_ts[PTP_TS_WIDTH*n +: PTP_TS_WIDTH]),
            .completion_tag(m_axis_sync_tx_cpl_tag[TX_TAG_WIDTH*n +: TX_TAG_WIDTH]),
            .completion_valid(m_axis_sync_tx_cpl_valid[n]), .completion_ready(m_axis_sync_tx_cpl_ready[n])
        );

        weir_corundum_rx #(.USER_BITS(RX_USER)) u_rx (
            .clock(clk), .reset(rst),
            .mac_user(s_axis_sync_rx_tuser[RX_USER*n +: RX_USER]),
            .mac_valid(s_axis_sync_rx_tvalid[n]), .mac_ready(s_axis_sync_rx_tready[n]),
            .from_core_data(received_data), .from_core_keep(received_keep), .from_core_last(received_last),
            .from_core_valid(received_valid),
            .host_data(m_axis_sync_rx_tdata[512*n +: 512]), .host_keep(m_axis_sync_rx_tkeep[64*n +: 64]),
            .host_user(m_axis_sync_rx_tuser[RX_USER*n +: RX_USER]), .host_last(m_axis_sync_rx_tlast[n]),
            .host_valid(m_axis_sync_rx_tvalid[n]), .host_ready(m_axis_sync_rx_tready[n])
        );

        weir_inline u_core (
            .clock(clk), .reset(rst),
            .s_axil_awaddr(awaddr), .s_axil_awvalid(awvalid[n]), .s_axil_awready(awready[n]),
            .s_axil_wdata(s_axil_app_ctrl_wdata), .s_axil_wstrb(s_axil_app_ctrl_wstrb),
            .s_axil_wvalid(wvalid[n]), .s_axil_wready(wready[n]),
            .s_axil_bresp(bresp[2*n +: 2]), .s_axil_bvalid(bvalid[n]), .s_axil_bready(s_axil_app_ctrl_bready),
            .s_axil_araddr(araddr), .s_axil_arvalid(arvalid[n]), .s_axil_arready(arready[n]),
            .s_axil_rdata(rdata[32*n +: 32]), .s_axil_rresp(rresp[2*n +: 2]),
            .s_axil_rvalid(rvalid[n]), .s_axil_rready(s_axil_app_ctrl_rready),

            .s_axis_tx_tdata(offered_data), .s_axis_tx_tkeep(offered_keep), .s_axis_tx_tlast(offered_last),
            .s_axis_tx_tuser(offered_bad), .s_axis_tx_tvalid(offered_valid), .s_axis_tx_tready(offered_ready),
            .m_axis_tx_tdata(paced_data), .m_axis_tx_tkeep(paced_keep), .m_axis_tx_tlast(paced_last),
            .m_axis_tx_tvalid(paced_valid), .m_axis_tx_tready(paced_ready),

            .s_axis_rx_tdata(s_axis_sync_rx_tdata[512*n +: 512]), .s_axis_rx_tkeep(s_axis_sync_rx_tkeep[64*n +: 64]),
            .s_axis_rx_tlast(s_axis_sync_rx_tlast[n]), .s_axis_rx_tuser(s_axis_sync_rx_tuser[RX_USER*n]),
            .s_axis_rx_tvalid(s_axis_sync_rx_tvalid[n] && s_axis_sync_rx_tready[n]),
            .m_axis_rx_tdata(received_data), .m_axis_rx_tkeep(received_keep), .m_axis_rx_tlast(received_last),
            .m_axis_rx_tvalid(received_valid),

            // The flag of a bad frame goes with its timestamp. The shell has no pause signal, and cannot hold one QP.
            /* verilator lint_off PINCONNECTEMPTY */
            .m_axis_rx_tuser(), .pause_req(8'd0),
            .m_axis_hold_tvalid(), .m_axis_hold_tid(), .m_axis_hold_tdata(), .m_axis_hold_tuser()
            /* verilator lint_on PINCONNECTEMPTY */
        );
    end endgenerate

    assign {
        m_axil_ctrl_awaddr, m_axil_ctrl_araddr, m_axil_ctrl_awprot, m_axil_ctrl_arprot, m_axil_ctrl_awvalid,
        m_axil_ctrl_wvalid, m_axil_ctrl_bready, m_axil_ctrl_arvalid, m_axil_ctrl_rready,
        m_axis_ctrl_dma_read_desc_valid, m_axis_ctrl_dma_write_desc_imm_en, m_axis_ctrl_dma_write_desc_valid,
        m_axis_data_dma_read_desc_valid, m_axis_data_dma_write_desc_imm_en, m_axis_data_dma_write_desc_valid,
        m_axis_stat_tvalid, m_axil_ctrl_wdata, m_axil_ctrl_wstrb, m_axis_ctrl_dma_read_desc_dma_addr,
        m_axis_ctrl_dma_write_desc_dma_addr, m_axis_data_dma_read_desc_dma_addr, m_axis_data_dma_write_desc_dma_addr,
        m_axis_ctrl_dma_read_desc_ram_sel, m_axis_ctrl_dma_write_desc_ram_sel, m_axis_data_dma_read_desc_ram_sel,
        m_axis_data_dma_write_desc_ram_sel, m_axis_ctrl_dma_read_desc_ram_addr, m_axis_ctrl_dma_write_desc_ram_addr,
        m_axis_data_dma_read_desc_ram_addr, m_axis_data_dma_write_desc_ram_addr, m_axis_ctrl_dma_read_desc_len,
        m_axis_ctrl_dma_write_desc_len, m_axis_data_dma_read_desc_len, m_axis_data_dma_write_desc_len,
        m_axis_ctrl_dma_read_desc_tag, m_axis_ctrl_dma_write_desc_tag, m_axis_data_dma_read_desc_tag,
        m_axis_data_dma_write_desc_tag, m_axis_ctrl_dma_write_desc_imm, m_axis_data_dma_write_desc_imm,
        ctrl_dma_ram_wr_cmd_ready, ctrl_dma_ram_wr_done, ctrl_dma_ram_rd_cmd_ready, ctrl_dma_ram_rd_resp_valid,
        data_dma_ram_wr_cmd_ready, data_dma_ram_wr_done, data_dma_ram_rd_cmd_ready, data_dma_ram_rd_resp_valid,
        ctrl_dma_ram_rd_resp_data, data_dma_ram_rd_resp_data, s_axis_direct_tx_tready, m_axis_direct_tx_tvalid,
        m_axis_direct_tx_tlast, s_axis_direct_tx_cpl_ready, m_axis_direct_tx_cpl_valid, s_axis_direct_rx_tready,
        m_axis_direct_rx_tvalid, m_axis_direct_rx_tlast, m_axis_direct_tx_tdata, m_axis_direct_rx_tdata,
        m_axis_direct_tx_tkeep, m_axis_direct_rx_tkeep, m_axis_direct_tx_tuser, m_axis_direct_tx_cpl_ts,
        m_axis_direct_tx_cpl_tag, m_axis_direct_rx_tuser, s_axis_if_tx_tready, m_axis_if_tx_tvalid, m_axis_if_tx_tlast,
        s_axis_if_tx_cpl_ready, m_axis_if_tx_cpl_valid, s_axis_if_rx_tready, m_axis_if_rx_tvalid, m_axis_if_rx_tlast,
        m_axis_if_tx_tdata, m_axis_if_rx_tdata, m_axis_if_tx_tkeep, m_axis_if_rx_tkeep, m_axis_if_tx_tid,
        m_axis_if_tx_tdest, m_axis_if_tx_tuser, m_axis_if_tx_cpl_ts, m_axis_if_tx_cpl_tag, m_axis_if_rx_tid,
        m_axis_if_rx_tdest, m_axis_if_rx_tuser, m_axi_ddr_awid, m_axi_ddr_arid, m_axi_ddr_awaddr, m_axi_ddr_araddr,
        m_axi_ddr_awlen, m_axi_ddr_arlen, m_axi_ddr_awsize, m_axi_ddr_awprot, m_axi_ddr_arsize, m_axi_ddr_arprot,
        m_axi_ddr_awburst, m_axi_ddr_arburst, m_axi_ddr_awlock, m_axi_ddr_awvalid, m_axi_ddr_wlast, m_axi_ddr_wvalid,
        m_axi_ddr_bready, m_axi_ddr_arlock, m_axi_ddr_arvalid, m_axi_ddr_rready, m_axi_ddr_awcache, m_axi_ddr_awqos,
        m_axi_ddr_arcache, m_axi_ddr_arqos, m_axi_ddr_awuser, m_axi_ddr_wdata, m_axi_ddr_wstrb, m_axi_ddr_wuser,
        m_axi_ddr_aruser, m_axi_hbm_awid, m_axi_hbm_arid, m_axi_hbm_awaddr, m_axi_hbm_araddr, m_axi_hbm_awlen,
        m_axi_hbm_arlen, m_axi_hbm_awsize, m_axi_hbm_awprot, m_axi_hbm_arsize, m_axi_hbm_arprot, m_axi_hbm_awburst,
        m_axi_hbm_arburst, m_axi_hbm_awlock, m_axi_hbm_awvalid, m_axi_hbm_wlast, m_axi_hbm_wvalid, m_axi_hbm_bready,
        m_axi_hbm_arlock, m_axi_hbm_arvalid, m_axi_hbm_rready, m_axi_hbm_awcache, m_axi_hbm_awqos, m_axi_hbm_arcache,
        m_axi_hbm_arqos, m_axi_hbm_awuser, m_axi_hbm_wdata, m_axi_hbm_wstrb, m_axi_hbm_wuser, m_axi_hbm_aruser,
        m_axis_stat_tdata, m_axis_stat_tid, gpio_out
    } = 0;
endmodule

`default_nettype wire
