//! How long a flow takes alone in the fabric, at the line rate.

use weir_model::frame::Opcode;
use weir_model::units::{Bytes, Time};
use weir_routing::Link;

use super::Plan;
use crate::{Flow, Framing, IdlePath, Verb};

/// A message's packets in a chain of links that store and forward: when the first, the second, the last but one and the
/// last reach the end of it. Times are in picoseconds, and those of 2^50 bytes outgrow 64 bits.
#[derive(Default)]
struct Train {
    /// How many packets are between the first and the last.
    middle: u128,
    arrivals: [u128; 4],
}

impl Train {
    /// Adds a link on which the first packet, each in the middle, and the last take these times.
    fn cross(&mut self, link: Link, [first, middle, last]: [Time; 3]) {
        let [first, middle, last] = [first, middle, last].map(|time| u128::from(time.0));
        let [at_first, at_second, at_penultimate, at_last] = self.arrivals;
        let first = at_first + first;
        let second = at_second.max(first) + middle;
        // Those in the middle leave as they come, or back to back from the second on.
        let penultimate = match self.middle {
            0 => first,
            count => (at_penultimate + middle).max(second + (count - 1) * middle),
        };
        let last = at_last.max(penultimate) + last;
        self.arrivals = [first, second, penultimate, last].map(|time| time + u128::from(link.delay.0));
    }
}

impl Plan {
    /// In nanoseconds, what a flow takes on its own path with no control, no window, no other traffic and the least
    /// fetch latency. In ns-3's framing it is that simulator's formula, which is longer for short flows.
    pub fn standalone_ns(&self, flow: usize) -> u64 {
        let ps = if self.setup.framing == Framing::Ns3 {
            self.by_formula(&self.setup.flows[flow])
        } else {
            self.alone(flow)
        };
        u64::try_from(ps / 1000).unwrap_or(u64::MAX).max(1)
    }

    fn by_formula(&self, flow: &Flow) -> u128 {
        let path = IdlePath::between(self.topology(), &self.tables, flow.from, flow.to, self.setup.mtu);
        let path = path.expect("the plan has found a path");
        let bytes = flow.size.0 + flow.packets(self.setup.mtu) * u64::from(self.setup.framing.overhead());
        u128::from(path.round_trip.0) + u128::from(bytes) * 8_000_000_000_000 / u128::from(path.bottleneck.0)
    }

    fn alone(&self, index: usize) -> u128 {
        let (setup, flow, source) = (&self.setup, &self.setup.flows[index], self.source_of(index));
        let (packets, mtu) = (flow.packets(setup.mtu), u64::from(setup.mtu));
        let on_wire = |opcode, payload: u64| {
            Bytes(u64::from(setup.framing.frame_len(opcode, payload as u16, 0)) + setup.framing.gap())
        };
        let opcode = match flow.verb {
            Verb::Write => Opcode::write,
            Verb::Send => Opcode::send,
            Verb::Read => Opcode::read_response,
        };
        // A lone packet is the last of its train, behind none that takes any time.
        let [first, middle] =
            [true, false].map(|first| if packets > 1 { on_wire(opcode(first, false), mtu) } else { Bytes(0) });
        let last = on_wire(opcode(packets == 1, true), flow.size.0 - (packets - 1) * mtu);
        let mut train = Train { middle: packets.saturating_sub(2).into(), ..Train::default() };
        self.links(source)
            .for_each(|link| train.cross(link, [first, middle, last].map(|bytes| link.rate.time_for(bytes))));

        let (fetch, back) = (u128::from(setup.fetch_latency.start().0), self.links(source.peer()));
        if flow.verb == Verb::Read {
            let request = back.map(|link| link.rate.time_for(on_wire(Opcode::READ_REQUEST, 0)) + link.delay);
            return 2 * fetch + request.map(|time| u128::from(time.0)).sum::<u128>() + train.arrivals[3];
        }
        for link in back {
            let ack = link.rate.time_for(on_wire(Opcode::ACKNOWLEDGE, 0));
            let earlier =
                if packets > u64::from(setup.ack_every) { Time(ack.0 / u64::from(setup.ack_every)) } else { Time(0) };
            train.cross(link, [earlier, earlier, ack]);
        }
        fetch + train.arrivals[3]
    }
}
