//! What cannot be run exactly is refused, with its module and its cause.

use weir_jit::Build;

use crate::{compile, layout, source};

#[test]
fn each_refusal_names_its_cause() {
    for (body, cause) in [
        ("integer i;", "`integer` is not supported here, in `integer i;`"),
        ("reg signed [3:0] s;", "`signed` is not supported here"),
        ("always @* y = $signed(a);", "`$signed` is not supported here"),
        ("always @(negedge clock) y <= a;", "only `always @*` and `always @(posedge clock)`"),
        ("always @(posedge clock or posedge a) y <= a;", "only `always @*` and"),
        ("always @* y = 8'bz;", "`8'bz` is not supported here"),
        ("always @* y = a / b;", "both operands of `/` and `%` must be constants"),
        ("always @* y = typo;", "`typo` is neither declared nor supported"),
        ("localparam N = 3; always @* y = N - 4 < 0 ? a : b;", "plain decimals are signed"),
        ("always @* y = (a ? -8 : 8) >>> 1;", "plain decimals are signed"),
        ("localparam STEP = -1;", "plain decimals are signed"),
        ("always @* y = 3000000000;", "`3000000000` is not supported here"),
        ("localparam [8:1] P = 1;", "a parameter's range must end at 0"),
        ("always @* case (a) 2'b1x: y = 1; default: y = 2; endcase", "`2'b1x` is not supported here"),
        ("always @* y = a === 8'hx;", "`8'hx` is not supported here"),
        ("reg [0:7] r;", "a range of bits must descend"),
        ("always @* y = {1000{{1000{a}}}};", "a vector has 1 to 65536 bits"),
        ("always @* if (a) y = b;", "`y` is not set as a whole on every path"),
        ("always @* y = a; always @* y = b;", "`y` is set in several places"),
        ("wire p, q; assign p = q ^ a[0]; assign q = p; always @* y = q;", "`q` lies on a combinational loop"),
        ("always @(posedge a[0]) y <= b;", "a register's clock is not that of the top"),
        ("always @* y = clock + a;", "a clock is used as a value"),
        ("always @* y = clock;", "the output `y` is a clock"),
        ("always @(posedge clock) if (a) y = 1; else y <= 2;", "`y` is set with both `=` and `<=`"),
        ("reg [7:0] m [0:3]; always @(posedge clock) begin m[a][0] <= 1; y <= m[b]; end", "written in part"),
        ("initial y = a;", "an initial value is not constant"),
        ("missing u (.a(a));", "there is no module `missing`"),
        ("top u (.a(a));", "it instantiates itself"),
    ] {
        let said = compile(body).err().unwrap_or_else(|| panic!("{body} is accepted")).to_string();
        assert!(said.starts_with("the compiled back end cannot run top: ") && said.contains(cause), "{body}: {said}");
    }
}

#[test]
fn a_text_that_is_cut_anywhere_is_an_error_and_no_panic() {
    let text =
        source("// é\n(* keep *) reg [7:0] m [0:3];\nalways @* case (a) 1: y = {2{m[b]}}; default: y = 4'hf; endcase");
    for (end, _) in text.trim_end().char_indices() {
        assert!(Build::new("top", &layout().0).source(&text[..end]).compile().is_err(), "{}", &text[..end]);
    }
}
