//! The flows of one input: which are counted, and which packets draw a notice.

use crate::frame::Notice;

/// The slots of an input.
pub const SLOTS: usize = 1024;
/// The bits of a step's number that a slot keeps.
const STAMP_BITS: u32 = 14;
/// The number of the first step, which is as far as can be from that in an empty slot.
pub const FIRST_STEP: u64 = 1 << (STAMP_BITS - 1);
/// A notice costs so many packets fewer than its spacing, which leaves some over for early ones.
pub const REBATE: u8 = 5;
/// The packets that an input may owe and still tell of an overload. It tells of an idle output until it owes twice that.
pub const CREDIT: u32 = 256;

/// What an input remembers of the flows that hash to one place.
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    /// Of the last packet: what tells its flow from others here, and its step.
    tag: u8,
    seen: u16,
    /// The flows that have been counted in this period, up to two.
    counted: u8,
    /// The packets since the last notice, up to one short of their spacing.
    packets: u8,
    /// Whether a notice has told of a bottleneck, and none of an idle output since.
    is_held: bool,
}

/// What follows from a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// Its output must [count](super::Gauge::count) a flow.
    pub is_new: bool,
    /// Its sender gets a notice.
    pub is_told: bool,
}

/// One input's slots, and what its notices have cost.
#[derive(Clone, Debug)]
pub struct FlowTable {
    spacing: u8,
    /// Empty until it has a flow.
    slots: Vec<Slot>,
    /// In packets. It stays under 2^18, since each slot's own packets pay for its regular notices.
    owed: u32,
}

impl FlowTable {
    /// One with this `encc_spacing`, which must exceed the [`REBATE`].
    pub fn new(spacing: u8) -> Self {
        Self { spacing, slots: Vec::new(), owed: 0 }
    }

    /// Takes a packet with this [ECMP hash](crate::switch::ecmp_hash) and QP. It is admitted in the step `now`, to an
    /// output with that [`elapsed`](super::Gauge::elapsed) and [`load`](super::Gauge::load).
    ///
    /// A flow counts from its second packet, so that messages of one take no share. Flows in one slot share its notices
    /// as they do its packets.
    #[inline]
    pub fn sight(&mut self, hash: u16, dest_qp: u32, now: u64, elapsed: u16, load: u16) -> Sighting {
        const MASK: u16 = (1 << STAMP_BITS) - 1;
        self.slots.resize(SLOTS, Slot::default());
        let (mixed, now) = (usize::from(hash ^ dest_qp as u16), now as u16 & MASK);
        let (slot, tag) = (&mut self.slots[mixed % SLOTS], (mixed / SLOTS) as u8);

        let is_first = now.wrapping_sub(slot.seen) & MASK > elapsed;
        let counted = if is_first { 0 } else { slot.counted };
        let is_new = if tag == slot.tag { counted == 0 } else { !is_first && counted < 2 };

        let (is_busy, is_due) = (load > Notice::HALF_LOAD, slot.packets == self.spacing - 1);
        let is_early = load >= Notice::OVERLOAD && now != slot.seen && self.owed < CREDIT;
        let is_told = if is_busy { is_due || is_early } else { slot.is_held && self.owed < 2 * CREDIT };
        *slot = Slot {
            tag,
            seen: now,
            counted: counted + u8::from(is_new),
            packets: if is_told { 0 } else { slot.packets + u8::from(!is_due) },
            is_held: if is_told { is_busy && (slot.is_held || load >= Notice::BOTTLENECK_LOAD) } else { slot.is_held },
        };
        self.owed =
            if is_told { self.owed + u32::from(self.spacing - REBATE - 1) } else { self.owed.saturating_sub(1) };
        Sighting { is_new, is_told }
    }
}
