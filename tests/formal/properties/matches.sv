// An output grants one input at a time, only one that has offered, and not while another holds it.
wire [1:0] watched;
any_constant #(2) any_output (clock, watched);

wire [3:0] granted = {grants_3[watched], grants_2[watched], grants_1[watched], grants_0[watched]};
reg [3:0] offered = 0;
reg was_busy = 1'b0;
always @(posedge clock) begin
    offered <= {bids_3_offers[watched], bids_2_offers[watched], bids_1_offers[watched], bids_0_offers[watched]};
    was_busy <= granted != 0 || bids_3_holds[watched] || bids_2_holds[watched] || bids_1_holds[watched] || bids_0_holds[watched];
end
always @* if (started) begin
    grants_only_an_offer: assert ((granted & ~offered) == 0 && $countones(granted) <= 1);
    grants_only_when_free: assert (granted == 0 || !was_busy);
    passes_over_the_first: cover (granted == 4 && offered == 7);
end
