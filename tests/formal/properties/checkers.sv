// Modules that several files of properties use.

// AXI's rules for the source of a channel: nothing is offered after a reset, and an offer stands until it is taken.
module handshake #(parameter WIDTH = 1) (
    input wire clock, reset, valid, ready,
    input wire [WIDTH-1:0] payload
);
    reg was_reset = 1'b0, stalled = 1'b0;
    reg [WIDTH-1:0] offered = 0;
    always @(posedge clock) begin
        was_reset <= reset;
        stalled <= valid && !ready && !reset;
        offered <= payload;
    end
    always @* begin
        if (was_reset) is_quiet_after_reset: assert (!valid);
        if (stalled) holds_its_offer: assert (valid && payload == offered);
        is_taken_after_a_stall: cover (stalled && ready);
    end
endmodule

// A `Fifo` is never pushed while it is full. The cover fills it to `REACHED`.
module no_overflow #(parameter REACHED = 8, DEPTH = 32) (
    input wire reset, push,
    input wire [8:0] level
);
    always @* if (!reset) begin
        has_room: assert (level + push <= DEPTH);
        fills: cover (level == REACHED);
    end
endmodule

// `late` is what `early` was `CYCLES` ago, or 0 if there has been a reset since.
module delay #(parameter WIDTH = 1, CYCLES = 1) (
    input wire clock, reset,
    input wire [WIDTH-1:0] early,
    output wire [WIDTH-1:0] late
);
    reg [WIDTH*CYCLES-1:0] line = 0;
    always @(posedge clock) line <= reset ? 0 : {line, early};
    assign late = line[WIDTH*CYCLES-1-:WIDTH];
endmodule

// Follows the frames of a stream. `within_frame` is high from a frame's first beat taken to its last.
module framing (
    input wire clock, reset, valid, ready, last,
    output reg within_frame = 1'b0
);
    always @(posedge clock) within_frame <= !reset && (valid && ready ? !last : within_frame);
endmodule

// Any value, but the same in every cycle. Unlike `anyconst`, it has an initial state, which ABC's lemmas need.
module any_constant #(parameter WIDTH = 1) (
    input wire clock,
    output wire [WIDTH-1:0] value
);
    reg is_chosen = 1'b0;
    reg [WIDTH-1:0] chosen = 0;
    wire [WIDTH-1:0] any = $anyseq;
    assign value = is_chosen ? chosen : any;
    always @(posedge clock) {is_chosen, chosen} <= {1'b1, value};
endmodule

// Stands for a multiplier, which is too hard for the solver: `a` times 16 bits is at most `a` times 65,536.
module product_bound #(parameter WIDTH = 1) (
    input wire clock,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH+15:0] product
);
    reg [WIDTH-1:0] factor = 0;
    always @(posedge clock) factor <= a;
    always @* assume (product <= {factor, 16'd0});
endmodule

// Counts the bits of `comes` less those of `goes`, up to `MOST`. That is at least what is `under_way`.
module tally #(parameter MOST = 1, WIDTH = 1) (
    input wire clock,
    input wire [WIDTH-1:0] comes, goes,
    input wire [7:0] under_way,
    output reg [7:0] count = 0
);
    wire [7:0] left = count + $countones(comes) - $countones(goes);
    always @(posedge clock) count <= left > MOST ? MOST : left;
    always @* holds: assert (under_way <= count && count <= MOST);
endmodule
