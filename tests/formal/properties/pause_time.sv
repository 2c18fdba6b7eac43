// `told` is high while the last PFC frame from the parser has quanta left for one priority, any of the eight.
wire [2:0] watched;
any_constant #(3) any_watched (clock, watched);

function [15:0] of_watched(input [127:0] all, input [2:0] watched);
    integer i;
    begin
        of_watched = 0;
        for (i = 0; i < 8; i = i + 1) if (watched == i) of_watched = all[16*i+:16];
    end
endfunction

wire [15:0] on_the_wire = of_watched(parser_pause_times, watched);
reg [15:0] quanta = 0;
wire told = quanta != 0;
always @(posedge clock) begin
    if (told && `TIMERS.quantum) quanta <= quanta - 1;
    if (parser_pause_valid && parser_pause_priorities[watched]) quanta <= {on_the_wire[7:0], on_the_wire[15:8]};
    if (`RESET) quanta <= 0;
end

always @* if (started) lemma_timer: assert (quanta == ~of_watched({
    `TIMERS.spent_7, `TIMERS.spent_6, `TIMERS.spent_5, `TIMERS.spent_4,
    `TIMERS.spent_3, `TIMERS.spent_2, `TIMERS.spent_1, `TIMERS.spent_0}, watched));
