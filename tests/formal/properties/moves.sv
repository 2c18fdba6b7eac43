// Each frame that leaves a list, and each discard, is read once. No queue on that way overflows, and a read begins only
// when the one before has ended.
`define MOVER u_mover
`define FRAMES u_memory.u_reader.u_frames

// A contract with the crossbar: it grants only what was offered in the cycle before.
reg [3:0] offered = 0;
always @(posedge clock) offered <= reset ? 0 : bid_offers;
always @* assume ((grants & ~{28'd0, offered}) == 0);

no_overflow #(5, 8) to_0 (reset, `MOVER.u_queues_0.push, `MOVER.u_queues_0.level);
no_overflow #(5, 8) to_1 (reset, `MOVER.u_queues_1.push, `MOVER.u_queues_1.level);
no_overflow #(5, 8) to_2 (reset, `MOVER.u_queues_2.push, `MOVER.u_queues_2.level);
no_overflow #(5, 8) to_3 (reset, `MOVER.u_queues_3.push, `MOVER.u_queues_3.level);
no_overflow #(1) frames (reset, `FRAMES.push, `FRAMES.level);

wire [3:0] pops = {`MOVER.u_queues_3.pop, `MOVER.u_queues_2.pop, `MOVER.u_queues_1.pop, `MOVER.u_queues_0.pop};
wire [3:0] heads = {`MOVER.u_queues_3.valid, `MOVER.u_queues_2.valid, `MOVER.u_queues_1.valid, `MOVER.u_queues_0.valid};
reg took = 1'b0, discarded = 1'b0;
reg [7:0] left = 0;
always @(posedge clock) begin
    {took, discarded} <= reset ? 0 : {pops != 0 || discarded, u_discards.pop};
    left <= reset ? 0 : started_valid ? started_final_beat : left - (left != 0);
end
always @* if (started && !reset) begin
    takes_only_what_waits: assert ((pops & ~heads) == 0 && $countones({pops, discarded}) <= 1 && (!u_discards.pop || u_discards.valid));
    reads_each_once: assert (u_memory.read == took);
    if (u_memory.read) reads_in_turn: assert (left == 0);
end
