//! The model of deflection: each input's table, and the byte that a detour changes.

use weir_model::classify::{Kind, Summary};
use weir_model::frame::{Bth, Lid, Opcode, len};
use weir_model::switch::Settings;
use weir_model::switch::deflection::{Deflector, Detour};

use super::input::Held;
use super::output::Output;
use super::queue::DEFLECTING_LENGTH_AGE;

/// Where a frame has its tokens, if its IP header and tag are left out.
const TOKENS_AT: usize = len::ETHERNET + len::UDP + 4;

pub(super) struct Deflection {
    /// The first cycle of the first period.
    origin: u64,
    period: u64,
    inputs: Vec<Deflector>,
    /// The period of the latest detour.
    last_detour: Option<u64>,
}

impl Deflection {
    /// That of a switch that deflects, and whose time runs from the cycle `origin`.
    pub(super) fn new(settings: &Settings, origin: u64) -> Option<Self> {
        settings.deflects().then(|| Self {
            origin,
            period: settings.ageing_cycles().0,
            inputs: vec![Deflector::new(settings.deflection_entries); settings.ports.len()],
            last_detour: None,
        })
    }

    /// The first cycle after `since` that begins a period, while an entry may still be ageing.
    pub(super) fn next_ageing(&self, since: u64) -> Option<u64> {
        let period = since.saturating_sub(self.origin) / self.period;
        self.last_detour.filter(|last| period < last + 2).map(|_| self.origin + (period + 1) * self.period)
    }

    /// What the core's place in its period gains in so many `cycles`. It counts a cycle ahead.
    pub(super) fn gain(&self, now: u64, cycles: u64) -> u64 {
        let place = |cycle: u64| (cycle + 1 - self.origin) % self.period;
        place(now + cycles).wrapping_sub(place(now))
    }

    /// The way that a routed frame takes in the place of its `usual` output, if it is deflected; it then loses a token.
    /// Its admission is `now`, a cycle after this choice.
    pub(super) fn steer(
        &mut self,
        now: u64,
        (settings, outputs): (&Settings, &[Output]),
        (frame, summary): (&mut Held, &Summary),
        (usual, class): (usize, usize),
    ) -> Option<Detour> {
        if summary.kind != Kind::Roce {
            return None;
        }
        let is_long = |port: u16| {
            let queue = outputs[usize::from(port)].queues[class].known_length(now, DEFLECTING_LENGTH_AGE);
            class != 0 && settings.ports[usize::from(port)].deflection_threshold.is_some_and(|most| queue > most)
        };
        let bth =
            Bth { opcode: Opcode(summary.opcode), dest_qp: summary.qpn, tokens: summary.tokens, ..Bth::default() };
        let (dest, period) = (Lid(summary.destination as u16), (now - 1 - self.origin) / self.period);
        let ports = settings.routes[usize::from(dest.0)].ports();
        let detour = self.inputs[frame.input].route(period, (dest, &bth), usual as u16, ports, is_long)?;
        self.last_detour = Some(period);
        let ip_header = if summary.ipv6.is_some() { len::IPV6 } else { len::IPV4 };
        frame.bytes[TOKENS_AT + ip_header + if summary.tagged { len::VLAN } else { 0 }] -= 1;
        Some(detour)
    }
}
