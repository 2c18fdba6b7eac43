// The queue memory's queue of started frames never overflows, nor do the outlet's two, however the MAC stalls.
`define FRAMES u_memory.u_cells.u_reader.u_frames
`define BEATS u_outlet.u_beats
`define ENDS u_outlet.u_ends
`define ARRIVING u_outlet.u_arriving

wire [8:0] arriving = `ARRIVING.stages_0_valid + `ARRIVING.stages_1_valid + `ARRIVING.stages_2_valid;
wire [8:0] leaving = u_outlet.under_way[0] + u_outlet.under_way[1] + u_outlet.under_way[2];
always @* begin
    // The merge takes only beats that have been fetched, and only as it moves.
    if (`ENDS.pop) assume (`ENDS.valid && u_outlet.advance);

    lemma_in_step: assert (`ENDS.level + `ENDS.valid + leaving == `BEATS.level + `BEATS.valid + arriving);
    lemma_level: assert (`BEATS.level <= 32);
end

no_overflow #(2) frames (`FRAMES.reset, `FRAMES.push, `FRAMES.level);
no_overflow #(14) beats (`BEATS.reset, `BEATS.push, `BEATS.level);
no_overflow #(14) ends (`ENDS.reset, `ENDS.push, `ENDS.level);
