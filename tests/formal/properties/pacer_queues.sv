// The pacer's queues never overflow. That of new rates has a proof of its own.
`include "clearing.sv"
`define UPDATES u_intake.u_updates

// The queue of new rates gives back only what it was given.
function is_update(input [4:0] kind);
    is_update = kind == u_intake.PACER_EVENT_RATE || kind == u_ledger.PACER_EVENT_LOAD || kind == u_meter.PACER_EVENT_CUT;
endfunction
always @* begin
    if (`UPDATES.push) lemma_update: assert (is_update(`UPDATES.entry_event));
    if (`UPDATES.valid) assume (is_update(`UPDATES.head_event));
end

no_overflow grants (clearing, u_grant_queue.push, u_grant_queue.level);
no_overflow feedback (clearing, u_feedback_queue.push, u_feedback_queue.level);
no_overflow gaps (clearing, u_gap_queue.push, u_gap_queue.level);
no_overflow expected (clearing, u_expected_queue.push, u_expected_queue.level);
no_overflow happenings (clearing, u_happening_queue.push, u_happening_queue.level);
always @* if (!clearing) backlog_has_room: assert (u_backlog.level + u_backlog.happening_valid <= 1024);
no_overflow transport (clearing, u_intake.u_transport.u_queue.push, u_intake.u_transport.u_queue.level);
no_overflow #(2) hits (clearing, u_alarms.u_hits.u_queue.push, u_alarms.u_hits.u_queue.level);
