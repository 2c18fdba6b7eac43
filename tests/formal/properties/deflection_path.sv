// The deflector judges each packet by its own headers, and admission queues it for the port that the deflector gives.

// The opcodes of a SEND or a WRITE.
wire [7:0] opcode = parser_summary_opcode;
wire is_first = opcode == 0 || opcode == 6;
wire is_middle = opcode == 1 || opcode == 7;
wire is_last = opcode == 2 || opcode == 3 || opcode == 8 || opcode == 9 || opcode == 22;
wire is_only = opcode == 4 || opcode == 5 || opcode == 10 || opcode == 11 || opcode == 23;

wire [43:0] headers;
delay #(44, 5) lookup (clock, reset, {
    6'd0, parser_summary_destination[9:0], parser_summary_qpn, parser_summary_tokens != 0,
    parser_summary_kind == u_deflector.KIND_ROCE && (is_first || is_middle || is_last || is_only),
    is_first || is_only, is_last || is_only
}, headers);
wire is_part = headers[2];

wire is_steered;
wire [4:0] port;
delay #(6, 2) admission (clock, reset, {deflector_steered_valid, deflector_steered_port}, {is_steered, port});

wire is_routed;
delay #(1, 6) routing (clock, reset, parser_summary_valid, is_routed);

`define PACKET u_deflector.u_routing
always @* begin
    reads_the_headers: assert (`PACKET.late_is_part == is_part && (!is_part || headers == {
        `PACKET.late_lid, `PACKET.late_qpn, `PACKET.late_has_tokens, 1'b1, `PACKET.late_starts, `PACKET.late_ends}));
    is_routed_in_step: assert (u_deflector.routed_valid == is_routed && u_deflector.routed_detour == 0);
    if (is_steered) is_queued_there: assert (commit_rx_valid && commit_rx_port == port);
    queues_a_later_packet: cover (is_steered && commit_rx_detour == u_deflector.DETOUR_FOLLOWED && is_part);
end
