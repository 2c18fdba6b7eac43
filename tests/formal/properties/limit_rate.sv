// The laws keep each QP's rate between 1 Mb/s and the QP's own highest, whatever its events and the rest of its state.
wire [19:0] highest;
any_constant #(20) any_highest (clock, highest);

// The state begins with the rate that the QP was loaded with, in Mb/s. Paces are in sixteenths of that.
wire [19:0] ceiling = {u_laws.state_1, u_laws.state_0}, next_ceiling = {u_laws.next_state_1, u_laws.next_state_0};
wire has_state, has_pace;
delay #(1, 11) to_state (clock, 1'b0, u_laws.valid, has_state);
delay #(1, 16) to_pace (clock, 1'b0, u_laws.valid, has_pace);
always @* begin
    // The memory of states gives only what was written to it.
    if (started) assume (ceiling != 0 && ceiling <= highest);
    assume (u_laws.loaded_line_rate != 0 && u_laws.loaded_line_rate <= highest);
    if (has_state) keeps_its_ceiling: assert (next_ceiling != 0 && next_ceiling <= highest);
    if (has_pace) stays_in_bounds: assert (u_laws.paced_rate >= 16 && u_laws.paced_rate <= {highest, 4'd0});
    falls_to_the_lowest: cover (has_pace && u_laws.paced_rate == 16 && highest > 1);
    rises_to_the_highest: cover (has_pace && u_laws.paced_rate == {highest, 4'd0} && highest > 1);
end
