//! AXI4-Lite to plain register accesses.

use super::{AxiLitePort, choice, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// One register access. Its `address` and `data` come a cycle ahead, to be checked, and hold until the next.
    pub(crate) struct Access {
        writes_next: bool,
        address: Bits<20>,
        data: Bits<32>,
    }
}

choice! {
    enum Step {
        Idle,
        TakeWrite,
        Write,
        Settle,
        AnswerWrite,
        TakeRead,
        Decode,
        Gather,
        AnswerRead,
    }
}

/// Serves one transaction at a time; a write and a read that both wait take turns.
///
/// `read_data` and `taken` count two cycles after their address. A write gets SLVERR unless a register or a table has
/// `taken` it, and one with a partial `wstrb` is offered to none. No write starts or is answered while `hold` is high,
/// which a write's own work may raise together with `taken`.
#[derive(Module, Default)]
pub(crate) struct AxiLite {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub port: AxiLitePort,
    pub hold: Signal<In, bool>,
    pub access: Signal<Out, Access>,
    pub read_data: Signal<In, Bits<32>>,
    pub taken: Signal<In, bool>,
    step: DFF<Step>,
    current: DFF<Access>,
    answer: DFF<Bits<32>>,
    refused: DFF<bool>,
    wrote_last: DFF<bool>,
}

impl Logic for AxiLite {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, current, answer, refused, wrote_last);
        self.access.next = self.current.q.val();
        self.port.awready.next = self.step.q.val() == Step::TakeWrite;
        self.port.wready.next = self.step.q.val() == Step::TakeWrite;
        self.port.bvalid.next = self.step.q.val() == Step::AnswerWrite;
        self.port.bresp.next = 0.into();
        if self.refused.q.val() {
            self.port.bresp.next = 2.into();
        }
        self.port.arready.next = self.step.q.val() == Step::TakeRead;
        self.port.rvalid.next = self.step.q.val() == Step::AnswerRead;
        self.port.rdata.next = self.answer.q.val();
        self.port.rresp.next = 0.into();

        self.current.d.next.writes_next = false;
        match self.step.q.val() {
            Step::Idle => {
                if self.port.awvalid.val()
                    && self.port.wvalid.val()
                    && !self.hold.val()
                    && !(self.port.arvalid.val() && self.wrote_last.q.val())
                {
                    self.current.d.next.writes_next = self.port.wstrb.val().all();
                    self.current.d.next.address = self.port.awaddr.val();
                    self.current.d.next.data = self.port.wdata.val();
                    self.step.d.next = Step::TakeWrite;
                } else if self.port.arvalid.val() {
                    self.current.d.next.address = self.port.araddr.val();
                    self.step.d.next = Step::TakeRead;
                }
            }
            Step::TakeWrite => {
                self.refused.d.next = true;
                self.wrote_last.d.next = true;
                self.step.d.next = Step::Write;
            }
            Step::Write => self.step.d.next = Step::Settle,
            Step::Settle => {
                if self.taken.val() {
                    self.refused.d.next = false;
                }
                if !self.hold.val() {
                    self.step.d.next = Step::AnswerWrite;
                }
            }
            Step::AnswerWrite => {
                if self.port.bready.val() {
                    self.step.d.next = Step::Idle;
                }
            }
            Step::TakeRead => {
                self.wrote_last.d.next = false;
                self.step.d.next = Step::Decode;
            }
            Step::Decode => self.step.d.next = Step::Gather,
            Step::Gather => {
                self.answer.d.next = self.read_data.val();
                self.step.d.next = Step::AnswerRead;
            }
            Step::AnswerRead => {
                if self.port.rready.val() {
                    self.step.d.next = Step::Idle;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = Step::Idle;
            self.current.d.next.writes_next = false;
        }
    }
}
