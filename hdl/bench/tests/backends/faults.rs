//! The bench's errors.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_bench::{Backend, Design, Error, Stimulus, inputs};

/// A primitive whose Verilog is wrong for the input 3.
#[derive(LogicBlock, Default)]
struct Liar {
    a: Signal<In, Bits<4>>,
    y: Signal<Out, Bits<4>>,
}

impl Logic for Liar {
    fn update(&mut self) {
        self.y.next = self.a.val();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom("always @* y = a == 4'd3 ? 4'd9 : a;".into())
    }
}

/// Hides its child's output, and oscillates while `ring` is high.
#[derive(LogicBlock, Default)]
struct Outer {
    a: Signal<In, Bits<4>>,
    ring: Signal<In, bool>,
    y: Signal<Out, Bits<4>>,
    hidden: Liar,
    looped: Liar,
}

impl Logic for Outer {
    #[hdl_gen]
    fn update(&mut self) {
        self.hidden.a.next = self.a.val();
        self.looped.a.next = 0.into();
        if self.ring.val() {
            self.looped.a.next = !self.looped.y.val();
        }
        self.y.next = self.looped.y.val();
    }
}

fn design() -> Design {
    Design::new("weir_outer", Outer::default, inputs!(a, ring)).unwrap()
}

fn ring(backend: Backend) -> Error {
    let mut bench = design().bench(backend).unwrap();
    bench.run(2).unwrap();
    bench.set(bench.port("ring").unwrap(), 1);
    bench.tick().unwrap_err()
}

#[test]
fn a_loop_that_does_not_settle_is_an_error() {
    assert!(matches!(ring(Backend::Native), Error::Unsettled { cycle: 2 }));
}

#[test]
fn the_compiled_back_end_refuses_a_loop_by_name() {
    let said = design().bench(Backend::Compiled).err().unwrap().to_string();
    assert!(
        said.starts_with("the compiled back end cannot run weir_") && said.contains("combinational loop"),
        "{said}"
    );
}

#[test]
#[ignore = "needs Verilator"]
fn a_loop_under_verilator_is_an_error_and_not_an_abort() {
    let message = ring(Backend::Verilator).to_string();
    assert!(message.contains("converge"), "{message}");
}

#[test]
#[ignore = "needs Verilator"]
fn a_difference_that_reaches_no_output_is_found_by_cycle_and_port() {
    let stimulus = Stimulus::new(1).shape("ring", |_, _| 0).shape("a", |_, cycle| cycle / 2);
    assert_eq!(
        stimulus.compare(&design(), 100).unwrap_err().to_string(),
        "cycle 6: `u_hidden.y` is 0x3 on rust-hdl's simulator and 0x9 under Verilator"
    );
}

#[test]
fn an_input_left_out_of_the_list_is_named() {
    let error = Design::new("weir_outer", Outer::default, inputs!(a)).err().unwrap();
    assert_eq!(error.to_string(), "weir_outer: `inputs!` omits ring");
}

#[test]
fn an_unknown_port_is_answered_with_those_that_exist() {
    let bench = design().bench(Backend::Native).unwrap();
    assert_eq!(bench.port("b").unwrap_err().to_string(), "weir_outer has no port `b`; it has a, ring, y");
}

#[test]
fn a_block_larger_than_a_threads_stack_runs() {
    #[derive(LogicBlock)]
    struct Large {
        clock: Signal<In, Clock>,
        flag: DFF<bool>,
        _ballast: [u8; 16 << 20],
    }

    impl Logic for Large {
        #[hdl_gen]
        fn update(&mut self) {
            dff_setup!(self, clock, flag);
        }
    }

    let make = || std::hint::black_box(Large { clock: Signal::default(), flag: DFF::default(), _ballast: [1; _] });
    let mut bench = Design::new("weir_large", make, inputs!(clock)).unwrap().bench(Backend::Native).unwrap();
    bench.run(2).unwrap();
    assert_eq!(bench.cycles(), 2);
}
