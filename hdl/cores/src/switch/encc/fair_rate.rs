//! The share that an output tells. The twin of `weir_model::switch::encc::FairRate`.

use crate::common::prelude::*;
use weir_model::switch::encc::{self as model, FALL_SHIFT, RISE_SHIFT};

const IDLE: u64 = model::FairRate::IDLE as u64;
const SLACK: u64 = model::FairRate::SLACK as u64;
const ROOM: u64 = model::FairRate::ROOM as u64;
const BUSY: u64 = model::FairRate::BUSY as u64;

/// Moves a rate by the `utilisation` of the cycle before a period has `ended`. It never stalls.
///
/// `share` follows `equal_share` by one cycle, `ended` by two, and `flood` by three.
#[derive(Module, Default)]
pub(super) struct FairRate {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// ENCC is off.
    pub off: Signal<In, bool>,
    /// The link's rate.
    pub link_rate: Signal<In, Rate>,
    /// That over its flows.
    pub equal_share: Signal<In, Rate>,
    /// Some class has twice a full load, or more.
    pub flood: Signal<In, bool>,
    /// The load without a queue.
    pub utilisation: Signal<In, LinkLoad>,
    /// A period has ended.
    pub ended: Signal<In, bool>,
    /// What notices tell.
    pub share: Signal<Out, Rate>,
    rate: DFF<Rate>,
    told: DFF<Rate>,
    risen: DFF<Bits<{ RATE_BITS + 1 }>>,
    is_idle: DFF<bool>,
    has_room: DFF<bool>,
    is_busy: DFF<bool>,
    is_flooded: DFF<bool>,
}

#[kernel]
impl Logic for FairRate {
    fn update(&mut self) {
        dff_setup!(self, clock, rate, told, risen, is_idle, has_room, is_busy, is_flooded);
        let rate = self.rate.q.val();
        let told = self.told.q.val();
        let utilisation = self.utilisation.val();

        self.share.next = told;
        self.told.d.next = self.equal_share.val();
        if self.equal_share.val() < rate {
            self.told.d.next = rate;
        }
        self.risen.d.next = bit_cast::<{ RATE_BITS + 1 }, _>(told) + told.get_bits::<{ RATE_BITS + 1 }>(RISE_SHIFT);
        if utilisation < SLACK {
            self.risen.d.next = placed_at::<{ RATE_BITS + 1 }>(told, 1);
        }
        self.is_idle.d.next = utilisation < IDLE;
        self.has_room.d.next = utilisation < ROOM;
        self.is_busy.d.next = utilisation >= BUSY;
        self.is_flooded.d.next = self.flood.val();

        if self.ended.val() && self.has_room.q.val() {
            self.rate.d.next = self.link_rate.val();
            if self.risen.q.val() < bit_cast::<{ RATE_BITS + 1 }, _>(self.link_rate.val()) {
                self.rate.d.next = bit_cast::<RATE_BITS, _>(self.risen.q.val());
            }
        } else if self.ended.val() && self.is_busy.q.val() {
            self.rate.d.next = rate - rate.get_bits::<RATE_BITS>(FALL_SHIFT);
        }
        if (self.ended.val() && self.is_idle.q.val()) || self.is_flooded.q.val() || self.off.val() {
            self.rate.d.next = 0.into();
        }
    }
}
