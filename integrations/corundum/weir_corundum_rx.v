// Gives one port's received frames what the core's receive path lacks: their timestamps, and back-pressure.
`default_nettype none

module weir_corundum_rx #(
    parameter USER_BITS = 97
) (
    input  wire                 clock,
    input  wire                 reset,

    // `user` is the timestamp above the flag of a bad frame. The core gets each beat that is taken here.
    input  wire [USER_BITS-1:0] mac_user,
    input  wire                 mac_valid,
    output reg                  mac_ready = 0,

    input  wire [511:0]         from_core_data,
    input  wire [63:0]          from_core_keep,
    input  wire                 from_core_last, from_core_valid,

    output wire [511:0]         host_data,
    output wire [63:0]          host_keep,
    output wire [USER_BITS-1:0] host_user,
    output wire                 host_last, host_valid,
    input  wire                 host_ready
);
    // A beat leaves the core three cycles after it came, or a first beat two after the second. Either way it is the
    // latest that had come three cycles ago, so its `user` needs no queue, and goes with it if it is filtered.
    reg [USER_BITS-1:0] latest = 0, later = 0, user = 0;

    reg [512+64+USER_BITS:0] queue [0:15];
    reg [3:0]                head = 0, tail = 0;

    assign {host_data, host_keep, host_user, host_last} = queue[head];
    assign host_valid = head != tail;

    always @(posedge clock) begin
        if (mac_valid && mac_ready) latest <= mac_user;
        {later, user} <= {latest, later};

        if (from_core_valid) begin
            queue[tail] <= {from_core_data, from_core_keep, user, from_core_last};
            tail <= tail + 4'd1;
        end
        if (host_valid && host_ready) head <= head + 4'd1;
        // The rest is for the beats that are under way.
        mac_ready <= tail - head < 4'd8;

        if (reset) {head, tail, mac_ready} <= 0;
    end
endmodule

`default_nettype wire
