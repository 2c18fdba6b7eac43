// AXI4-Lite at either core's ports, and which accesses it refuses.
`define BUS_CLOCK clock
`define BUS_RESET `RESET
`include "axi_lite.sv"

reg partial = 1'b0;
always @(posedge clock) if (data_taken) partial <= s_axil_wstrb != 4'hf;
always @* begin
    if (s_axil_bvalid) refuses_partial_writes: assert (s_axil_bresp == 2'd2 || (s_axil_bresp == 2'd0 && !partial));
    if (s_axil_rvalid) refuses_no_read: assert (s_axil_rresp == 2'd0);
    refuses_a_write: cover (s_axil_bvalid && partial);
    refuses_a_value: cover (s_axil_bvalid && !partial && s_axil_bresp == 2'd2);
    takes_a_value: cover (s_axil_bvalid && s_axil_bresp == 2'd0);
end
