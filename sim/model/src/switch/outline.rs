//! A whole switch from its cables: headroom, buffers and marks that lose no frame of a lossless priority.
//!
//! The C driver, `integrations/driver/switch.c`, has the same rules, and a test holds the two to the same values.

use super::capacity::within;
use super::encc::{STEPS, Scale};
use super::registers::{PortRegisters, SwitchRegisters};
use super::reset_values::{Thresholds, storable};
use super::{Allowance, Capacity, Ecn, Port, Random, Refusal, Route, Settings};
use crate::frame::{CONTROL_PRIORITY, Mac, PRIORITIES, len};
use crate::nic::Tick;
use crate::units::{Bytes, Cycles, Rate, Time};

/// For links of up to so many Mb/s, the quanta of 64 bytes that a peer may send after a pause (IEEE 802.3, 31B.3.7).
const QUANTA: [(u64, u64); 9] = [
    (100, 1),
    (1000, 2),
    (10_000, 67),
    (25_000, 80),
    (40_000, 118),
    (50_000, 147),
    (100_000, 394),
    (200_000, 453),
    (400_000, 905),
];
/// The core's 22 cycles to a PFC frame, and the 8 beats that may be ahead of it, at the usual clock.
const IN_CORE_NS: u64 = 125;
/// There and back through the port's own MAC.
const IN_MAC_NS: u64 = 500;
/// The queue above which Dart deflects, unless marks begin sooner.
const DEFLECTION_BYTES: u64 = 15_000;
const LONGEST_FRAME: u64 = 16_320;

/// What a peer may send before it obeys a pause. Beyond the standard's rates it gets the time of the fastest.
pub fn slowest_response(rate: Rate) -> Bytes {
    let (fastest, quanta) = QUANTA[QUANTA.len() - 1];
    let listed = QUANTA.iter().find(|(mbps, _)| rate <= Rate::mbps(*mbps));
    Bytes(64 * listed.map_or_else(|| (quanta * (rate.0 / Rate::mbps(1).0)).div_ceil(fastest), |(_, quanta)| *quanta))
}

/// What a port is plugged into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cable {
    /// Its rate.
    pub rate: Rate,
    /// Its delay, one way.
    pub delay: Time,
}

/// What an operator knows of a switch, besides its cables and routes. [`Settings`] follow from that.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The clock's frequency.
    pub clock_hertz: u64,
    /// The longest frame accepted, or `None` for the reset value.
    pub max_frame: Option<Bytes>,
    /// A bit for each priority that has PFC, or `None` for the reset value.
    pub lossless_priorities: Option<u8>,
    /// The queue above which marks begin, or `None` for one that follows from `kmax`.
    pub kmin: Option<Bytes>,
    /// The queue above which every frame is marked, or `None` for one that comes before a pause.
    pub kmax: Option<Bytes>,
    /// The probability of a mark at `kmax`, in 65,536ths.
    pub pmax: u32,
    /// The fabric's shortest round trip, if data frames are to draw ENCC's notices.
    pub encc_round_trip: Option<Time>,
    /// The usual payload of a packet, for ENCC.
    pub path_mtu: Bytes,
    /// Whether Dart's short messages are deflected.
    pub deflects: bool,
    /// The seed of the ECMP hash and of the marks.
    pub seed: u32,
    /// The source address of PFC frames.
    pub mac: Mac,
}

impl Default for Outline {
    fn default() -> Self {
        Self {
            clock_hertz: Cycles::HERTZ,
            max_frame: None,
            lossless_priorities: None,
            kmin: None,
            kmax: None,
            pmax: PortRegisters::default().ecn_pmax,
            encc_round_trip: None,
            path_mtu: Bytes(1024),
            deflects: false,
            seed: 0,
            mac: Mac([2, 0, 0, 0, 0, 0]),
        }
    }
}

impl Outline {
    /// The settings that make the most of a core of this capacity.
    pub fn settings(&self, cables: &[Cable], routes: Vec<Route>, capacity: &Capacity) -> Result<Settings, Refusal> {
        within("the clock, in Hz,", self.clock_hertz, 100_000_000..=1_000_000_000)?;
        let reset = |name, usual: u32| capacity.parameters().get(name).unwrap_or(usual);
        let max_frame =
            self.max_frame.map_or(reset("max_frame", SwitchRegisters::default().max_frame).into(), |it| it.0);
        let max_frame = within("max_frame", max_frame, len::MIN_FRAME as u64..=LONGEST_FRAME)?;
        let lossless =
            self.lossless_priorities.unwrap_or(reset("pfc_enable", PortRegisters::default().pfc_enable) as u8);
        let after_pause = |cable: &Cable| if lossless == 0 { 0 } else { self.after_pause(cable, max_frame) };

        let budget =
            storable(capacity, max_frame as usize, cables.iter().map(after_pause).max().unwrap_or(0) as usize) as u64;
        let name = "the storage that headroom leaves for a class, in bytes,";
        within(name, budget, max_frame..=capacity.class_bytes().0)?;
        let usual = Allowance::for_link(Rate(0), Time(0));
        let Thresholds { reserve, pool, kmax, .. } = Thresholds::within(budget, capacity.ports());
        let kmax = self.kmax.unwrap_or(Bytes(kmax));
        let ecn = Ecn { kmin: self.kmin.unwrap_or(Bytes(Thresholds::kmin_for(kmax.0))), kmax, pmax: self.pmax };

        let ports = cables.iter().enumerate().map(|(number, cable)| {
            let headroom = Bytes(if lossless == 0 { 0 } else { after_pause(cable) + 2 * max_frame });
            let allowance = Allowance { reserve: Bytes(reserve), headroom, ..usual };
            let deflection_threshold = self.deflects.then_some(Bytes(DEFLECTION_BYTES.min(ecn.kmin.0 / 3 * 2)));
            Port {
                deflection_threshold,
                ..Port::new(cable.rate, allowance, ecn, Random::new(self.seed.into(), number))
            }
        });
        let ports: Vec<_> = ports.collect();
        let buffer = Bytes(pool + ports.iter().map(|port| port.allowance.set_aside().0).sum::<u64>());
        let mut settings = Settings {
            ecmp_seed: self.seed,
            classes: classes(lossless, capacity)?,
            pfc_priorities: lossless,
            max_frame: Bytes(max_frame),
            // `storable` has allowed for short frames, and knows that gaps on the wire limit how many follow a pause.
            dense_frame: Bytes(LONGEST_FRAME),
            mac: self.mac,
            clock_hertz: self.clock_hertz,
            ..Settings::new(ports, routes, buffer)
        };
        self.add_encc(&mut settings)?;
        Ok(settings)
    }

    /// The bytes on the wire from the frame that begins a pause until the peer may start no other. The PFC frame waits
    /// for a frame that is leaving.
    fn after_pause(&self, cable: &Cable, max_frame: u64) -> u64 {
        let own = Time::ns((IN_CORE_NS * Cycles::HERTZ).div_ceil(self.clock_hertz) + IN_MAC_NS);
        // No core stores what follows a longer delay, so it is refused all the same.
        let delay = cable.delay.min(Time::us(1_000_000));
        let waiting = max_frame + (len::MIN_FRAME + 2 * len::WIRE_OVERHEAD) as u64;
        cable.rate.bytes_in(own + delay + delay).0 + waiting + slowest_response(cable.rate).0
    }

    fn add_encc(&self, settings: &mut Settings) -> Result<(), Refusal> {
        let Some(round_trip) = self.encc_round_trip else { return Ok(()) };
        let (overhead, step) = (len::ROCE_OVERHEAD as u64, Tick(STEPS.into()).time());
        let mtu = within("the path MTU", self.path_mtu.0, 256..=4096)?;
        let frame = within("a packet of the path MTU, in bytes,", mtu + overhead, 0..=settings.max_frame.0)?;
        let steps = within("ENCC's round trip, in steps of 0.5 us,", round_trip.0.div_ceil(step.0), 1..=2047)?;
        (settings.notice_priorities, settings.encc_round_trip) = (DATA_PRIORITIES, Tick(steps * u64::from(STEPS)));
        for port in &mut settings.ports {
            port.scale = Scale::new(port.rate, settings.encc_round_trip, Bytes(frame));
        }
        Ok(())
    }
}

const DATA_PRIORITIES: u8 = !(1 << CONTROL_PRIORITY);

/// Lossy priorities share class 1, since they would use up the headroom of a lossless one. The lossless ones have a
/// class each, until they must share the last.
fn classes(lossless: u8, capacity: &Capacity) -> Result<[u8; PRIORITIES], Refusal> {
    let (lossless, most) = (lossless & DATA_PRIORITIES, capacity.classes() as u8);
    let mut taken = u8::from(lossless != DATA_PRIORITIES);
    let name = "the number of classes, for lossy and lossless priorities,";
    within(name, most.into(), u64::from(taken) + u64::from(lossless != 0)..=7)?;
    Ok(std::array::from_fn(|priority| {
        let is_lossless = lossless >> priority & 1 == 1;
        taken += u8::from(is_lossless);
        if is_lossless { taken.min(most) } else { 1 }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Cable = Cable { rate: Rate::gbps(100), delay: Time::ns(250) };

    #[test]
    fn for_the_cables_that_the_reset_values_assume_it_gives_their_buffers() {
        for (ports, classes, power) in [2, 4, 9, 32].into_iter().flat_map(|ports| {
            [1, 2, 7].into_iter().flat_map(move |classes| (9..=19).map(move |power| (ports, classes, power)))
        }) {
            let capacity = Capacity::default().with_ports(ports).and_then(|sizes| sizes.with_classes(classes));
            let capacity = capacity.unwrap().with_store_words(1 << power).unwrap();
            let settings = Outline::default().settings(&vec![USUAL; ports], Vec::new(), &capacity);
            assert_eq!(settings.is_ok(), capacity.is_lossless_at_reset(), "{capacity:?}");
            let Ok(settings) = settings else { continue };
            let Port { allowance, ecn, .. } = settings.ports[0];
            let own = [settings.pool().unwrap().size, allowance.reserve, allowance.headroom, ecn.kmin, ecn.kmax];
            let reset = ["pool_size", "reserve", "headroom", "ecn_kmin", "ecn_kmax"];
            assert_eq!(own, reset.map(|name| Bytes(capacity.parameters().get(name).unwrap().into())), "{capacity:?}");
            assert_eq!(settings.writes(&capacity).err(), None, "{capacity:?}");
        }
    }

    #[test]
    fn a_longer_cable_takes_its_round_trip_of_headroom_from_the_pool() {
        let capacity = Capacity::default().with_store_words(1 << 15).unwrap();
        let with = |delay| Outline::default().settings(&[USUAL, Cable { delay, ..USUAL }], Vec::new(), &capacity);
        let (near, far) = (with(USUAL.delay).unwrap(), with(Time::ns(2250)).unwrap());
        assert_eq!(far.ports[1].allowance.headroom - far.ports[0].allowance.headroom, Bytes(50_000));
        assert!(far.pool().unwrap().size < near.pool().unwrap().size);
        assert!(with(Time(u64::MAX)).unwrap_err().to_string().starts_with("the storage that headroom leaves"));
    }

    #[test]
    fn lossless_priorities_never_share_a_class_with_lossy_ones() {
        let with = |lossless, count| classes(lossless, &Capacity::default().with_classes(count).unwrap());
        assert_eq!(with(0b10_1001, 3), Ok([2, 1, 1, 3, 1, 3, 1, 1]));
        assert_eq!(with(0xff, 7), Ok([1, 2, 3, 4, 5, 6, 1, 7]));
        assert_eq!([with(0xff, 1), with(0, 1)], [Ok([1; 8]), Ok([1; 8])]);
        assert!(with(0b1000, 1).unwrap_err().to_string().contains("is 1, but the hardware switch needs 2 to 7"));
    }
}
