// Takes one port's frames to the core and on to the MAC, and completes each of the host's descriptors once.
//
// Corundum retires its few descriptors in order, so one that waited for a paced frame would stop the whole interface.
// A frame is therefore completed as the core takes it, with that moment's time, and leaves with tag 0. The MAC's
// completion of it is discarded. PTP frames need the MAC's own time, so they go round the core with their tags.
`default_nettype none

module weir_corundum_tx #(
    parameter TAG_BITS = 16,
    parameter TIME_BITS = 96
) (
    input  wire                 clock,
    input  wire                 reset,
    input  wire [TIME_BITS-1:0] now,

    // `user` is the tag above the flag of a bad frame.
    input  wire [511:0]         host_data,
    input  wire [63:0]          host_keep,
    input  wire [TAG_BITS:0]    host_user,
    input  wire                 host_last, host_valid,
    output wire                 host_ready,

    output reg  [511:0]         to_core_data = 0,
    output reg  [63:0]          to_core_keep = 0,
    output reg                  to_core_last = 1,
    output wire                 to_core_bad, to_core_valid,
    input  wire                 to_core_ready,

    input  wire [511:0]         from_core_data,
    input  wire [63:0]          from_core_keep,
    input  wire                 from_core_last, from_core_valid,
    output wire                 from_core_ready,

    output wire [511:0]         mac_data,
    output wire [63:0]          mac_keep,
    output wire [TAG_BITS:0]    mac_user,
    output wire                 mac_last, mac_valid,
    input  wire                 mac_ready,

    input  wire [TIME_BITS-1:0] mac_completion_time,
    input  wire [TAG_BITS-1:0]  mac_completion_tag,
    input  wire                 mac_completion_valid,
    output wire                 mac_completion_ready,

    output reg  [TIME_BITS-1:0] completion_time = 0,
    output reg  [TAG_BITS-1:0]  completion_tag = 0,
    output reg                  completion_valid = 0,
    input  wire                 completion_ready
);
    localparam [15:0] VLAN = 16'h8100, PTP = 16'h88f7, IPV4 = 16'h0800, IPV6 = 16'h86dd, PTP_EVENT_PORT = 16'd319;
    localparam [7:0] IPV4_WITHOUT_OPTIONS = 8'h45, UDP = 8'd17;

    function [15:0] field(input [511:0] beat, input integer at);
        field = {beat[8*at +: 8], beat[8*at+8 +: 8]};
    endfunction

    // Whether a first beat is PTP, if its Ethernet header ends before this byte.
    function has_ptp(input [511:0] beat, input integer at);
        case (field(beat, at - 2))
            PTP: has_ptp = 1;
            IPV4: has_ptp = beat[8*at +: 8] == IPV4_WITHOUT_OPTIONS && beat[8*(at+9) +: 8] == UDP
                && field(beat, at + 22) == PTP_EVENT_PORT;
            IPV6: has_ptp = beat[8*(at+6) +: 8] == UDP && field(beat, at + 42) == PTP_EVENT_PORT;
            default: has_ptp = 0;
        endcase
    endfunction

    // The host's latest beat is in `to_core_*`, whichever way it goes.
    reg [TAG_BITS:0] user = 0;
    reg              has_beat = 0;
    reg              is_ptp = 0;
    reg              is_ptps_turn = 0;

    // Only the host's tags have the top bit.
    wire mac_completes = mac_completion_valid && mac_completion_tag[TAG_BITS-1];
    wire core_takes = to_core_valid && to_core_ready;

    assign host_ready = !has_beat || core_takes || (is_ptps_turn && mac_ready);
    assign to_core_bad = user[0];
    assign to_core_valid = has_beat && !is_ptp && !(to_core_last && (completion_valid || mac_completes));
    assign from_core_ready = mac_ready && !is_ptps_turn;
    assign {mac_data, mac_keep, mac_user, mac_last, mac_valid} = is_ptps_turn
        ? {to_core_data, to_core_keep, user, to_core_last, has_beat}
        : {from_core_data, from_core_keep, {TAG_BITS+1{1'b0}}, from_core_last, from_core_valid};
    assign mac_completion_ready = !(mac_completes && completion_valid);

    always @(posedge clock) begin
        if (host_ready) has_beat <= host_valid;
        if (host_ready && host_valid) begin
            {to_core_data, to_core_keep, user, to_core_last} <= {host_data, host_keep, host_user, host_last};
            if (to_core_last) is_ptp <= field(host_data, 12) == VLAN ? has_ptp(host_data, 18) : has_ptp(host_data, 14);
        end

        // The core leaves no gap inside a frame, so it is between two whenever it has no beat.
        if (!mac_valid || (mac_ready && mac_last)) begin
            if (!is_ptps_turn) is_ptps_turn <= has_beat && is_ptp;
            else if (mac_valid) is_ptps_turn <= 0;
        end

        if (completion_valid) completion_valid <= !completion_ready;
        else begin
            completion_valid <= mac_completes || (core_takes && to_core_last);
            completion_time <= mac_completes ? mac_completion_time : now;
            completion_tag <= mac_completes ? mac_completion_tag : user[TAG_BITS:1];
        end

        if (reset) begin
            {has_beat, is_ptps_turn, completion_valid} <= 0;
            to_core_last <= 1;
        end
    end
endmodule

`default_nettype wire
