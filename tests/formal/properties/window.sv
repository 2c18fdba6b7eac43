// A QP's request is granted only while its bytes in flight are below its window, and for at most its MTU.
`include "clearing.sv"
`include "walk.sv"
`define LEDGER u_pacer.u_ledger
`define TABLE u_pacer.u_ledger.u_accounts
`define MEMORY u_pacer.u_ledger.u_accounts.u_entries
`define GRANTS u_pacer.u_grant_queue

// The table's memory gives back what was last written for the QP, or anything if it is read while it is written.
wire writes = `MEMORY.write && `MEMORY.write_address[9:0] == watched;
reg [68:0] stored = 0, fetched = 0;
reg is_fetched = 1'b0;
wire [68:0] newest = writes ? {`TABLE.written_in_flight, `TABLE.written_window, `TABLE.written_mtu} : stored;
always @(posedge clock) begin
    stored <= newest;
    is_fetched <= `MEMORY.read && `MEMORY.read_address[9:0] == watched && !writes;
    fetched <= stored;
end
always @* if (is_fetched) assume (fetched == {
    `TABLE.entries_read_data_in_flight, `TABLE.entries_read_data_window, `TABLE.entries_read_data_mtu});

// The manual's account of the QP, kept from the events that the ledger has applied.
wire [4:0] kind = `LEDGER.applied_event;
wire applies = `LEDGER.applied_valid && `LEDGER.applied_qp[9:0] == watched;
wire is_request = applies && !`LEDGER.applied_response;
wire granted = is_request && `LEDGER.outcome_granted;
wire retires = is_request && (kind == `LEDGER.PACER_EVENT_ACKED || kind == `LEDGER.PACER_EVENT_REWIND
    || kind == `LEDGER.PACER_EVENT_TIMEOUT || kind == `LEDGER.PACER_EVENT_UNUSED || kind == `LEDGER.PACER_EVENT_CANCEL);
wire load_flushes;
delay #(1, 2) decoding (clock, 1'b0, `LEDGER.load_flushes, load_flushes);
wire loads = applies && kind == `LEDGER.PACER_EVENT_LOAD;
wire flushes = applies && (kind == `LEDGER.PACER_EVENT_RESET || kind == `LEDGER.PACER_EVENT_FLUSH
    || `LEDGER.applied_is_dropped || (loads && load_flushes));
wire [31:0] bytes = `LEDGER.applied_bytes;

// An event is `applied` one cycle after the table is written.
wire is_limited;
wire [23:0] limit_window, loaded_window;
wire [12:0] loaded_mtu;
delay #(62) applying (clock, 1'b0,
    {`LEDGER.window, |`LEDGER.load_setup_algorithm_law, `LEDGER.load_setup_window, `LEDGER.load_setup_mtu},
    {limit_window, is_limited, loaded_window, loaded_mtu});

reg [31:0] in_flight = 0;
reg [23:0] window = 0;
reg [12:0] mtu = 0;
wire [31:0] next_in_flight = granted ? in_flight + bytes
    : retires && bytes <= in_flight ? in_flight - bytes
    : retires || flushes ? 0 : in_flight;
wire [23:0] next_window = applies && `LEDGER.applied_is_limit ? limit_window : loads && !is_limited ? loaded_window : window;
wire [12:0] next_mtu = loads ? loaded_mtu : mtu;
always @(posedge clock) {in_flight, window, mtu} <= clearing ? 0 : {next_in_flight, next_window, next_mtu};

wire was_granted;
wire [12:0] allowance;
delay #(14, GRANT_CYCLES) granting (clock, 1'b0, {granted, bytes[12:0]}, {was_granted, allowance});
wire is_queued = `GRANTS.push && `GRANTS.entry_qp[9:0] == watched && !`GRANTS.entry_user[0];

always @* if (!clearing) begin
    if (granted) is_within_the_window: assert (window == 0 || in_flight < window);
    if (granted) is_within_the_mtu: assert (bytes <= mtu);
    if (is_queued) queues_no_other_grant: assert (was_granted && `GRANTS.entry_allowance == allowance);
    passes_the_window_by_a_packet: cover (granted && window != 0 && in_flight != 0 && next_in_flight > window);
    queues_a_grant: cover (is_queued);
    lemma_stored: assert (newest == {next_in_flight, next_window, next_mtu});
end
always @* if (clearing && cleared && &walked) lemma_cleared: assert (newest == 0);
