//! The AXI helpers, against a wire and a single register.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_bench::{AxiLite, Backend, Bench, Design, Error, FrameSink, FrameSource, Received, inputs};

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Beat {
    tvalid: bool,
    tdata: Bits<512>,
    tkeep: Bits<64>,
    tlast: bool,
    tid: Bits<4>,
    tuser: Bits<2>,
}

#[derive(LogicBlock, Default)]
struct Wire {
    s: Signal<In, Beat>,
    s_tready: Signal<Out, bool>,
    m: Signal<Out, Beat>,
    m_tready: Signal<In, bool>,
}

impl Logic for Wire {
    #[hdl_gen]
    fn update(&mut self) {
        self.m.next = self.s.val();
        self.s_tready.next = self.m_tready.val();
    }
}

fn wire() -> (Bench, FrameSource, FrameSink) {
    let design =
        Design::new("weir_wire", Wire::default, inputs!(s { tvalid, tdata, tkeep, tlast, tid, tuser }, m_tready));
    let bench = design.unwrap().bench(Backend::Native).unwrap();
    let (source, sink) = (FrameSource::new(&bench, "s").unwrap(), FrameSink::new(&bench, "m").unwrap());
    (bench, source, sink.without_gaps())
}

fn carry(fill: impl FnOnce(&mut FrameSource), is_ready: impl Fn(u64) -> bool) -> Vec<Received> {
    let (mut bench, mut source, mut sink) = wire();
    fill(&mut source);
    let mut frames = Vec::new();
    while !source.is_empty() {
        let ready = is_ready(bench.cycles());
        source.drive(&mut bench);
        sink.drive(&mut bench, ready);
        bench.tick().unwrap();
        source.sample(&bench);
        frames.extend(sink.sample(&bench).unwrap().cloned());
    }
    frames
}

#[test]
fn frames_of_every_length_survive_back_pressure() {
    let sent: Vec<Vec<u8>> = (1..=200).map(|length| (0..length).collect()).collect();
    let received = carry(|source| sent.iter().for_each(|frame| _ = source.push(frame)), |cycle| cycle % 3 != 0);
    assert_eq!(received.into_iter().map(|frame| frame.bytes).collect::<Vec<_>>(), sent);
}

#[test]
fn frames_keep_their_side_bands() {
    let fill = |source: &mut FrameSource| {
        source.push(&[1; 65]).id(9).user(2);
        source.push(&[2; 64]).bad(true);
    };
    let seen: Vec<_> = carry(fill, |_| true).iter().map(|f| (f.first_cycle, f.id, f.user)).collect();
    assert_eq!(seen, [(0, 9, 2), (2, 0, 1)]);
}

/// The sink's complaint about a run of cycles, each given as `tvalid`, `tready`, `tkeep` and `tlast`.
fn complaint(cycles: &[[u64; 4]]) -> String {
    let (mut bench, _, mut sink) = wire();
    let ports = ["s_tvalid", "m_tready", "s_tkeep", "s_tlast"].map(|name| bench.port(name).unwrap());
    let mut run = |values: &[u64; 4]| -> Result<(), Error> {
        ports.iter().zip(values).for_each(|(port, value)| bench.set(*port, *value));
        bench.tick()?;
        sink.sample(&bench).map(drop)
    };
    cycles.iter().try_for_each(&mut run).unwrap_err().to_string()
}

#[test]
fn the_sink_catches_each_broken_rule() {
    assert_eq!(complaint(&[[1, 1, 0xff, 0]]), "cycle 0: m: tkeep is 0xff on a beat before the last");
    assert_eq!(complaint(&[[1, 1, 0b101, 1]]), "cycle 0: m: tkeep is 0x5 on the last beat");
    assert_eq!(complaint(&[[1, 1, 0, 1]]), "cycle 0: m: tkeep is 0x0 on the last beat");
    assert_eq!(complaint(&[[1, 1, u64::MAX, 0], [0; 4]]), "cycle 1: m: tvalid fell inside a frame");
    assert_eq!(complaint(&[[1, 0, 1, 1], [0; 4]]), "cycle 1: m: tvalid fell before the beat was taken");
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Request {
    valid: bool,
    addr: Bits<8>,
}

/// One register, at address 4. It takes a write's address a cycle before its data, and never takes a read of address 8.
#[derive(LogicBlock, Default)]
struct Register {
    clock: Signal<In, Clock>,
    s_awvalid: Signal<In, bool>,
    s_awaddr: Signal<In, Bits<8>>,
    s_awready: Signal<Out, bool>,
    s_wvalid: Signal<In, bool>,
    s_wdata: Signal<In, Bits<32>>,
    s_wready: Signal<Out, bool>,
    s_bvalid: Signal<Out, bool>,
    s_bresp: Signal<Out, Bits<2>>,
    s_bready: Signal<In, bool>,
    s_arvalid: Signal<In, bool>,
    s_araddr: Signal<In, Bits<8>>,
    s_arready: Signal<Out, bool>,
    s_rvalid: Signal<Out, bool>,
    s_rdata: Signal<Out, Bits<32>>,
    s_rresp: Signal<Out, Bits<2>>,
    s_rready: Signal<In, bool>,
    write: DFF<Request>,
    written: DFF<Request>,
    read: DFF<bool>,
    value: DFF<Bits<32>>,
}

impl Logic for Register {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write, written, read, value);
        self.s_awready.next = true;
        self.write.d.next.valid = self.s_awvalid.val();
        self.write.d.next.addr = self.s_awaddr.val();
        self.s_wready.next = self.write.q.val().valid;
        self.written.d.next = self.write.q.val();
        if self.s_wready.val() && self.s_wvalid.val() && self.write.q.val().addr == 4 {
            self.value.d.next = self.s_wdata.val();
        }
        self.s_bvalid.next = self.written.q.val().valid;
        self.s_bresp.next = bits::<2>(0).replace_bit(1, self.written.q.val().addr != 4);
        self.s_arready.next = self.s_araddr.val() != 8;
        self.read.d.next = self.s_arvalid.val() && self.s_arready.val();
        self.s_rvalid.next = self.read.q.val();
        self.s_rdata.next = self.value.q.val();
        self.s_rresp.next = 0.into();
    }
}

fn register() -> (Bench, AxiLite) {
    let inputs: fn(&mut Register, &mut weir_bench::Inputs) =
        inputs!(clock, s_awvalid, s_awaddr, s_wvalid, s_wdata, s_bready, s_arvalid, s_araddr, s_rready);
    let bench = Design::new("weir_register", Register::default, inputs).unwrap().bench(Backend::Native).unwrap();
    let manager = AxiLite::new(&bench, "s").unwrap();
    (bench, manager)
}

#[test]
fn queued_accesses_finish_in_order() {
    let (mut bench, mut manager) = register();
    manager.queue_write(4, 1);
    manager.queue_write(4, 0xdead_beef);
    assert_eq!(manager.read(&mut bench, 4).unwrap(), 0xdead_beef);
    assert_eq!(bench.cycles(), 3 + 3 + 2);
}

#[test]
fn a_failed_access_is_an_error_that_names_its_address() {
    let (mut bench, mut manager) = register();
    let mut fault = |address| manager.write(&mut bench, address, 1).unwrap_err().to_string();
    assert!(fault(12).ends_with("address 0xc is answered with the error 2"));
    assert!(fault(0x104).ends_with("address 0x104 does not fit the address port"));
    assert_eq!(manager.read(&mut bench, 4).unwrap(), 0, "neither write landed");
    assert!(manager.read(&mut bench, 8).unwrap_err().to_string().ends_with("address 0x8 gets no answer"));
}
