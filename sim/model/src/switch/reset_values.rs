//! The reset values that follow from a switch's sizes. They lose no frame of a priority that has PFC.

use super::capacity::JUMBO_FRAME;
use super::registers::{PortRegisters, SwitchRegisters};
use super::{CELL_WORDS, Capacity, WORD, stored_words};
use crate::frame::{PRIORITIES, len};
use crate::registers::Parameters;

/// The bytes that a link of 100 Gb/s, the fastest that a port takes, carries in so many nanoseconds.
const fn carried_in(nanoseconds: usize) -> usize {
    nanoseconds * 100 / 8
}

/// IEEE 802.3, 31B.3.7, lets a peer at that rate start frames for 394 quanta after a pause has reached it.
const REACTION: usize = 394 * 64;
/// The core's 22 cycles to a PFC frame, and the 8 beats that may be ahead of it.
const CORE: usize = carried_in(125);
/// There and back through the port's own MAC, in 0.5 us, and 50 m of cable.
const MAC_AND_CABLE: usize = carried_in(1000);
/// The frame that takes the most storage for its time on the wire: two cells.
const DENSE_FRAME: usize = CELL_WORDS * WORD + 1;
/// The longest frame at reset in a switch that is too small for jumbo frames: enough for RoCE's largest MTU.
pub(super) const ROCE_FRAME: usize = 4224;
/// The DCQCN paper's thresholds.
const PUBLISHED_KMIN: u64 = 5000;
const PUBLISHED_KMAX: u64 = 200_000;

/// The bytes on the wire from the frame that begins a pause until the peer may start no other. The PFC frame waits
/// for a frame that is leaving.
fn until_the_peer_stops(max_frame: usize) -> usize {
    CORE + max_frame + len::MIN_FRAME + 2 * len::WIRE_OVERHEAD + MAC_AND_CABLE + REACTION
}

/// The words of a class that an input may fill besides those under its threshold: the frame that begins a pause, those
/// in the bytes `after_pause`, and the peer's last.
fn words_beyond_threshold(max_frame: usize, after_pause: usize) -> usize {
    after_pause.div_ceil(DENSE_FRAME + len::WIRE_OVERHEAD) * stored_words(DENSE_FRAME) + 2 * stored_words(max_frame)
}

/// The bytes that an input can store in a class beside those. The shortest frames take the most for their bytes.
pub(super) fn storable(capacity: &Capacity, max_frame: usize, after_pause: usize) -> usize {
    capacity.class_words(1).saturating_sub(words_beyond_threshold(max_frame, after_pause)) / CELL_WORDS * len::MIN_FRAME
}

/// The words of a class that can store the longest frame without a pause.
fn lossless_words(max_frame: usize) -> usize {
    words_beyond_threshold(max_frame, until_the_peer_stops(max_frame)) + max_frame.div_ceil(len::MIN_FRAME) * CELL_WORDS
}

/// The sizes, in bytes, that make the most of what a class can store.
pub(super) struct Thresholds {
    pub reserve: u64,
    pub pool: u64,
    pub kmin: u64,
    pub kmax: u64,
}

impl Thresholds {
    pub(super) fn within(storable: u64, ports: usize) -> Self {
        let usual = PortRegisters::default();
        let reserve = u64::from(usual.reserve).min(storable / 2);
        // Of the pool, each of n congested inputs gets one part in n + 2^shift.
        let parts = |inputs: usize| inputs as u64 + (1 << usual.threshold_shift);
        let threshold = storable - reserve;
        let pool = threshold * parts(1);
        // Every frame is marked before an input is paused, be it congested alone or with all the others.
        let kmax = PUBLISHED_KMAX.min(threshold).min((reserve + pool / parts(ports)).saturating_sub(1));
        Self { reserve, pool, kmin: Self::kmin_for(kmax), kmax }
    }

    pub(super) fn kmin_for(kmax: u64) -> u64 {
        PUBLISHED_KMIN.min(kmax / 2)
    }
}

impl Capacity {
    /// The fewest words of a data class with which the reset values are lossless, and admit the longest frame without
    /// a pause.
    pub fn lossless_words(&self) -> usize {
        lossless_words(ROCE_FRAME)
    }

    /// Whether its stores have those. If not, it is lossless only with settings for a quicker peer or shorter frames.
    pub fn is_lossless_at_reset(&self) -> bool {
        self.class_words(1) >= self.lossless_words()
    }

    /// The sizes that bound its registers, and the reset values that follow from them.
    pub fn parameters(&self) -> Parameters {
        let (port, class_bytes) = (PortRegisters::default(), self.class_bytes().0 as u32);
        let max_frame = if self.class_words(1) >= lossless_words(JUMBO_FRAME) { JUMBO_FRAME } else { ROCE_FRAME };
        let Thresholds { reserve, pool, kmin, kmax } =
            Thresholds::within(storable(self, max_frame, until_the_peer_stops(max_frame)) as u64, self.ports());
        // In a single class, a priority that is not paused would use up the headroom of one that is.
        let (class_map, pfc_enable) = match self.classes() {
            1 => (0x1111_1111, 0xff),
            _ => (SwitchRegisters::default().class_map, port.pfc_enable),
        };
        Parameters::from_iter([
            ("class_count", self.classes() as u32),
            ("class_bytes", class_bytes),
            ("lid_capacity", self.lids() as u32),
            ("last_priority", PRIORITIES as u32 - 1),
            ("max_frame", max_frame as u32),
            ("class_map", class_map),
            ("pfc_enable", pfc_enable),
            ("pool_size", pool as u32),
            ("reserve", reserve as u32),
            ("headroom", class_bytes.min((until_the_peer_stops(max_frame) + 2 * max_frame) as u32)),
            ("ecn_kmin", kmin as u32),
            ("ecn_kmax", kmax as u32),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registers::Access;
    use crate::switch::registers::{port_registers, registers};

    #[test]
    fn the_description_has_the_default_exports_values() {
        let export = Capacity::default().parameters();
        for register in registers().chain(port_registers()).filter(|register| register.access == Access::Setting) {
            assert_eq!(register.reset_in(&export), register.reset, "{}", register.name);
        }
    }

    #[test]
    fn at_every_size_they_are_in_range_and_a_lossless_switch_marks_before_it_pauses() {
        for (ports, classes) in (2..=32).flat_map(|ports| (1..=7).map(move |classes| (ports, classes))) {
            for power in 9..=19 {
                let capacity = Capacity::default().with_ports(ports).and_then(|sizes| sizes.with_classes(classes));
                let capacity = capacity.unwrap().with_store_words(1 << power).unwrap();
                let export = capacity.parameters();
                for register in registers().chain(port_registers()) {
                    assert_eq!(register.check(register.reset_in(&export), &export), Ok(()), "{capacity:?}");
                }
                let [kmin, kmax, pool, reserve] =
                    ["ecn_kmin", "ecn_kmax", "pool_size", "reserve"].map(|name| export.get(name).unwrap());
                let pauses_at = reserve + pool / (8 + ports as u32);
                let marks_first = 0 < kmin && kmin < kmax && kmax < pauses_at.min(pool);
                assert!(marks_first || !capacity.is_lossless_at_reset(), "{capacity:?}");
            }
        }
    }
}
