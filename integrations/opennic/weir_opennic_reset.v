// Turns OpenNIC's request for a reset, a pulse on `axil_aclk`, into a reset on a MAC's clock.
//
// That clock may stand still while the MAC is reset too, so the request is held until the core has seen it.
`default_nettype none

module weir_opennic_reset (
    input  wire axil_aclk,
    input  wire mod_rstn,
    output reg  mod_rst_done = 0,

    input  wire cmac_clk,
    output wire reset
);
    // The shell's own resets last 100 cycles, and may cut a frame short. The core's outlasts them.
    reg [7:0] elapsed = 0;
    reg       request = 1;
    wire      seen;

    weir_synchronizer u_request (.clock(cmac_clk), .foreign(request), .level(reset));
    weir_synchronizer u_seen (.clock(axil_aclk), .foreign(reset), .level(seen));

    always @(posedge axil_aclk) begin
        if (!elapsed[7]) elapsed <= elapsed + 8'd1;
        else if (seen) request <= 0;
        mod_rst_done <= !request && !seen;

        if (!mod_rstn) begin
            elapsed <= 0;
            request <= 1;
            mod_rst_done <= 0;
        end
    end
endmodule

`default_nettype wire
