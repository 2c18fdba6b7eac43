// Gives each port's core 4 KiB of one AXI4-Lite bus: port n has the addresses from n * 0x1000.
//
// One write and one read may be under way. The signals that this module lacks go from the bus to every core.
`default_nettype none

module weir_axil_splitter #(
    parameter PORTS = 2,
    parameter ADDRESS_BITS = 20
) (
    input  wire                    clock,
    input  wire                    reset,

    input  wire [ADDRESS_BITS-1:0] s_awaddr, s_araddr,
    input  wire                    s_awvalid, s_wvalid, s_bready, s_arvalid, s_rready,
    output wire                    s_awready, s_wready, s_bvalid, s_arready, s_rvalid,
    output wire [1:0]              s_bresp, s_rresp,
    output wire [31:0]             s_rdata,

    output reg  [19:0]             m_awaddr = 0,
    output reg  [19:0]             m_araddr = 0,
    output reg  [PORTS-1:0]        m_awvalid = 0,
    output reg  [PORTS-1:0]        m_arvalid = 0,
    output wire [PORTS-1:0]        m_wvalid,
    input  wire [PORTS-1:0]        m_awready, m_wready, m_bvalid, m_arready, m_rvalid,
    input  wire [2*PORTS-1:0]      m_bresp, m_rresp,
    input  wire [32*PORTS-1:0]     m_rdata
);
    localparam PORT_BITS = PORTS > 1 ? $clog2(PORTS) : 1;
    localparam [PORTS-1:0] FIRST = 1;
    // An access beyond the last port goes here in port 0, which answers as for any address without a register.
    localparam [19:0] UNMAPPED = 20'hffc;

    function is_mapped(input [ADDRESS_BITS-1:0] address);
        is_mapped = |(FIRST << (address >> 12));
    endfunction

    function [PORT_BITS-1:0] port_of(input [ADDRESS_BITS-1:0] address);
        port_of = is_mapped(address) ? address[12 +: PORT_BITS] : 0;
    endfunction

    function [19:0] offset_of(input [ADDRESS_BITS-1:0] address);
        offset_of = is_mapped(address) ? {8'd0, address[11:0]} : UNMAPPED;
    endfunction

    reg                 is_writing = 0, is_reading = 0;
    reg [PORT_BITS-1:0] write_port = 0, read_port = 0;
    reg [PORTS-1:0]     awaits_data = 0;

    assign m_wvalid = s_wvalid ? awaits_data : 0;
    assign s_awready = |(m_awvalid & m_awready);
    assign s_wready = |(awaits_data & m_wready);
    assign s_bvalid = m_bvalid[write_port];
    assign s_bresp = m_bresp[2*write_port +: 2];
    assign s_arready = |(m_arvalid & m_arready);
    assign s_rvalid = m_rvalid[read_port];
    assign s_rresp = m_rresp[2*read_port +: 2];
    assign s_rdata = m_rdata[32*read_port +: 32];

    always @(posedge clock) begin
        if (s_awready) m_awvalid <= 0;
        if (s_wvalid && s_wready) awaits_data <= 0;
        if (s_bvalid && s_bready) is_writing <= 0;
        if (s_awvalid && !is_writing) begin
            is_writing <= 1;
            write_port <= port_of(s_awaddr);
            m_awaddr <= offset_of(s_awaddr);
            m_awvalid <= FIRST << port_of(s_awaddr);
            awaits_data <= FIRST << port_of(s_awaddr);
        end

        if (s_arready) m_arvalid <= 0;
        if (s_rvalid && s_rready) is_reading <= 0;
        if (s_arvalid && !is_reading) begin
            is_reading <= 1;
            read_port <= port_of(s_araddr);
            m_araddr <= offset_of(s_araddr);
            m_arvalid <= FIRST << port_of(s_araddr);
        end

        if (reset) {is_writing, is_reading, m_awvalid, awaits_data, m_arvalid} <= 0;
    end
endmodule

`default_nettype wire
