//! AXI4-Lite to plain register accesses.

use super::prelude::*;
use super::{AxiLitePort, choice, record};

record! {
    /// One register access. Its `address` and `data` come a cycle ahead, to be checked, and hold until the next.
    pub(crate) struct Access {
        writes_next: bool,
        address: Address,
        data: Register,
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
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The bus.
    pub port: AxiLitePort,
    /// Writes wait.
    pub hold: Signal<In, bool>,
    /// The register access that is under way.
    pub access: Signal<Out, Access>,
    /// The addressed register.
    pub read_data: Signal<In, Register>,
    /// A register or a table has taken the write.
    pub taken: Signal<In, bool>,
    step: DFF<Step>,
    current: DFF<Access>,
    answer: DFF<Register>,
    refused: DFF<bool>,
    wrote_last: DFF<bool>,
}

#[kernel]
impl Logic for AxiLite {
    fn update(&mut self) {
        dff_setup!(self, clock, step, current, answer, refused, wrote_last);
        let step = self.step.q.val();

        self.access.next = self.current.q.val();
        self.port.awready.next = step == Step::TakeWrite;
        self.port.wready.next = step == Step::TakeWrite;
        self.port.bvalid.next = step == Step::AnswerWrite;
        self.port.bresp.next = 0.into();
        if self.refused.q.val() {
            self.port.bresp.next = 2.into();
        }
        self.port.arready.next = step == Step::TakeRead;
        self.port.rvalid.next = step == Step::AnswerRead;
        self.port.rdata.next = self.answer.q.val();
        self.port.rresp.next = 0.into();

        self.current.d.next.writes_next = false;
        match step {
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
