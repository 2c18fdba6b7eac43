//! A law with its type erased, and what tracing it has shown.

use std::fmt;

use weir_model::registers::{Access, Allowed, Register};

use crate::declare::Field;
use crate::event::{Event, Kind};
use crate::law::{Law, Path};
use crate::sender::{Effects, Paced, Sender};
use crate::survey::{Code, Survey};
use crate::word::Overflow;

/// The last value of `qp_algorithm`.
pub(crate) const LAST_NUMBER: u8 = 15;

/// Any law that can be built. Two are equal if their names and numbers are.
#[derive(Clone, Copy)]
pub struct AnyLaw(&'static Description);

struct Description {
    name: &'static str,
    number: u8,
    beside_dcqcn: bool,
    each_mark: bool,
    registers: Vec<Register>,
    code: Code,
    survey: Survey,
    sender: fn(&[u32], Path) -> Box<dyn AnySender>,
}

/// A [`Sender`] under any law.
#[allow(missing_docs, reason = "a sender describes them")]
pub trait AnySender: Send {
    fn on(&mut self, event: Event) -> Effects;
    fn pace(&mut self) -> Paced;
    fn overflow(&self) -> Option<Overflow>;
    fn state(&self) -> Vec<i64>;
}

impl<L: Law> AnySender for Sender<L> {
    fn on(&mut self, event: Event) -> Effects {
        self.on(event)
    }

    fn pace(&mut self) -> Paced {
        self.pace()
    }

    fn overflow(&self) -> Option<Overflow> {
        self.overflow()
    }

    fn state(&self) -> Vec<i64> {
        self.state()
    }
}

impl AnyLaw {
    /// The description stays until the program ends.
    pub(crate) fn new<L: Law>(code: Code, survey: Survey) -> Self {
        let addresses = (L::ADDRESS..).step_by(4);
        let description = Description {
            name: L::NAME,
            number: L::NUMBER,
            beside_dcqcn: L::BESIDE_DCQCN,
            each_mark: L::EACH_MARK,
            registers: code.parameters.iter().zip(addresses).map(|(field, at)| register(L::NAME, field, at)).collect(),
            code,
            survey,
            sender: |registers, path| Box::new(Sender::<L>::new(registers, path)),
        };
        Self(Box::leak(Box::new(description)))
    }

    /// Its [`Law::NAME`].
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its value of `qp_algorithm`.
    pub fn number(self) -> u8 {
        self.0.number
    }

    /// Its [`Law::BESIDE_DCQCN`].
    pub fn is_beside_dcqcn(self) -> bool {
        self.0.beside_dcqcn
    }

    /// Its [`Law::EACH_MARK`].
    pub fn wants_each_mark(self) -> bool {
        self.0.each_mark
    }

    /// Whether events of this kind can change anything.
    pub fn hears(self, kind: Kind) -> bool {
        self.0.survey.heard.contains(&kind)
    }

    /// Whether a reset of its QP starts it afresh. A receiver would not repeat its last count.
    pub fn restarts_at_reset(self) -> bool {
        !self.hears(Kind::Count)
    }

    /// Whether its rate or its window depends on each field of its state. The pacer is told when one of those changes.
    pub fn paced_by(self) -> &'static [bool] {
        &self.0.survey.paced_by
    }

    /// Its parameters.
    pub fn parameters(self) -> &'static [Field] {
        &self.0.code.parameters
    }

    /// Their registers.
    pub fn registers(self) -> &'static [Register] {
        &self.0.registers
    }

    /// As [`Sender::new`].
    pub fn sender(self, registers: &[u32], path: Path) -> Box<dyn AnySender> {
        (self.0.sender)(registers, path)
    }

    pub(crate) fn code(self) -> &'static Code {
        &self.0.code
    }

    pub(crate) fn survey(self) -> &'static Survey {
        &self.0.survey
    }
}

fn register(law: &str, field: &Field, address: u32) -> Register {
    let (least, most) = field.limits();
    let allowed = if field.bounds.is_some() { Allowed::Range(least as u32, most as u32) } else { Allowed::ANY };
    let step = field.step().map(|step| format!(" In {step}.")).unwrap_or_default();
    let zero = if field.default.is_none() { " 0 stands for the default." } else { "" };
    let (name, doc) = (format!("{law}_{}", field.name).leak(), format!("{}{step}{zero}", field.doc).leak());
    Register::new(name, address, field.format.bits, field.reset() as u32, allowed, Access::Setting, doc)
}

impl PartialEq for AnyLaw {
    fn eq(&self, other: &Self) -> bool {
        (self.name(), self.number()) == (other.name(), other.number())
    }
}

impl fmt::Debug for AnyLaw {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
