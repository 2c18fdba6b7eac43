// A contract: each event that the shell takes gives at most one limit, at a fixed latency or after a wait to merge.
localparam MOST_WAITING = 8;
reg [LIMIT_CYCLES-1:0] in_the_laws = 0;
always @(posedge clock) in_the_laws <= {in_the_laws, u_shell.u_intake.chosen_valid};
wire is_due = in_the_laws[LIMIT_CYCLES-1];
reg [3:0] owed = 0;
wire [3:0] left = owed + is_due - u_shell.limit_valid;
always @(posedge clock) owed <= left > MOST_WAITING ? MOST_WAITING : left;
always @* follows_an_event: `CONTRACT (!u_shell.limit_valid || is_due || owed != 0);

// A restart of DCQCN comes with a limit.
reg [RESTART_CYCLES-1:0] restarting = 0;
always @(posedge clock) restarting <= {restarting, u_shell.limit_valid};
always @* restarts_after_a_limit: `CONTRACT (!u_shell.excuse_restarts || restarting[RESTART_CYCLES-1]);
