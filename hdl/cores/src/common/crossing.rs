//! AXI4-Lite from a clock of its own to a core's.
//!
//! One access crosses at a time, by a four-phase handshake: `ask` rises, `done` rises, `ask` falls, `done` falls. The
//! request and the answer stand still while their flag crosses. Neither reset touches the handshake, so the two sides
//! cannot fall out of step.

use super::prelude::*;
use super::primitives::Synchronizer;
use super::{AxiLiteManager, AxiLitePort, choice, record};

record! {
    struct Request {
        write: bool,
        address: Address,
        data: Register,
        strobes: Bits<4>,
    }

    struct Answer {
        data: Register,
        response: Bits<2>,
    }
}

choice! {
    enum Step {
        Idle,
        TakeWrite,
        TakeRead,
        Wait,
        Reply,
    }
}

/// Carries each access on `s_axil` over to `m_axil`. The clocks may have any ratio.
///
/// An access that meets `reset` is answered with SLVERR. One that meets `s_axil_aresetn` is carried out wholly or not
/// at all, and is never answered. Accesses wait while `clock` stands still.
#[derive(Module, Default)]
pub struct AxiLiteCrossing {
    /// The core's clock.
    pub clock: Signal<In, Clock>,
    /// The core's reset.
    pub reset: Signal<In, bool>,
    /// The bus's clock.
    pub s_axil_aclk: Signal<In, Clock>,
    /// The bus's reset: synchronous and active low.
    pub s_axil_aresetn: Signal<In, bool>,
    /// From the bus.
    pub s_axil: AxiLitePort,
    /// To the core.
    pub m_axil: AxiLiteManager,
    bus_side: BusSide,
    core_side: CoreSide,
}

#[kernel]
impl Logic for AxiLiteCrossing {
    fn update(&mut self) {
        AxiLitePort::link(&mut self.s_axil, &mut self.bus_side.port);
        self.bus_side.clock.next = self.s_axil_aclk.val();
        self.bus_side.reset.next = !self.s_axil_aresetn.val();
        self.bus_side.done.next = self.core_side.done.val();
        self.bus_side.answer.next = self.core_side.answer.val();

        AxiLiteManager::link(&mut self.m_axil, &mut self.core_side.port);
        self.core_side.clock.next = self.clock.val();
        self.core_side.reset.next = self.reset.val();
        self.core_side.ask.next = self.bus_side.ask.val();
        self.core_side.request.next = self.bus_side.request.val();
    }
}

/// Takes an access, asks the other side for it, and replies. A write and a read that both wait take turns.
#[derive(Module, Default)]
struct BusSide {
    /// The clock.
    clock: Signal<In, Clock>,
    /// Synchronous and active high.
    reset: Signal<In, bool>,
    /// The bus.
    port: AxiLitePort,
    /// An access waits.
    ask: Signal<Out, bool>,
    /// That access.
    request: Signal<Out, Request>,
    /// It is done. This comes from the other clock.
    done: Signal<In, bool>,
    /// Its result.
    answer: Signal<In, Answer>,
    step: DFF<Step>,
    flag: DFF<bool>,
    sent: DFF<Request>,
    heard: Synchronizer,
    taken: DFF<Answer>,
}

#[kernel]
impl Logic for BusSide {
    fn update(&mut self) {
        dff_setup!(self, clock, step, flag, sent, taken);
        clock!(self, clock, heard);
        let sent = self.sent.q.val();
        let step = self.step.q.val();
        let taken = self.taken.q.val();

        self.heard.foreign.next = self.done.val();
        self.ask.next = self.flag.q.val();
        self.request.next = sent;

        self.port.awready.next = step == Step::TakeWrite;
        self.port.wready.next = step == Step::TakeWrite;
        self.port.arready.next = step == Step::TakeRead;
        self.port.bvalid.next = step == Step::Reply && sent.write;
        self.port.bresp.next = taken.response;
        self.port.rvalid.next = step == Step::Reply && !sent.write;
        self.port.rdata.next = taken.data;
        self.port.rresp.next = taken.response;

        if self.flag.q.val() && self.heard.level.val() {
            self.flag.d.next = false;
            self.taken.d.next = self.answer.val();
        }
        if self.reset.val() {
            self.step.d.next = Step::Idle;
        } else {
            match step {
                Step::Idle => {
                    if !self.flag.q.val() && !self.heard.level.val() {
                        if self.port.arvalid.val() && sent.write {
                            self.step.d.next = Step::TakeRead;
                        } else if self.port.awvalid.val() && self.port.wvalid.val() {
                            self.step.d.next = Step::TakeWrite;
                        } else if self.port.arvalid.val() {
                            self.step.d.next = Step::TakeRead;
                        }
                    }
                }
                Step::TakeWrite => {
                    self.sent.d.next.write = true;
                    self.sent.d.next.address = self.port.awaddr.val();
                    self.sent.d.next.data = self.port.wdata.val();
                    self.sent.d.next.strobes = self.port.wstrb.val();
                    self.flag.d.next = true;
                    self.step.d.next = Step::Wait;
                }
                Step::TakeRead => {
                    self.sent.d.next.write = false;
                    self.sent.d.next.address = self.port.araddr.val();
                    self.flag.d.next = true;
                    self.step.d.next = Step::Wait;
                }
                Step::Wait => {
                    if self.heard.level.val() {
                        self.step.d.next = Step::Reply;
                    }
                }
                Step::Reply => {
                    if (self.port.bvalid.val() && self.port.bready.val())
                        || (self.port.rvalid.val() && self.port.rready.val())
                    {
                        self.step.d.next = Step::Idle;
                    }
                }
            }
        }
    }
}

/// Makes the access that the other side asks for.
#[derive(Module, Default)]
struct CoreSide {
    /// The clock.
    clock: Signal<In, Clock>,
    /// Synchronous and active high.
    reset: Signal<In, bool>,
    /// The core's bus.
    port: AxiLiteManager,
    /// An access waits. This comes from the other clock.
    ask: Signal<In, bool>,
    /// That access.
    request: Signal<In, Request>,
    /// It is done.
    done: Signal<Out, bool>,
    /// Its result.
    answer: Signal<Out, Answer>,
    busy: DFF<bool>,
    offers_address: DFF<bool>,
    offers_data: DFF<bool>,
    flag: DFF<bool>,
    sent: DFF<Answer>,
    heard: Synchronizer,
    taken: DFF<Request>,
}

#[kernel]
impl Logic for CoreSide {
    fn update(&mut self) {
        dff_setup!(self, clock, busy, offers_address, offers_data, flag, sent, taken);
        clock!(self, clock, heard);
        let taken = self.taken.q.val();

        self.heard.foreign.next = self.ask.val();
        self.done.next = self.flag.q.val();
        self.answer.next = self.sent.q.val();

        self.port.awvalid.next = self.offers_address.q.val() && taken.write;
        self.port.awaddr.next = taken.address;
        self.port.wvalid.next = self.offers_data.q.val() && taken.write;
        self.port.wdata.next = taken.data;
        self.port.wstrb.next = taken.strobes;
        self.port.bready.next = true;
        self.port.arvalid.next = self.offers_address.q.val() && !taken.write;
        self.port.araddr.next = taken.address;
        self.port.rready.next = true;

        if (self.port.awvalid.val() && self.port.awready.val()) || (self.port.arvalid.val() && self.port.arready.val())
        {
            self.offers_address.d.next = false;
        }
        if self.port.wready.val() {
            self.offers_data.d.next = false;
        }
        if !self.heard.level.val() {
            self.flag.d.next = false;
        } else if !self.flag.q.val() && !self.busy.q.val() {
            self.taken.d.next = self.request.val();
            self.offers_address.d.next = true;
            self.offers_data.d.next = true;
            self.busy.d.next = true;
        }
        if self.busy.q.val() && (self.reset.val() || self.port.bvalid.val() || self.port.rvalid.val()) {
            self.sent.d.next.data = self.port.rdata.val();
            if self.reset.val() {
                self.sent.d.next.response = 2.into();
            } else if taken.write {
                self.sent.d.next.response = self.port.bresp.val();
            } else {
                self.sent.d.next.response = self.port.rresp.val();
            }
            self.offers_address.d.next = false;
            self.offers_data.d.next = false;
            self.busy.d.next = false;
            self.flag.d.next = true;
        }
    }
}
