// An input never stores more cells of a class than that has.
wire [1:0] watched;
any_constant #(2) any_watched (clock, watched);
always @* assume (watched <= 2);
wire [18:0] capacity = watched == 0 ? CLASS_CELLS_0 : watched == 1 ? CLASS_CELLS_1 : CLASS_CELLS_2;
wire [18:0] unused = watched == 0 ? free_cells_0 : watched == 1 ? free_cells_1 : free_cells_2;
wire [7:0] left = watched == 0 ? refunds_0 : watched == 1 ? refunds_1 : refunds_2;

wire is_charged = decided_valid && decided_fate == FATE_FORWARDED && decided_class == watched;
reg [18:0] kept = 0;
wire [18:0] stored = is_charged ? kept + decided_extent_final_beat[7:1] + 1 : kept;
always @(posedge clock) kept <= reset ? 0 : stored - left;
always @* begin
    // Only stored cells leave.
    assume (left <= stored);

    fits_its_store: assert (stored <= capacity);
    if (started) counts_the_rest: assert (unused == capacity - stored);
    refuses_a_frame: cover (decided_valid && decided_fate == FATE_STORAGE_FULL && stored == capacity);
end
