// No frame starts on a priority that has been paused for 32 cycles, not counting those in which the MAC holds up a beat.
`include "clearing.sv"
`define TIMERS u_pause_timers
`include "pause_time.sv"

wire by_frame;
any_constant any_source (clock, by_frame);
wire is_paused = (by_frame ? told && u_pause_timers.enabled[watched] : pause_req[watched])
    && u_merge.control_priority != watched;

// `told` rises a cycle after the parser's `pause`, and the cycles since the PFC frame count too.
localparam BOUND = 32 - PARSER_CYCLES - 1;
wire moves = !m_axis_tx_tvalid || m_axis_tx_tready;
reg [4:0] paused_for = 0;
always @(posedge clock) paused_for <= `RESET || !is_paused ? 0 : paused_for + (moves && paused_for < BOUND);

// The merge does not look at data, so bit 0 can mark the first beat of a frame from the watched lane.
// The lanes give that beat within eight advances of its claim.
reg [7:0] claimed = 0;
always @(posedge clock) begin
    if (u_lanes.advance) claimed <= {claimed, u_lanes.claim && u_lanes.claim_lane == watched};
    if (clearing) claimed <= 0;
end
always @* assume (!u_control_builder.word_data[0] && (!u_lanes.fetched_data[0] || claimed != 0));
wire starts = m_axis_tx_tvalid && m_axis_tx_tdata[0];

always @* begin
    if (paused_for == BOUND) obeys: assert (!starts);
    starts_within_the_bound: cover (paused_for >= 3 && starts);
    serves_another_priority: cover (paused_for == BOUND && u_lanes.claim && by_frame);
end
