//! A switch's settings in plain units, and the register writes that load them.

use super::capacity::within;
use super::deflection::ENTRIES;
use super::encc::{STEPS, Scale};
use super::registers::{PortRegisters, SwitchRegisters, port_base};
use super::reset_values::ROCE_FRAME;
use super::tables::table_writes;
use super::{Allowance, CELL_WORDS, Capacity, Ecn, Pool, Random, Refusal, Route, WORD, stored_words};
use crate::frame::{CONTROL_PRIORITY, Mac, Notice, PRIORITIES, len};
use crate::nic::Tick;
use crate::registers::Group;
use crate::units::{Bytes, Cycles, Rate, Time};

/// ENCC's round trip until another is set: 5 us.
const ROUND_TRIP: Tick = Tick(80);

/// The settings of one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// The link's rate.
    pub rate: Rate,
    /// What frames that come in by it may hold.
    pub allowance: Allowance,
    /// How frames that leave by it are marked.
    pub ecn: Ecn,
    /// The random source for that.
    pub random: Random,
    /// How it measures its load, under ENCC.
    pub scale: Scale,
    /// The queue for it above which messages are deflected, if they are.
    pub deflection_threshold: Option<Bytes>,
    /// A PAUSE frame (802.3x) stops it.
    pub obeys_global_pause: bool,
    /// It sends PAUSE frames in the place of PFC, for a neighbour that has no PFC. Every data class is then lossless,
    /// if its allowance is.
    pub sends_global_pause: bool,
}

impl Port {
    /// A port with these settings, and a scale for 1 KiB packets and the default round trip. Nothing is deflected
    /// from it.
    pub fn new(rate: Rate, allowance: Allowance, ecn: Ecn, random: Random) -> Self {
        Self {
            rate,
            allowance,
            ecn,
            random,
            scale: Scale::new(rate, ROUND_TRIP, Bytes(1024 + len::ROCE_OVERHEAD as u64)),
            deflection_threshold: None,
            obeys_global_pause: true,
            sends_global_pause: false,
        }
    }
}

/// Everything that software sets in a switch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Each port's own settings.
    pub ports: Vec<Port>,
    /// The forwarding table, by LID.
    pub routes: Vec<Route>,
    /// The shared buffer, reserves and headroom included.
    pub buffer: Bytes,
    /// The seed of the ECMP hash.
    pub ecmp_seed: u32,
    /// The priority of an untagged frame, by its DSCP. It starts as the top three bits.
    pub dscp_map: [u8; 64],
    /// The priority of class 0.
    pub control_priority: u8,
    /// The data class of each other priority, from 1.
    pub classes: [u8; PRIORITIES],
    /// A bit for each priority that has PFC on the ports whose allowance is lossless.
    pub pfc_priorities: u8,
    /// The quanta after which a pause is sent again.
    pub pause_refresh: u16,
    /// A bit for each priority whose frames draw ENCC's notices.
    pub notice_priorities: u8,
    /// ENCC's round trip, in whole steps. Each port's scale must be for the same.
    pub encc_round_trip: Tick,
    /// The packets of a flow that draw one notice from a busy output.
    pub encc_spacing: u8,
    /// The messages that an input may have under way on a detour.
    pub deflection_entries: usize,
    /// A detour is forgotten after one to two times this without a packet.
    pub deflection_ageing: Time,
    /// The longest frame accepted.
    pub max_frame: Bytes,
    /// Storage must hold all that admission allows, in frames of at least this length. Frames fill whole cells, so the
    /// default, 60 bytes, is the worst case.
    pub dense_frame: Bytes,
    /// The source address of PFC frames.
    pub mac: Mac,
    /// The clock's frequency.
    pub clock_hertz: u64,
}

impl Settings {
    /// A switch with one data class, PFC on priority 3, and no notices.
    pub fn new(ports: Vec<Port>, routes: Vec<Route>, buffer: Bytes) -> Self {
        Self {
            ports,
            routes,
            buffer,
            ecmp_seed: 0,
            dscp_map: std::array::from_fn(|dscp| dscp as u8 >> 3),
            control_priority: CONTROL_PRIORITY,
            classes: [1; PRIORITIES],
            pfc_priorities: 1 << 3,
            pause_refresh: 0x7fff,
            notice_priorities: 0,
            encc_round_trip: ROUND_TRIP,
            encc_spacing: Notice::SPACING,
            deflection_entries: ENTRIES,
            deflection_ageing: Time::us(10_000),
            max_frame: Bytes(ROCE_FRAME as u64),
            dense_frame: Bytes(len::MIN_FRAME as u64),
            mac: Mac([2, 0, 0, 0, 0, 0]),
            clock_hertz: Cycles::HERTZ,
        }
    }

    /// Has the frames of these priorities draw notices, and scales each port for that round trip and for `max_frame`.
    pub fn send_notices(&mut self, priorities: u8, round_trip: Tick) {
        (self.notice_priorities, self.encc_round_trip) = (priorities, round_trip);
        for port in &mut self.ports {
            port.scale = Scale::new(port.rate, round_trip, self.max_frame);
        }
    }

    /// The class of a priority.
    pub fn class_of(&self, priority: u8) -> usize {
        if priority == self.control_priority { 0 } else { self.classes[usize::from(priority)].into() }
    }

    /// A bit for each priority of a data class on which a port sends and obeys PFC.
    pub fn pausable(&self, port: usize, class: usize) -> u8 {
        let members = (0..PRIORITIES as u8).filter(|&priority| class != 0 && self.class_of(priority) == class);
        members.map(|priority| 1 << priority).sum::<u8>() & self.pfc_enable(port)
    }

    /// The clock's period as the core counts it, in 2^-32 us.
    pub fn clock_period(&self) -> u64 {
        ((1_000_000 << 32) + self.clock_hertz / 2) / self.clock_hertz.max(1)
    }

    /// Whether any port has a threshold for deflection.
    pub fn deflects(&self) -> bool {
        self.ports.iter().any(|port| port.deflection_threshold.is_some())
    }

    /// Deflection's ageing time as the core counts it.
    pub fn ageing_cycles(&self) -> Cycles {
        let cycles = (u128::from(self.deflection_ageing.0) * u128::from(self.clock_hertz)).div_ceil(1_000_000_000_000);
        Cycles(cycles.try_into().unwrap_or(u64::MAX))
    }

    /// The empty pool.
    pub fn pool(&self) -> Result<Pool, Refusal> {
        let set_aside = self.ports.iter().map(|port| port.allowance.set_aside().0).fold(0, u64::saturating_add);
        let most = set_aside.saturating_add((1 << 29) - 1);
        let buffer = within("the buffer, in bytes,", self.buffer.0, set_aside..=most)?;
        Ok(Pool { size: Bytes(buffer - set_aside), used: Bytes(0) })
    }

    /// The smallest switch that honours these settings.
    pub fn capacity(&self) -> Result<Capacity, Refusal> {
        let classes = self.classes.into_iter().max().unwrap_or(1).into();
        let capacity = Capacity::default().with_ports(self.ports.len())?.with_classes(classes)?;
        capacity.with_lids(self.routes.len())?.with_class_words(self.class_words()? as usize)
    }

    /// The (address, value) writes that load a switch of this capacity after a reset. The last one starts forwarding.
    /// The registers of ENCC and of deflection are left as they are while those are off.
    pub fn writes(&self, capacity: &Capacity) -> Result<Vec<(u32, u32)>, Refusal> {
        within("the number of ports set", self.ports.len() as u64, 0..=capacity.ports() as u64)?;
        within("the number of LIDs", self.routes.len() as u64, 0..=capacity.lids() as u64)?;
        let name = "the storage that threshold, reserve and headroom need, in 64-byte words,";
        within(name, self.class_words()?, 0..=capacity.class_words(1) as u64)?;

        let mut writes = table_writes(&self.routes, self.ports.len())?;
        for port in 0..self.ports.len() {
            let own = self.needed_writes(&self.port_registers(port, capacity)?, capacity)?;
            writes.extend(own.into_iter().map(|(offset, value)| (port_base(port) + offset, value)));
        }
        let mut shared = self.needed_writes(&self.switch_registers(capacity)?, capacity)?;
        let starts = SwitchRegisters::REGISTERS.iter().position(|register| register.name == "lid_count");
        shared.rotate_left(starts.map_or(0, |index| index + 1));
        writes.extend(shared);
        Ok(writes)
    }

    fn needed_writes<G: Group>(&self, group: &G, capacity: &Capacity) -> Result<Vec<(u32, u32)>, Refusal> {
        let is_needed = |name: &str| match name.split('_').next() {
            Some("encc" | "notice") => self.notice_priorities != 0,
            Some("deflection") => self.deflects(),
            _ => true,
        };
        let writes = G::REGISTERS.iter().zip(group.writes_for(&capacity.parameters())?);
        Ok(writes.filter(|(register, _)| is_needed(register.name)).map(|(_, write)| write).collect())
    }

    fn pfc_enable(&self, port: usize) -> u8 {
        match self.ports[port] {
            Port { allowance: Allowance { lossless: false, .. }, .. } => 0,
            Port { sends_global_pause: true, .. } => 0xff,
            _ => self.pfc_priorities,
        }
    }

    /// The most words that one input can hold in one class.
    fn class_words(&self) -> Result<u64, Refusal> {
        let pool = self.pool()?.size.0;
        let max_frame = within("max_frame", self.max_frame.0, len::MIN_FRAME as u64..=16_320)?;
        let dense_frame = within("dense_frame", self.dense_frame.0, 1..=16_320)?;
        // Beyond the threshold, an input can fill every short queue, and is late to learn that it has.
        let spared = self.ports.iter().map(|port| port.allowance.reserve.0.saturating_add(2 * max_frame));
        let (spared, mut admitted) = (spared.fold(0, u64::saturating_add), 0);
        for Port { allowance, .. } in &self.ports {
            let shift = within("threshold_shift", allowance.shift.into(), 0..=7)?;
            let set_aside = within("reserve and headroom, in bytes,", allowance.set_aside().0, 0..=1 << 25)?;
            let beyond = if allowance.lossless { 0 } else { spared.min(pool) };
            admitted = admitted.max(set_aside + pool / ((1 << shift) + 1) + beyond);
        }
        // The worst frames are the shortest, or those that end just inside a cell.
        let just_over = dense_frame.next_multiple_of((CELL_WORDS * WORD) as u64) + 1;
        let words = |frame: u64| (admitted * stored_words(frame as usize) as u64).div_ceil(frame);
        // A late threshold lets in one more frame.
        Ok(words(dense_frame).max(words(just_over)) + stored_words(max_frame as usize) as u64)
    }

    fn port_registers(&self, port: usize, capacity: &Capacity) -> Result<PortRegisters, Refusal> {
        let Port { rate, allowance, ecn, random, scale, deflection_threshold, obeys_global_pause, sends_global_pause } =
            self.ports[port];
        // A quantum, 512 bits, must last longer than a cycle.
        let fastest = Rate::gbps(100).0.min(self.clock_hertz.saturating_mul(511));
        let rate = within(format_args!("the rate of port {port}, in b/s,"), rate.0, Rate::gbps(1).0..=fastest)?;
        let bytes = |name, Bytes(bytes), bits: u32| {
            within(format_args!("the {name} of port {port}"), bytes, 0..=(1 << bits) - 1).map(|bytes| bytes as u32)
        };
        let unreachable = Bytes((1 << 30) - 1);
        let (kmin, kmax) = if ecn == Ecn::OFF { (unreachable, unreachable) } else { (ecn.kmin, ecn.kmax) };
        within(format_args!("the ecn_kmin of port {port}"), kmin.0, 0..=kmax.0)?;
        Ok(PortRegisters {
            line_rate: (rate / Rate::mbps(1).0) as u32,
            pfc_enable: self.pfc_enable(port).into(),
            reserve: bytes("reserve", allowance.reserve, 24)?,
            // Storage holds it if the port is lossless, and otherwise it is not used.
            headroom: bytes("headroom", allowance.headroom.min(capacity.class_bytes()), 24)?,
            threshold_shift: allowance.shift.into(),
            resume_offset: bytes("resume_offset", allowance.resume_offset, 24)?,
            ecn_kmin: bytes("ecn_kmin", kmin, 30)?,
            ecn_kmax: bytes("ecn_kmax", kmax, 30)?,
            ecn_pmax: ecn.pmax,
            ecn_seed: random.state(),
            encc_rate: scale.rate.0,
            encc_byte_load: scale.byte_load,
            encc_crowd: scale.crowd.into(),
            encc_crowd_shift: scale.crowd_shift.into(),
            deflection_threshold: bytes("deflection threshold", deflection_threshold.unwrap_or(unreachable), 30)?,
            global_pause: u32::from(obeys_global_pause) | u32::from(sends_global_pause) << 1,
        })
    }

    fn switch_registers(&self, capacity: &Capacity) -> Result<SwitchRegisters, Refusal> {
        within("the clock, in Hz,", self.clock_hertz, 100_000_000..=1_000_000_000)?;
        let mut class_map = 0;
        for (priority, class) in self.classes.into_iter().enumerate() {
            within(format_args!("the class of priority {priority}"), class.into(), 1..=capacity.classes() as u64)?;
            class_map |= u32::from(class) << (4 * priority);
        }
        let (Tick(round_trip), steps) = (self.encc_round_trip, u64::from(STEPS));
        let step = within("ENCC's round trip, in 1/16 us,", round_trip, steps..=2047 * steps)? / steps;
        within("what ENCC's round trip has beyond whole steps, in 1/16 us,", round_trip % steps, 0..=0)?;
        let entries = within("deflection.entries", self.deflection_entries as u64, 0..=ENTRIES as u64)?;
        let ageing = within("deflection.ageing, in cycles,", self.ageing_cycles().0, 1..=u32::MAX.into())?;
        let mut dscp_map = [0; 8];
        for (dscp, priority) in self.dscp_map.into_iter().enumerate() {
            within(format_args!("the priority of DSCP {dscp}"), priority.into(), 0..=7)?;
            dscp_map[dscp / 8] |= u32::from(priority) << (4 * (dscp % 8));
        }
        let [a, b, c, d, e, f] = self.mac.0;
        Ok(SwitchRegisters {
            clock_period: self.clock_period() as u32,
            max_frame: self.max_frame.0 as u32,
            lid_count: self.routes.len() as u32,
            ecmp_seed: self.ecmp_seed,
            control_priority: self.control_priority.into(),
            class_map,
            pool_size: self.pool()?.size.0 as u32,
            pause_refresh: self.pause_refresh.into(),
            mac_high: u16::from_be_bytes([a, b]).into(),
            mac_low: u32::from_be_bytes([c, d, e, f]),
            notice_priorities: self.notice_priorities.into(),
            encc_step: step as u32,
            encc_spacing: within("encc.spacing", self.encc_spacing.into(), 7..=255)? as u32,
            deflection_entries: entries as u32,
            deflection_ageing: ageing as u32,
            dscp_map_0: dscp_map[0],
            dscp_map_1: dscp_map[1],
            dscp_map_2: dscp_map[2],
            dscp_map_3: dscp_map[3],
            dscp_map_4: dscp_map[4],
            dscp_map_5: dscp_map[5],
            dscp_map_6: dscp_map[6],
            dscp_map_7: dscp_map[7],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::switch::registers::GROUP_BASE;

    fn star(ports: u16, buffer: u64) -> Settings {
        let rate = Rate::gbps(100);
        let port = Port::new(rate, Allowance::for_link(rate, Time::us(1)), Ecn::OFF, Random::new(0, 0));
        Settings::new(vec![port; ports.into()], (0..ports).map(Route::Port).collect(), Bytes(buffer))
    }

    fn refusal(change: impl FnOnce(&mut Settings)) -> String {
        let mut settings = star(4, 200_000);
        change(&mut settings);
        settings.writes(&Capacity::default()).unwrap_err().to_string()
    }

    #[test]
    fn what_the_hardware_cannot_honour_is_refused_by_name() {
        let fast =
            "the rate of port 2, in b/s, is 400000000000, but the hardware switch needs 1000000000 to 100000000000";
        assert_eq!(refusal(|settings| settings.ports[2].rate = Rate::gbps(400)), fast);
        assert!(refusal(|settings| settings.buffer = Bytes(4 << 20)).starts_with("the storage that threshold"));
        assert!(refusal(|settings| settings.buffer = Bytes(1000)).starts_with("the buffer, in bytes, is 1000"));
        assert!(refusal(|settings| settings.routes[1] = Route::Port(4)).starts_with("LID 1's port is 4"));
        assert!(refusal(|settings| settings.routes.resize(1025, Route::None)).starts_with("the number of LIDs"));
        assert!(refusal(|settings| settings.classes[5] = 3).starts_with("the class of priority 5 is 3"));
        assert!(refusal(|settings| settings.control_priority = 8).starts_with("control_priority is 8"));
        assert!(
            refusal(|settings| settings.encc_round_trip = Tick(0)).starts_with("ENCC's round trip, in 1/16 us, is 0")
        );
        assert!(
            refusal(|settings| settings.encc_round_trip = Tick(83)).contains("beyond whole steps, in 1/16 us, is 3")
        );
        assert!(refusal(|settings| settings.ports[1].scale.crowd = 4096).starts_with("encc_crowd is 4096"));
        assert!(refusal(|settings| settings.deflection_entries = 9).starts_with("deflection.entries is 9"));
        for ageing in [Time(0), Time::us(14_000_000), Time(u64::MAX)] {
            assert!(
                refusal(|settings| settings.deflection_ageing = ageing).starts_with("deflection.ageing, in cycles")
            );
        }
        let too_deep = |settings: &mut Settings| settings.ports[3].deflection_threshold = Some(Bytes(1 << 30));
        assert!(refusal(too_deep).starts_with("the deflection threshold of port 3"));
        assert!(star(33, 4 << 20).capacity().unwrap_err().to_string().starts_with("the number of ports is 33"));
    }

    #[test]
    fn the_smallest_capacity_honours_its_settings_and_half_of_it_does_not() {
        let settings = star(17, 4 << 20);
        let capacity = settings.capacity().unwrap();
        assert_eq!((capacity.store_words(), capacity.is_for_simulation_only()), (16_384, true));
        assert!(settings.writes(&capacity).is_ok());
        assert!(settings.writes(&capacity.with_class_words(7000).unwrap()).is_err());
    }

    #[test]
    fn equal_groups_share_their_members_and_forwarding_starts_last() {
        let mut settings = star(4, 200_000);
        settings.routes = vec![Route::over(&[1, 2]), Route::over(&[0, 2, 3]), Route::over(&[1, 2]), Route::Port(3)];
        let writes = settings.writes(&Capacity::default()).unwrap();
        let values: Vec<_> = writes.iter().map(|&(_, value)| value).take(11).collect();
        assert_eq!(values, [0x2_0000, 0x3_0002, 0x2_0000, 0x1_0003, 1, 2, 0, 2, 3, 0b0110, 0b1101]);
        assert_eq!([writes[9].0, writes[10].0], [GROUP_BASE, GROUP_BASE + 8]);
        assert_eq!(writes.last(), Some(&(0x108, 4)));
        assert!(writes.contains(&(0x100, SwitchRegisters::default().clock_period)));
    }

    #[test]
    fn the_registers_of_encc_and_deflection_start_as_the_settings_do() {
        let (settings, reset) = (star(2, 200_000), PortRegisters::default());
        let own =
            |port: PortRegisters| [port.encc_rate, port.encc_byte_load, port.encc_crowd, port.deflection_threshold];
        assert_eq!(own(settings.port_registers(0, &Capacity::default()).unwrap()), own(reset));
        let shared = |all: SwitchRegisters| [all.encc_step, all.deflection_entries, all.deflection_ageing];
        assert_eq!(
            shared(settings.switch_registers(&Capacity::default()).unwrap()),
            shared(SwitchRegisters::default())
        );
    }
}
