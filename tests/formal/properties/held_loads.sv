// A contract: no QP is loaded while new rates pile up in the pacer.
wire had_piled_up;
delay #(1, LOAD_CYCLES) piling_up (clock, 1'b0, u_pacer.updates_pile_up, had_piled_up);
always @* holds_a_load: `CONTRACT (!(u_loader.load_valid && had_piled_up));

// A QP's law starts before its load, whatever piles up. But no other starts until that load.
reg has_started = 1'b0;
always @(posedge clock) has_started <= !u_loader.reset && !u_loader.load_valid && (has_started || u_loader.starts_law);
always @* starts_one_law: `CONTRACT (!(u_loader.starts_law && has_started));
