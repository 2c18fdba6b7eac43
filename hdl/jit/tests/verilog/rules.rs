//! Verilog's rules of width, precedence and assignment.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use verilator_bindgen::Layout;

use crate::{layout, run, source};

#[test]
fn an_expression_is_as_wide_as_its_context_unless_it_is_concatenated_or_compared() {
    for (expression, expected) in [
        ("a + b", 0x12c),
        ("{a + b}", 0x2c),
        ("(a + b) >> 1", 0x96),
        ("(a + b) < a", 1),
        ("(a + b + 0) < a", 0),
        ("~a", (1 << 100) - 0xc9),
        ("-b", (1 << 100) - 100),
        ("!a == 0", 1),
        ("a & b == 100", 0),
        ("a << 90", 0xc8 << 90),
        ("{12{a}} * b", 0xc8c8_c8c8_c8c8_c8c8_c8c8_c8c8 * 100 % (1 << 100)),
        ("a[7 -: 4] + b[1 + 1 +: 4] + 7 / 2", 0xc + 9 + 3),
        ("a > b ? 8'b1010_0000 : 'hx", 0xa0),
    ] {
        assert_eq!(run(&format!("always @(*) y = {expression};"), [[200, 100]]), [expected], "{expression}");
    }
}

#[test]
fn a_blocking_assignment_is_seen_at_once_and_another_in_the_next_cycle() {
    let inputs = [[1, 0], [2, 0], [3, 0], [3, 0]];
    assert_eq!(run("reg [7:0] t; always @(posedge clock) begin t = a; y <= t; end", inputs), [0, 1, 2, 3]);
    assert_eq!(run("reg [7:0] t = 9; always @(posedge clock) begin t <= a; y <= t; end", inputs), [0, 9, 1, 2]);
}

#[test]
fn registers_that_read_each_other_change_together() {
    let swap = "reg [99:0] t = 5; always @(posedge clock) if (a) y <= t; always @(posedge clock) if (b) t <= y;";
    assert_eq!(run(swap, [[1, 1], [1, 1], [0, 0], [1, 0], [0, 0]]), [0, 5, 0, 0, 5]);
}

#[test]
fn a_memory_gives_its_old_word_takes_the_last_write_and_ignores_an_address_that_it_lacks() {
    let memory = "reg [7:0] words [1:3]; initial words[2] = 7;
        always @(posedge clock) begin y <= words[a]; words[a] <= b; if (b == 9) words[a] <= 10; end";
    let inputs = [[2, 1], [2, 9], [2, 0], [0, 5], [0, 5], [4, 5], [4, 5], [3, 0], [1, 0], [1, 0]];
    assert_eq!(run(memory, inputs), [0, 7, 1, 10, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn memories_that_read_each_other_without_a_clock_change_together() {
    let pair = "reg [7:0] p [0:1], q [0:1]; initial p[0] = 4; always @* y = {p[a], q[a]};
        always @(posedge clock) p[a] <= q[a] + 1; always @(posedge clock) q[a] <= p[a];";
    assert_eq!(run(pair, [[0, 0]; 4]), [0x400, 0x104, 0x501, 0x205]);
}

#[test]
fn parts_and_cases_are_assigned() {
    let parts = "localparam [1:0] TWO = 6; reg [11:4] t; always @* begin
        t = 0; t[a] = 1; y = 0; case (b) 0, TWO: {y[3:0], y[7:4]} = t; default: y[b +: 8] = t; endcase end";
    assert_eq!(run(parts, [[4, 0], [11, 2], [5, 60], [3, 0], [11, 95]]), [0x10, 8, 2 << 60, 0, 0]);
}

#[test]
fn a_named_block_an_integer_parameter_and_a_spaced_star_are_read() {
    let body = "localparam integer W = 4; always @(* ) begin : sum y = +a + (W - 1 < 5); end";
    assert_eq!(run(body, [[7, 0]]), [8]);
}

#[test]
fn an_input_that_is_given_too_wide_cannot_take_an_address_out_of_its_memory() {
    let (layout, [a, _, y]) = layout();
    let program = crate::compile("reg [7:0] m [0:255]; initial m[255] = 9; always @* y = m[a];").unwrap();
    let mut values = layout.values();
    values.as_words_mut()[a.words()].fill(u64::MAX >> 20);
    program.model().unwrap().step(&mut values).unwrap();
    assert_eq!(values.get(y), 9);
}

#[test]
fn a_lead_moves_a_counter_that_is_held_and_its_readers_follow() {
    let (mut layout, [a, _, y]) = layout();
    let lead = layout.lead(&["count"]);
    let text = source("reg [7:0] count; always @(posedge clock) if (a) count <= count + 1; always @* y = count;");
    let mut model = weir_jit::Build::new("top", &layout).source(&text).compile().unwrap().model().unwrap();
    let mut values = layout.values();
    let seen = [(1, 0), (0, 0), (0, 300), (1, 300), (0, 300)].map(|(counts, ahead)| {
        values.set(a, counts);
        values.set(lead, ahead);
        model.step(&mut values).unwrap();
        values.get(y)
    });
    assert_eq!(seen, [0, 1, 45, 45, 46]);
    assert!(model.step(&mut Layout::new().values()).is_err(), "values of another layout are refused");
}

const WIDTHS: [usize; 6] = [1, 7, 32, 64, 65, 150];

/// Without brackets, but round shifts and negations, so that precedence decides.
fn expression(random: &mut Pcg32, depth: u32) -> String {
    let (name, width) = WIDTHS.choose(random).map(|width| (format!("x{width}"), *width)).unwrap();
    let kind = if depth == 0 { random.random_range(0..3) } else { random.random_range(3..12) };
    let (low, number) = (random.random_range(0..width), random.random::<u64>() >> (64 - width.min(64)));
    let binary =
        *["+", "-", "*", "&", "|", "^", "~^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"].choose(random).unwrap();
    let (unary, shift) = (*["~", "!", "-", "&", "|", "^", "~&", "~|"].choose(random).unwrap(), ["<<", ">>"][low % 2]);
    let mut inner = || expression(random, depth - 1);
    match kind {
        0 => name,
        1 => format!("{name}[{}:{low}]", width - 1),
        2 => format!("{width}'h{number:x}"),
        3 => format!("({unary}({}))", inner()),
        4 => format!("{{{}, {{2{{{}}}}}}}", inner(), inner()),
        5 => format!("({} ? {} : {})", inner(), inner(), inner()),
        6 => format!("(({}) {shift} x7)", inner()),
        _ => format!("{} {binary} {}", inner(), inner()),
    }
}

#[test]
#[ignore = "needs Verilator"]
fn random_expressions_of_mixed_widths_give_what_verilator_gives() {
    let (mut random, mut layout) = (Pcg32::seed_from_u64(1), Layout::new());
    let inputs = WIDTHS.map(|width| layout.input(&format!("x{width}"), width));
    let mut ports: Vec<_> = WIDTHS.iter().map(|width| format!("input wire [{}:0] x{width}", width - 1)).collect();
    let (mut body, mut outputs) = (String::new(), Vec::new());
    for index in 0..300 {
        let (width, value) = (random.random_range(1..200), expression(&mut random, 1 + index % 3));
        ports.push(format!("output wire [{}:0] y{index}", width - 1));
        body += &format!("assign y{index} = {value};\n");
        outputs.push((layout.output(&format!("y{index}"), width), value));
    }
    let text = format!("module top({});\n{body}endmodule\n", ports.join(", "));
    let mut compiled = weir_jit::Build::new("top", &layout).source(&text).compile().unwrap().model().unwrap();
    let mut verilated =
        verilator_bindgen::Build::new("top", &layout).source(&text).load().unwrap().model(None).unwrap();
    let (mut ours, mut theirs) = (layout.values(), layout.values());
    for _ in 0..500 {
        for input in inputs {
            let words = [(); 3].map(|()| [0, u64::MAX, random.random()][random.random_range(0..3)]);
            [&mut ours, &mut theirs].into_iter().for_each(|values| values.set_words(input, &words));
        }
        compiled.step(&mut ours).unwrap();
        verilated.step(false, &mut theirs).unwrap();
        for (port, value) in &outputs {
            assert_eq!(ours.words(*port), theirs.words(*port), "{} bits of {value}", port.width());
        }
    }
}
