// DCQCN keeps each QP's rate and target between the lowest rate that is set and the QP's own highest.
`include "clearing.sv"

wire [16:0] lowest;
any_constant #(17) any_lowest (clock, lowest);
always @* if (started) assume (settings_rpg_min_rate >= lowest
    && (settings_rate_to_set_on_first_cnp == 0 || settings_rate_to_set_on_first_cnp >= lowest));

wire [19:0] highest;
any_constant #(20) any_highest (clock, highest);
always @* assume (load_setup_rate <= highest);

// The ceiling is the rate that the QP was loaded with, in Mb/s. Rates are in sixteenths of that.
function is_bounded(input [19:0] ceiling, input [23:0] rate, input [19:0] lowest);
    is_bounded = rate <= {ceiling, 4'd0} && (ceiling < lowest || rate >= {lowest, 4'd0});
endfunction
`define IS_SOUND(ceiling, rate, target) \
    (ceiling <= highest && is_bounded(ceiling, rate, lowest) && is_bounded(ceiling, target, lowest))

// The two halves of a cut's product.
product_bound #(17) low (clock, u_rates.u_taken.u_low.a, u_rates.u_taken.u_low.product);
product_bound #(7) high (clock, u_rates.u_taken.u_high.a, u_rates.u_taken.u_high.product);

wire has_read;
delay reading_a_state (clock, 1'b0, u_states.read, has_read);
always @* begin
    // The memory of states gives only what was written to it.
    if (has_read) assume (`IS_SOUND(states_read_data_ceiling, states_read_data_rate, states_read_data_target_rate));

    stays_within_its_bounds: assert (`IS_SOUND(rates_result_ceiling, rates_result_rate, rates_result_target_rate));
    is_cut_to_the_lowest: cover (rates_done_valid && rates_result_rate == {lowest, 4'd0} && lowest > 1
        && rates_done_rate_before > rates_result_rate);
    rises_to_the_highest: cover (rates_done_valid && rates_result_rate == {highest, 4'd0}
        && rates_result_timer_steps != 0 && rates_done_rate_before < rates_result_rate);
end
