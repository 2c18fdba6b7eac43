// A contract: the NIC clears its tables during a reset and for some time after, and at no other.
wire clearing = u_clearer.clear_active;
wire was_clearing;
delay walking (clock, 1'b0, clearing, was_clearing);
always @* clears_just_after_reset: `CONTRACT (`RESET ? clearing : was_clearing || !clearing);

// Each large block has a clearer of its own, and all keep in step.
wire [15:0] each_clearing = {{16{clearing}}, `EACH_CLEARER(clear_active)};
always @* clears_in_step: `CONTRACT (each_clearing == {16{clearing}});
