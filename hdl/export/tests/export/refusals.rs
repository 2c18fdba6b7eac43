//! What has no exact Verilog is refused, by name.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_export::Export;

use crate::block;

type Byte = Bits<8>;
const LIMIT: u64 = 3;

fn refusal(block: &dyn Block) -> String {
    Export::new().add("weir_top", block).expect_err("the export refuses").to_string()
}

/// Each case is a test that a kernel over the same few signals is refused with these words.
macro_rules! refused {
    ($($test:ident: $words:literal, { $($kernel:tt)* })*) => {$(
        #[test]
        fn $test() {
            block! {
                Faulty {
                    a: Signal<In, Byte>,
                    y: Signal<Out, Byte>,
                    local: Signal<Local, Byte>,
                }
                $($kernel)*
            }
            let message = refusal(&Faulty::default());
            assert!(message.contains($words), "{message}");
        }
    )*};
}

refused! {
    a_latch: "`y` is not set on every path", {
        #[hdl_gen]
        fn update(&mut self) { if self.a.val().any() { self.y.next = 1.into(); } }
    }
    an_undriven_output: "nothing drives `y`", {
        #[hdl_gen]
        fn update(&mut self) { self.local.next = self.a.val(); }
    }
    a_local_read_before_it_is_written: "`local` is read before", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = self.local.val(); self.local.next = self.a.val(); }
    }
    a_local_written_on_one_path_only: "`local` is read before", {
        #[hdl_gen]
        fn update(&mut self) {
            if self.a.val().any() { self.local.next = 1.into(); }
            self.y.next = self.local.val();
        }
    }
    a_rust_const: "`LIMIT` is not a signal here; the syntax tree lacks the value of a Rust `const`, so hold it in a `Constant`", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = self.a.val() + LIMIT; }
    }
    a_write_to_an_input: "`a` is an input", {
        #[hdl_gen]
        fn update(&mut self) { self.a.next = 0.into(); self.y.next = 0.into(); }
    }
    a_literal_that_does_not_fit: "256 does not fit in 8 bits", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = 256.into(); }
    }
    a_shift_of_a_bare_number: "a shift is applied to the bare number 1", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = (1_u64 << self.a.val().index()).to_bits(); }
    }
    a_bit_past_the_top: "the bit offset 8", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = self.a.val().replace_bit(8, true); }
    }
    an_offset_that_may_wrap: "may or may not wrap", {
        #[hdl_gen]
        fn update(&mut self) { self.y.next = self.a.val().get_bits::<8>((self.a.val().index() + 1) * 2); }
    }
    a_loop_variable_named_as_a_signal: "`a` names two things", {
        #[hdl_gen]
        fn update(&mut self) { for a in 0..2 { self.y.next = self.a.val().get_bits::<8>(a); } }
    }
    a_match_guard_that_shows: "repeated pattern or a guard", {
        #[hdl_gen]
        fn update(&mut self) {
            match self.a.val().index() {
                0 if self.a.val().any() => self.y.next = 1.into(),
                0 => self.y.next = 2.into(),
                _ => self.y.next = 3.into(),
            }
        }
    }
}

#[test]
fn a_signed_signal() {
    block! {
        Copy { a: Signal<In, Signed<8>>, y: Signal<Out, Signed<8>> }
        #[hdl_gen]
        fn update(&mut self) { self.y.next = self.a.val(); }
    }
    assert!(refusal(&Copy::default()).contains("`Signed`, in `a`,"));
}

#[test]
fn ports_that_flatten_to_one_name() {
    block! {
        Clash { a: [Signal<In, bool>; 1], a_0: Signal<Out, bool> }
        #[hdl_gen]
        fn update(&mut self) { self.a_0.next = self.a[0].val(); }
    }
    assert!(refusal(&Clash::default()).contains("`a_0` names two things"));
}

#[test]
fn a_childs_input_computed_from_itself() {
    block! {
        Count { clock: Signal<In, Clock>, count: DFF<Byte> }
        #[hdl_gen]
        fn update(&mut self) {
            dff_setup!(self, clock, count);
            self.count.d.next = self.count.d.val() + 1;
        }
    }
    assert!(refusal(&Count::default()).contains("`count.d` is computed from itself"));
}

#[test]
fn a_fault_in_a_child_names_its_place() {
    block! {
        Unclocked { flag: DFF<bool> }
        #[hdl_gen]
        fn update(&mut self) { self.flag.d.next = true; }
    }
    block! {
        Parent { y: Signal<Out, bool>, lanes: [Unclocked; 2] }
        #[hdl_gen]
        fn update(&mut self) { self.y.next = true; }
    }
    assert_eq!(refusal(&Parent::default()), "cannot export weir_top.lanes[0]: nothing drives `flag.clock`");
}

#[test]
fn a_top_name_that_is_no_identifier() {
    for name in ["", "module", "../weir", "a b"] {
        let error = Export::new().add(name, &DFF::<bool>::default()).unwrap_err();
        assert!(error.to_string().contains("cannot name a top"), "{error}");
    }
}
