// The latencies, in cycles, that the properties depend on. A proof fails if its figure here is wrong.

// From a frame's last beat to the parser's `pause`.
localparam PARSER_CYCLES = 4;
// From the ledger's `applied` to the push of its grant.
localparam GRANT_CYCLES = 1;
// From a frame's last beat to the reaction point's `cnp`, and to the shell's `answer`. Only the difference matters.
localparam CNP_CYCLES = 9, ANSWER_CYCLES = 10;
// From the shell's choice of an event to its `limit`, and from that to its restart of DCQCN.
localparam LIMIT_CYCLES = 13, RESTART_CYCLES = 5;
// From the pacer's `updates_pile_up` to the `load` that it holds up.
localparam LOAD_CYCLES = 2;
