// The later packets of a deflected message take its first packet's port, until it ends or ages. No others are steered so.
wire [7:0] live = started ? ~unused : 8'd0;
wire [15:0] lid;
any_constant #(16) any_lid (clock, lid);
wire [23:0] qpn;
any_constant #(24) any_qpn (clock, qpn);
// The lookup names no detour, as deflection_path.sv proves.
always @* assume (routed_detour == 0);

// The packet that is steered now.
wire is_watched, is_part, starts, ends, has_tokens, is_routed;
delay #(6) looking_ahead (clock, 1'b0, {
    routing_late_lid == lid && routing_late_qpn == qpn,
    routing_late_is_part, routing_late_starts, routing_late_ends, routing_late_has_tokens, candidates_valid
}, {is_watched, is_part, starts, ends, has_tokens, is_routed});
wire is_ours = is_watched && is_part && is_routed;
wire is_begun = steered_detour == DETOUR_BEGUN;
wire is_followed = steered_detour == DETOUR_FOLLOWED;

reg on_detour = 1'b0, silent = 1'b0;
reg [4:0] detour = 0;
wire continues = is_ours && on_detour && has_tokens && !starts;
always @(posedge clock) begin
    if (period_ends && silent) on_detour <= 1'b0;
    if (is_ours) on_detour <= (is_begun || continues) && !ends;
    if (is_ours && is_begun) detour <= steered_port;
    silent <= period_ends || (silent && !is_ours);
    if (reset) on_detour <= 1'b0;
end

wire [7:0] holds, same_port;
`define ENTRY(i, entry_lid, entry_qpn, entry_port) \
    assign holds[i] = live[i] && entry_lid == lid && entry_qpn == qpn; \
    assign same_port[i] = entry_port == detour;
`ENTRY(0, entries_0_lid, entries_0_qpn, entries_0_port)
`ENTRY(1, entries_1_lid, entries_1_qpn, entries_1_port)
`ENTRY(2, entries_2_lid, entries_2_qpn, entries_2_port)
`ENTRY(3, entries_3_lid, entries_3_qpn, entries_3_port)
`ENTRY(4, entries_4_lid, entries_4_qpn, entries_4_port)
`ENTRY(5, entries_5_lid, entries_5_qpn, entries_5_port)
`ENTRY(6, entries_6_lid, entries_6_qpn, entries_6_port)
`ENTRY(7, entries_7_lid, entries_7_qpn, entries_7_port)

always @* begin
    if (continues) keeps_its_port: assert (steered_port == detour);
    if (is_ours) follows_just_its_message: assert (is_followed == continues);
    follows_past_its_usual_port: cover (continues && detour != routed_port && live != holds);

    if (started) lemma_lookahead: assert (is_watched == (packet_lid == lid && packet_qpn == qpn) && packet_ends == ends
        && lookahead_counts == (is_part && is_routed) && lookahead_may_follow == (lookahead_counts && has_tokens && !starts)
        && (!lookahead_may_begin || (lookahead_counts && has_tokens && starts)));
    else lemma_empty: assert (live == 0 && !lookahead_may_begin && !lookahead_may_follow && !is_routed);
    lemma_one_entry: assert ((holds != 0) == on_detour && (holds & (holds - 8'd1)) == 0);
    lemma_matches: assert ((lookahead_matches & (is_watched ? live : holds)) == (is_watched ? holds : 8'd0));
    lemma_port: assert ((holds & ~same_port) == 0);
    lemma_age: assert ((holds & idle) == (silent ? holds : 8'd0));
end
