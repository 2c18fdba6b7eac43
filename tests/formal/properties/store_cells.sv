// A store of the default switch. Its list of free nodes is the same module.
localparam BITS = 11;
`include "free_order.sv"

always @* if (started) takes_one_back: cover (has_come_back && is_in_ring);
