//! Six expressions whose meaning rust-hdl's own printer changes.

use rust_hdl_core::prelude::*;
use weir_bench::{Backend, Design, inputs};

#[derive(LogicBlock, Default)]
struct Six {
    a: Signal<In, Bits<8>>,
    b: Signal<In, Bits<8>>,
    c: Signal<In, Bits<8>>,
    masked_equal: Signal<Out, bool>,
    wraps_to_zero: Signal<Out, bool>,
    widened_sum: Signal<Out, Bits<16>>,
    inverse_is_zero: Signal<Out, bool>,
    halved_sum: Signal<Out, Bits<8>>,
    not_behind: Signal<Out, bool>,
}

impl Logic for Six {
    #[hdl_gen]
    fn update(&mut self) {
        self.masked_equal.next = self.a.val() & self.b.val() == self.c.val();
        self.wraps_to_zero.next = (self.a.val() + 1) == 0;
        self.widened_sum.next = bit_cast::<16, 8>(self.a.val() + self.b.val());
        self.inverse_is_zero.next = !self.a.val() == 0;
        self.halved_sum.next = (self.a.val() + 200) >> 1;
        self.not_behind.next = (self.a.val() - self.b.val()) < 128;
    }
}

/// Checks every `a` and `b`, with each `c` that `thirds` gives for them.
fn check<I: IntoIterator<Item = u8>>(backend: Backend, thirds: impl Fn(u8, u8) -> I) {
    let mut bench = Design::new("weir_six", Six::default, inputs!(a, b, c)).unwrap().bench(backend).unwrap();
    let inputs = ["a", "b", "c"].map(|name| bench.port(name).unwrap());
    let outputs = ["masked_equal", "wraps_to_zero", "widened_sum", "inverse_is_zero", "halved_sum", "not_behind"];
    let outputs = outputs.map(|name| bench.port(name).unwrap());
    for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
        for c in thirds(a, b) {
            inputs.iter().zip([a, b, c]).for_each(|(port, value)| bench.set(*port, value.into()));
            bench.tick().unwrap();
            let expected = [
                u8::from(a & b == c),
                u8::from(a == 255),
                a.wrapping_add(b),
                u8::from(a == 255),
                a.wrapping_add(200) >> 1,
                u8::from(a.wrapping_sub(b) < 128),
            ];
            assert_eq!(outputs.map(|port| bench.get(port)), expected.map(u64::from), "a={a} b={b} c={c}");
        }
    }
}

#[test]
fn the_native_back_end_gives_rusts_values() {
    check(Backend::Native, |a, b| [a & b, b]);
}

#[test]
fn the_compiled_back_end_gives_rusts_values() {
    check(Backend::Compiled, |a, b| [a & b, b]);
}

#[test]
#[ignore = "needs Verilator"]
fn the_exported_verilog_gives_rusts_values_for_all_inputs() {
    check(Backend::Verilator, |_, _| 0..=u8::MAX);
}
