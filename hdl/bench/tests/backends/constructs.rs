//! One design with every construct, under random input.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_bench::{Backend, Design, Stimulus, Waves, inputs, one_of};

const LANES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Kind {
    Idle,
    Add,
    Swap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Pair {
    low: Bits<8>,
    high: Bits<8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Command {
    valid: bool,
    kind: Kind,
    pair: Pair,
    wide: Bits<70>,
}

#[derive(LogicInterface, Default)]
#[join = "Sender"]
struct Receiver {
    valid: Signal<In, bool>,
    data: Signal<In, Bits<8>>,
    ready: Signal<Out, bool>,
}

#[derive(LogicInterface, Default)]
#[join = "Receiver"]
struct Sender {
    valid: Signal<Out, bool>,
    data: Signal<Out, Bits<8>>,
    ready: Signal<In, bool>,
}

/// Its `ready` is combinational, so a chain of these runs signals both ways between the same blocks.
#[derive(LogicBlock, Default)]
struct Stage {
    clock: Signal<In, Clock>,
    from: Receiver,
    to: Sender,
    full: DFF<bool>,
    held: DFF<Bits<8>>,
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, full, held);
        self.from.ready.next = !self.full.q.val() || self.to.ready.val();
        if self.from.ready.val() {
            self.full.d.next = self.from.valid.val();
            self.held.d.next = self.from.data.val();
        }
        self.to.valid.next = self.full.q.val();
        self.to.data.next = self.held.q.val();
    }
}

/// A primitive, whose struct ports stay packed.
#[derive(LogicBlock, Default)]
struct Swap {
    pair: Signal<In, Pair>,
    swapped: Signal<Out, Pair>,
}

impl Logic for Swap {
    fn update(&mut self) {
        self.swapped.next = Pair { low: self.pair.val().high, high: self.pair.val().low };
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom("always @* swapped = {pair[7:0], pair[15:8]};".into())
    }
}

#[derive(LogicBlock)]
struct Structs {
    clock: Signal<In, Clock>,
    reset: Signal<In, bool>,
    command: Signal<In, Command>,
    result: Signal<Out, Command>,
    packed: Signal<Out, Bits<16>>,
    looked_up: Signal<Out, Bits<8>>,
    count: Signal<Out, Bits<5>>,
    stage: DFF<Command>,
    counter: DFFWithInit<Bits<5>>,
    rom: SyncROM<Pair, 2>,
    swap: Swap,
    initial: Constant<Command>,
    pair: Signal<Local, Pair>,
}

impl Default for Structs {
    fn default() -> Self {
        let pair = |n: u64| Pair { low: bits(n), high: bits(200 - n) };
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            command: Signal::default(),
            result: Signal::default(),
            packed: Signal::default(),
            looked_up: Signal::default(),
            count: Signal::default(),
            stage: DFF::default(),
            counter: DFFWithInit::new(bits(19)),
            swap: Swap::default(),
            rom: (0..4).map(pair).into(),
            initial: Constant::new(Command { valid: true, kind: Kind::Swap, pair: pair(9), wide: !bits(5) }),
            pair: Signal::default(),
        }
    }
}

impl Logic for Structs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, counter);
        clock!(self, clock, rom);
        self.pair.next = self.command.val().pair;
        match self.command.val().kind {
            Kind::Add => self.pair.next.low = self.pair.val().low + self.stage.q.val().pair.high,
            Kind::Swap => {
                self.pair.next.low = self.pair.val().high;
                self.pair.next.high = self.pair.val().low ^ self.command.val().pair.low;
            }
            Kind::Idle => {}
        }
        if self.command.val().valid {
            self.stage.d.next = self.command.val();
            self.stage.d.next.pair = self.pair.val();
            self.stage.d.next.wide = self.stage.q.val().wide - self.command.val().wide;
        } else if self.stage.q.val().kind != Kind::Idle {
            self.stage.d.next.kind = Kind::Idle;
            self.stage.d.next.pair.high = 7.into();
        }
        if self.reset.val() {
            self.stage.d.next = self.initial.val();
        }
        self.counter.d.next = self.counter.q.val() + (self.stage.d.val().kind == Kind::Add);
        self.rom.address.next = self.counter.q.val().get_bits::<2>(1);
        self.swap.pair.next.low = self.rom.data.val().high + 1;
        self.swap.pair.next.high = self.pair.val().low;
        self.looked_up.next = self.swap.swapped.val().high - self.swap.swapped.val().low;
        self.count.next = self.counter.q.val();
        self.packed.next = self.pair.val().into();
        self.result.next = self.stage.q.val();
    }
}

#[derive(LogicBlock, Default)]
struct Slices {
    wide: Signal<In, Bits<96>>,
    word: Signal<In, Bits<16>>,
    at: Signal<In, Bits<4>>,
    results: [Signal<Out, Bits<16>>; 11],
    product: Signal<Out, Bits<32>>,
    flags: Signal<Out, Bits<6>>,
    one: Signal<Local, Bits<1>>,
}

impl Logic for Slices {
    #[hdl_gen]
    fn update(&mut self) {
        self.results[0].next = self.wide.val().get_bits::<16>(90);
        self.results[1].next = self.wide.val().get_bits::<16>(self.at.val().index() * 6 + 1);
        self.results[2].next = self.word.val().get_bits::<16>(self.at.val().index());
        self.results[3].next = (self.wide.val() + 12345).get_bits::<16>(7);
        self.results[4].next = bit_cast::<16, 96>(self.wide.val() >> self.word.val().get_bits::<7>(0));
        self.results[5].next = bit_cast::<16, 96>((self.wide.val() << 5) >> 3) << self.at.val();
        self.results[6].next = self.word.val().replace_bit(self.at.val().index(), self.wide.val().xor());
        self.results[7].next = self.wide.val().get_bits::<16>((self.at.val() + 9).index());
        self.results[8].next = self.wide.val().get_bits::<16>(self.at.val().index() + 9);
        self.results[9].next = (bits::<16>(1) << self.at.val()) - 1;
        match self.at.val().index() {
            0 => self.results[10].next = 0xbeef.into(),
            0b11 => self.results[10].next = !self.word.val(),
            _ => self.results[10].next = 100 - self.word.val(),
        }
        self.product.next = self.word.val() * self.results[3].val();
        self.one.next = self.word.val().any().into();
        self.flags.next = 0.into();
        self.flags.next = self.flags.val().replace_bit(0, self.one.val().into());
        self.flags.next = self.flags.val().replace_bit(1, self.at.val().all() ^ !self.word.val().any());
        self.flags.next = self.flags.val().replace_bit(2, self.wide.val().get_bit(self.at.val().index() << 2));
        self.flags.next = self.flags.val().replace_bit(3, self.at.val() >= 0 && self.at.val() <= 15);
        self.flags.next = self.flags.val().replace_bit(4, self.at.val().index() < 20);
        self.flags.next = self.flags.val().replace_bit(5, (!self.word.val()).get_bit(self.at.val().index()));
    }
}

#[derive(LogicBlock, Default)]
struct Loops {
    clock: Signal<In, Clock>,
    values: [Signal<In, Bits<8>>; LANES],
    select: Signal<In, Bits<2>>,
    largest: Signal<Out, Bits<8>>,
    place: Signal<Out, Bits<2>>,
    picked: Signal<Out, Bits<8>>,
    prefixes: [Signal<Out, Bits<8>>; LANES],
    grid: Signal<Out, Bits<16>>,
    restored: Signal<Out, Bits<8>>,
    file: [DFF<Bits<8>>; LANES],
    sum: Signal<Local, Bits<8>>,
    saved: Signal<Local, Bits<8>>,
    scratch: Signal<Local, Bits<8>>,
}

impl Logic for Loops {
    #[hdl_gen]
    fn update(&mut self) {
        self.largest.next = 0.into();
        self.place.next = 0.into();
        self.sum.next = 0.into();
        self.grid.next = 0.into();
        for i in 0..LANES {
            self.file[i].clock.next = self.clock.val();
            self.file[i].d.next = self.file[i].q.val();
            if self.values[i].val() > self.largest.val() {
                self.largest.next = self.values[i].val();
                self.place.next = i.to_bits();
            }
            self.sum.next = self.sum.val() + self.values[(i + 1) % self.values.len()].val();
            self.prefixes[i].next = self.sum.val();
            if i > 0 && self.values[i - 1].val().get_bit(i * 2) {
                self.scratch.next = self.sum.val() ^ self.values[i / 2].val();
                self.prefixes[i].next = self.scratch.val();
            }
            for j in 0..LANES {
                self.grid.next = self.grid.val().replace_bit(i * 4 + j, self.values[j].val().get_bit(7 - i));
            }
        }
        self.file[self.place.val().index()].d.next = self.sum.val();
        self.picked.next = self.file[self.select.val().index()].q.val();

        self.restored.next = self.sum.val() + 1;
        self.saved.next = self.restored.val();
        self.restored.next = self.largest.val() + 2;
        if self.select.val().get_bit(0) {
            self.restored.next = self.saved.val() - self.restored.val();
        }
    }
}

#[derive(LogicBlock)]
struct Everything {
    clock: Signal<In, Clock>,
    reset: Signal<In, bool>,
    command: Signal<In, Command>,
    wide: Signal<In, Bits<96>>,
    lanes: Vec<Receiver>,
    drains: Vec<Sender>,
    time: Signal<Out, Command>,
    first: Vec<Stage>,
    second: Vec<Stage>,
    structs: Structs,
    slices: Slices,
    loops: Loops,
}

impl Logic for Everything {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, structs, loops);
        for i in 0..self.lanes.len() {
            self.first[i].clock.next = self.clock.val();
            self.second[i].clock.next = self.clock.val();
            Receiver::link(&mut self.lanes[i], &mut self.first[i].from);
            Sender::join(&mut self.first[i].to, &mut self.second[i].from);
            Sender::link(&mut self.drains[i], &mut self.second[i].to);
            self.loops.values[i].next = self.lanes[i].data.val();
        }
        self.structs.reset.next = self.reset.val();
        self.structs.command.next = self.command.val();
        self.time.next = self.structs.result.val();
        self.slices.wide.next = self.wide.val();
        self.slices.word.next = self.command.val().pair.into();
        self.slices.at.next = self.wide.val().get_bits::<4>(2);
        self.loops.select.next = self.slices.at.val().get_bits::<2>(0);
    }
}

fn lanes<T: Default>() -> Vec<T> {
    (0..LANES).map(|_| T::default()).collect()
}

fn design() -> Design {
    let make = || Everything {
        clock: Signal::default(),
        reset: Signal::default(),
        command: Signal::default(),
        wide: Signal::default(),
        lanes: lanes(),
        drains: lanes(),
        time: Signal::default(),
        first: lanes(),
        second: lanes(),
        structs: Structs::default(),
        slices: Slices::default(),
        loops: Loops::default(),
    };
    let inputs: fn(&mut Everything, &mut weir_bench::Inputs) = inputs!(
        clock,
        reset,
        command { valid, kind = one_of(&[Kind::Idle, Kind::Add, Kind::Swap]), pair { low, high }, wide },
        wide,
        lanes[] { valid, data },
        drains[] { ready },
    );
    Design::new("weir_everything", make, inputs).unwrap()
}

#[test]
fn a_value_leaves_two_registers_two_ticks_after_it_enters() {
    let mut bench = design().bench(Backend::Native).unwrap();
    let [valid, data, out] = ["lanes_2_valid", "lanes_2_data", "drains_2_data"].map(|name| bench.port(name).unwrap());
    bench.set(bench.port("drains_2_ready").unwrap(), 1);
    bench.set(valid, 1);
    let seen = [11, 12, 13, 14].map(|value| {
        bench.set(data, value);
        bench.tick().unwrap();
        bench.get(out)
    });
    assert_eq!(seen, [0, 0, 11, 12]);
}

#[test]
fn every_nested_port_agrees_under_random_input() {
    Stimulus::new(1).compare_on(&[Backend::Native, Backend::Compiled], &design(), 1000).unwrap();
}

#[test]
fn rust_hdls_fifo_agrees_though_it_passes_clocks_out_of_its_parts() {
    let inputs: fn(&mut SynchronousFIFO<Bits<9>, 3, 4, 1>, &mut weir_bench::Inputs) =
        inputs!(clock, read, write, data_in);
    let design = Design::new("weir_fifo", SynchronousFIFO::default, inputs).unwrap();
    Stimulus::new(1).compare_on(&[Backend::Native, Backend::Compiled], &design, 500).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn it_agrees_under_verilator_too() {
    Stimulus::new(1).compare_on(&Backend::ALL, &design(), 5000).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn a_primitive_runs_as_a_top_with_its_ports_packed() {
    let design = Design::new("weir_swap", Swap::default, inputs!(pair { low, high })).unwrap();
    assert_eq!(design.bench(Backend::Native).unwrap().port("pair").unwrap().width(), 16);
    Stimulus::new(1).compare_on(&Backend::ALL, &design, 100).unwrap();
}

#[test]
#[ignore = "needs Verilator, Icarus and Yosys"]
fn the_verilog_is_lint_free() {
    crate::assert_lint_free(&design(), "weir_everything");
}

/// Runs ten cycles of 3000 ps, and returns the wave file.
fn waves(backend: Backend, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (design, path) = (design(), folder.path().join(name));
    let mut traced = design.bench_with_waves(backend, &Waves::new(&path).period(3000)).unwrap();
    let mut plain = design.bench(Backend::Native).unwrap();
    let [traced_outputs, plain_outputs] = [&mut traced, &mut plain].map(|bench| {
        let mut stimulus = Stimulus::new(2);
        [(); 10].map(|()| {
            stimulus.drive(bench).and_then(|()| bench.tick()).unwrap();
            bench.get(bench.port("time_wide").unwrap())
        })
    });
    assert_eq!(traced_outputs, plain_outputs, "writing waves changes no value");
    drop(traced);
    std::fs::read(path).unwrap()
}

fn assert_complete_vcd(file: Vec<u8>) {
    let text = String::from_utf8(file).unwrap();
    assert!(text.contains(" looked_up ") && text.contains("\n#28500\n"), "{text}");
}

#[test]
fn the_native_back_end_writes_vcd() {
    assert_complete_vcd(waves(Backend::Native, "waves.vcd"));
}

fn writes_vcd_and_fst(backend: Backend) {
    assert_complete_vcd(waves(backend, "waves.vcd"));
    let fst = waves(backend, "waves.fst");
    assert_eq!(fst[17..25], 28500_u64.to_be_bytes(), "the header's end time");
}

#[test]
fn the_compiled_back_end_writes_vcd_and_fst() {
    writes_vcd_and_fst(Backend::Compiled);
}

#[test]
#[ignore = "needs Verilator"]
fn verilator_writes_vcd_and_fst() {
    writes_vcd_and_fst(Backend::Verilator);
}
