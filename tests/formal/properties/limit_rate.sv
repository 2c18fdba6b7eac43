// ENCC and Dart keep each QP's rate between 1 Mb/s and the QP's own highest, whatever notices and counts say.
`include "clearing.sv"

wire [19:0] highest;
any_constant #(20) any_highest (clock, highest);
wire loads = u_states.write && applying_event == LIMITS_EVENT_LOAD;
always @* begin
    assume (load_setup_rate <= highest && (load_setup_rate != 0 || !loads));
    if (round_valid) assume (round_event != LIMITS_EVENT_NOTICE && round_event != LIMITS_EVENT_COUNT);
end

// The ceiling is the rate that the QP was loaded with, in Mb/s. Rates are in sixteenths of that.
`define IS_SOUND(limited, ceiling, rate) (!(limited) || (ceiling <= highest && rate >= 16 && rate <= {ceiling, 4'd0}))
`define REFERENCES u_encc_law.u_offers.u_references

wire has_state, has_reference;
delay #(2) fetching (clock, 1'b0, {u_states.u_entries.read, `REFERENCES.read}, {has_state, has_reference});
always @* begin
    // The memories of states and of references give only what was written to them.
    if (has_state) assume (`IS_SOUND(u_states.entries_read_data_encc || u_states.entries_read_data_dart,
        u_states.entries_read_data_ceiling, u_states.entries_read_data_rate));
    if (has_reference) assume (`REFERENCES.read_data[23:0] >= 16);
    if (`REFERENCES.write) lemma_reference: assert (`REFERENCES.write_data[23:0] >= 16);

    stays_within_its_ceiling: assert (
        `IS_SOUND(u_states.updated_encc || u_states.updated_dart, u_states.updated_ceiling, u_states.updated_rate));
    if (limit_valid) stays_within_its_bounds: assert (limit_rate >= 16 && limit_rate <= {highest, 4'd0});
    falls_to_the_lowest: cover (limit_valid && limit_rate == 16 && commit_event == LIMITS_EVENT_NOTICE && highest > 1);
    rises_to_the_highest: cover (limit_valid && limit_rate == {highest, 4'd0} && commit_event == LIMITS_EVENT_ROUND);
end
