// The queues of new rates and of restarts never overflow, though CNPs, notices and counts cannot be held up.
`include "clearing.sv"
`include "held_loads.sv"
`include "late_limits.sv"

// Each of those frames has two beats. It brings the reaction point a CNP, or the shell an answer.
wire frame = $anyseq;
wire had_frame, may_answer;
delay spacing (clock, 1'b0, frame, had_frame);
delay #(1, ANSWER_CYCLES - CNP_CYCLES) looking_up (clock, 1'b0, frame && !u_reaction.cnp_valid, may_answer);
always @* assume (!(frame && had_frame) && (frame || !u_reaction.cnp_valid) && (may_answer || !u_shell.answer_valid));

no_overflow #(1) restarts (clearing, u_reaction.u_restarts.push, u_reaction.u_restarts.level);
no_overflow #(12, 128) updates (clearing, u_pacer.u_intake.u_updates.push, u_pacer.u_intake.u_updates.level);

`define EVENTS u_shell.u_intake
`define RESTARTS u_reaction.u_restarts
`define HAZARDS u_reaction.u_hazard_unit
`define PACING u_pacer.u_reciprocal
`define LIMITER u_pacer.u_limiter
`define UPDATES u_pacer.u_intake.u_updates

function automatic [7:0] ones(input [20:0] bits);
    integer i;
    ones = 0;
    for (i = 0; i < 21; i++) ones = ones + bits[i];
endfunction

// An event of the shell may become a limit and a restart, that a request to the reaction point, and that a new rate.
wire has_event = `EVENTS.chosen_valid, restarts_dcqcn = `RESTARTS.valid && `RESTARTS.pop;
wire asks = !restarts_dcqcn && (u_reaction.cnp_valid || u_reaction.load_waits || !u_reaction.hold);
wire [7:0] in_the_limiter =
    ones({`LIMITER.coming_0_valid, `LIMITER.coming_1_valid, `LIMITER.coming_2_valid, `LIMITER.coming_3_valid});
wire [7:0] in_the_reaction = ones({
    u_reaction.chosen_valid, `HAZARDS.newest_valid, `HAZARDS.stages_0_leaving_valid, `HAZARDS.stages_1_leaving_valid,
    `HAZARDS.stages_2_leaving_valid, `HAZARDS.stages_3_leaving_valid, `HAZARDS.stages_4_leaving_valid,
    `HAZARDS.stages_5_leaving_valid, `HAZARDS.stages_6_leaving_valid, `HAZARDS.stages_7_leaving_valid,
    `HAZARDS.stages_8_leaving_valid, `HAZARDS.stages_9_leaving_valid, `HAZARDS.stages_10_leaving_valid,
    `HAZARDS.stages_11_leaving_valid, `HAZARDS.stages_12_leaving_valid, u_reaction.committed_update,
    `PACING.measured_valid, `PACING.normalised_valid, `PACING.looking_valid, `PACING.found_valid
});

// Each tally joins just two others, since a long sum is too hard for the solver.
wire [7:0] events, limits, excuses, restarts_due, requests, rates, slots;
tally #(21) lemma_events (clock, {has_event}, {u_shell.limit_valid}, ones(in_the_laws) + owed, events);
tally #(25) lemma_limits (clock, {has_event}, {`LIMITER.announced_valid}, events + in_the_limiter, limits);
tally #(26) lemma_excuses (clock, {has_event}, {`RESTARTS.push}, events + ones(restarting), excuses);
wire [7:0] restarts_under_way = excuses + `RESTARTS.level + `RESTARTS.valid;
tally #(30) lemma_restarts_due (clock, {has_event}, {restarts_dcqcn}, restarts_under_way, restarts_due);
tally #(21) lemma_requests (clock, {asks || restarts_dcqcn}, {`UPDATES.push}, in_the_reaction, requests);
tally #(51, 2) lemma_rates (clock, {has_event, asks}, {1'b0, `UPDATES.push}, restarts_due + requests, rates);
tally #(76, 3) lemma_slots (
    clock, {has_event, has_event, asks}, {1'b0, `UPDATES.push, `LIMITER.announced_valid}, rates + limits, slots);
wire [7:0] to_choose = ones({may_answer, `EVENTS.early_valid, `EVENTS.load_waits, !has_started, has_event});
wire [7:0] to_come = 8'd2 * to_choose + u_reaction.load_waits + `UPDATES.valid + !had_frame;

// While a queue holds something, each cycle does one piece of its work, and no two cycles bring more than two.
always @* if (!clearing) begin
    lemma_restarts: assert (8'd2 * (restarts_under_way + has_event) + !`EVENTS.phase + !had_frame <= 8'd60);
    lemma_updates: assert (to_come + slots + `UPDATES.level <= 9'd127);
end

// The search for a full queue has one run to try: a flood of notices, in which each request moves a rate.
always @* begin
    guide_resets_once: assume (!started || !clearing);
    guide_floods: assume (frame != had_frame && !u_reaction.cnp_valid && u_shell.answer_valid == may_answer);
    guide_limits: assume (u_shell.limit_valid == is_due && u_shell.excuse_restarts == restarting[RESTART_CYCLES-1]);
    guide_moves: assume (u_reaction.rates_done_valid && u_reaction.rates_done_action == u_reaction.ACTION_CUT);
    guide_rests: assume (!`HAZARDS.finished_superseded && !u_pacer.u_ready.pops && !u_loader.load_valid);
    guide_is_idle: assume (!u_loader.starts_law && !u_shell.happening_valid && !`EVENTS.timer_valid);
end
