//! The laws' registers, which are known only once the laws are.

use crate::common::prelude::*;
use crate::common::{Access, Limits, new_block, several};
use weir_law::{Algorithms, AnyLaw};
use weir_model::registers::{self, Parameters};

/// One of each register's limits.
fn each(registers: &[&registers::Register], pick: fn(Limits) -> u32) -> Vec<Constant<Register>> {
    registers.iter().map(|it| Constant::new(pick(Limits::of(it, &Parameters::default())).to_bits())).collect()
}

new_block! {
    /// Holds the laws' parameters, with the ports and the timing of the other register files.
    pub(in crate::nic) struct ParameterFile(registers: &[&registers::Register]) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The register access that is under way.
        pub access: Signal<In, Access>,
        /// The register that was addressed two cycles before, or 0 if that is in another file.
        pub read_data: Signal<Out, Register>,
        /// A register took a write in the cycle before.
        pub taken: Signal<Out, bool>,
        /// The registers' values.
        pub values: Vec<Signal<Out, Register>> = several(registers.len()),
        address: Vec<Constant<Address>> = registers.iter().map(|it| Constant::new(it.offset.to_bits())).collect(),
        mask: Vec<Constant<Register>> = registers.iter().map(|it| Constant::new(it.max().to_bits())).collect(),
        initial: Vec<Constant<Register>> = each(registers, |limits| limits.reset),
        least: Vec<Constant<Register>> = each(registers, |limits| limits.least),
        most: Vec<Constant<Register>> = each(registers, |limits| limits.most),
        stored: Vec<DFF<Register>> = several(registers.len()),
        is_passed_over: Vec<DFF<bool>> = several(registers.len()),
        is_aimed_at: Vec<DFF<bool>> = several(registers.len()),
        fits: Vec<DFF<bool>> = several(registers.len()),
        picked: Vec<DFF<Register>> = several(registers.len()),
        was_written: DFF<bool>,
        value: Signal<Local, Register>,
    }
}

impl ParameterFile {
    pub(in crate::nic) fn of(algorithms: &Algorithms) -> Self {
        Self::build(&algorithms.laws().flat_map(AnyLaw::registers).collect::<Vec<_>>())
    }
}

#[kernel]
impl Logic for ParameterFile {
    fn update(&mut self) {
        dff_setup!(self, clock, was_written);
        let access = self.access.val();

        self.taken.next = self.was_written.q.val();
        self.was_written.d.next = false;
        self.read_data.next = 0.into();
        for i in 0..self.values.len() {
            self.stored[i].clock.next = self.clock.val();
            self.is_passed_over[i].clock.next = self.clock.val();
            self.is_aimed_at[i].clock.next = self.clock.val();
            self.fits[i].clock.next = self.clock.val();
            self.picked[i].clock.next = self.clock.val();
            self.values[i].next = self.stored[i].q.val();
            self.picked[i].d.next = self.stored[i].q.val();
            if self.is_passed_over[i].q.val() {
                self.picked[i].d.next = 0.into();
            }
            self.read_data.next = self.read_data.val() | self.picked[i].q.val();

            // Each test begins with a constant, so that the export prints only those that can fail.
            self.value.next = access.data & self.mask[i].val();
            self.is_passed_over[i].d.next = access.address != self.address[i].val();
            self.is_aimed_at[i].d.next =
                access.writes_next && access.address == self.address[i].val() && !self.reset.val();
            self.fits[i].d.next = !((access.data & !self.mask[i].val()).any()
                || (self.least[i].val().any() && self.value.val() < self.least[i].val())
                || (self.most[i].val() != self.mask[i].val() && self.value.val() > self.most[i].val()));
            self.stored[i].d.next = self.stored[i].q.val();
            if self.is_aimed_at[i].q.val() && self.fits[i].q.val() {
                self.stored[i].d.next = self.value.val();
                self.was_written.d.next = true;
            }
            if self.reset.val() {
                self.stored[i].d.next = self.initial[i].val();
            }
        }
    }
}
