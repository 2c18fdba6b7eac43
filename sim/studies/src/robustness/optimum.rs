//! The max-min fair optimum: a scenario's flows as fluids on their own paths, with no queues and no reaction time.
//!
//! Rates are in bits per second on the wire, and times in seconds.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use weir_fabric::traffic::ENDLESS;
use weir_fabric::{Control, Plan, Verb};
use weir_model::frame::Opcode;
use weir_model::units::Time;
use weir_results::max_min_rates;
use weir_scenario::Scenario;

/// A flow that lasts fewer round trips than this is bound by them, and has no share to speak of.
const LONG: f64 = 10.0;
/// ACKs are a small part of the traffic, so a few passes settle what they leave for the data.
const PASSES: usize = 32;

/// Goodputs in bits per second, defined as a run's are in the scenario's measurement window.
#[derive(Clone, Debug)]
pub(super) struct Optimum {
    pub goodput: f64,
    /// Each long flow that has a QP of its own and no fixed rate, and its goodput. For one that ends, that is over
    /// its whole life, which must begin in the window.
    pub shares: Vec<(usize, f64)>,
}

impl Optimum {
    /// The paths are those of the window's start, so links must fail before that. No flow may wait for another.
    pub(super) fn of(scenario: &Scenario) -> Self {
        let (plan, measure) = (scenario.plan(), scenario.measure());
        let (capacities, mut fluids) = Fluid::all(plan, measure.from);
        share(&capacities, &mut fluids);

        let flows = &plan.setup().flows;
        let awaited = fluids.iter().filter(|it| !flows[it.flow].background).map(Fluid::completion).reduce(f64::max);
        let end = measure.to.map(seconds).into_iter().chain(awaited).fold(seconds(plan.setup().stop), f64::min);
        let window = seconds(measure.from)..end;
        let shares = fluids.iter().filter_map(|fluid| {
            let (flow, time) = (&flows[fluid.flow], fluid.completion() - fluid.start);
            let goodput = match flow.size {
                _ if flow.qp.is_some() || fluid.limit.is_finite() => return None,
                ENDLESS => fluid.acked(&window) / (end - window.start),
                size if window.contains(&fluid.start) && time >= LONG * fluid.round_trip => 8.0 * size.0 as f64 / time,
                _ => return None,
            };
            Some((fluid.flow, goodput))
        });
        let acked: f64 = fluids.iter().map(|fluid| fluid.acked(&window)).sum();
        Self { goodput: acked / (end - window.start), shares: shares.collect() }
    }
}

fn seconds(time: Time) -> f64 {
    time.0 as f64 / 1e12
}

struct Fluid {
    flow: usize,
    start: f64,
    /// The bits that it has yet to send.
    left: f64,
    /// For each bit that it sends: the payload in it, and the bits of ACKs that it draws.
    payload: f64,
    acks: f64,
    limit: f64,
    /// The links of its data, and of its ACKs.
    paths: [Vec<usize>; 2],
    round_trip: f64,
    /// Its rate over each span of time.
    history: Vec<(Range<f64>, f64)>,
}

impl Fluid {
    /// Every link's capacity, and the flows that are not cut off at `time`.
    fn all(plan: &Plan, time: Time) -> (Vec<f64>, Vec<Self>) {
        let (setup, topology) = (plan.setup(), plan.topology());
        let numbers: HashMap<_, _> = topology.all_ports().zip(0..).collect();
        let links: Vec<_> =
            topology.all_ports().map(|(node, port)| topology.ports(node)[usize::from(port)].link).collect();
        let ack = f64::from(setup.framing.frame_len(Opcode::ACKNOWLEDGE, 0, 0)) + setup.framing.gap() as f64;
        let fluids = plan.paths_at(time).zip(&setup.flows).enumerate().filter_map(|(index, (paths, flow))| {
            let paths = paths?.map(|path| path.iter().map(|exit| numbers[exit]).collect::<Vec<usize>>());
            let (size, packets) = (flow.size.0 as f64, flow.packets(setup.mtu) as f64);
            let bytes = size + packets * f64::from(setup.framing.overhead());
            let acks = if flow.verb == Verb::Read { 0.0 } else { (packets / f64::from(setup.ack_every)).ceil() };
            Some(Self {
                flow: index,
                start: seconds(flow.start),
                left: 8.0 * bytes,
                payload: size / bytes,
                acks: acks * ack / bytes,
                limit: if let Control::Fixed(rate) = flow.control { rate.0 as f64 } else { f64::INFINITY },
                round_trip: paths.iter().flatten().map(|&link| seconds(links[link].delay)).sum(),
                paths,
                history: Vec::new(),
            })
        });
        (links.iter().map(|link| link.rate.0 as f64).collect(), fluids.collect())
    }

    fn completion(&self) -> f64 {
        self.history.last().map_or(self.start, |(span, _)| span.end) + self.round_trip
    }

    /// The bits of payload that are acknowledged within a window, a round trip after they were sent.
    fn acked(&self, window: &Range<f64>) -> f64 {
        let [from, to] = [window.start, window.end].map(|time| time - self.round_trip);
        let sent = self.history.iter().map(|(span, rate)| rate * (span.end.min(to) - span.start.max(from)).max(0.0));
        self.payload * sent.sum::<f64>()
    }
}

/// Fills in their histories. The links are shared anew whenever a flow starts or ends.
fn share(capacities: &[f64], fluids: &mut [Fluid]) {
    let mut later = fluids.iter_mut().sorted_by(|one, other| one.start.total_cmp(&other.start)).peekable();
    let (mut now, mut active) = (0.0, Vec::new());
    while !active.is_empty() || later.peek().is_some() {
        active.extend(later.peeking_take_while(|fluid| fluid.start <= now));
        let rates = rates(capacities, &active);
        let ends = active.iter().zip(&rates).map(|(fluid, rate)| now + fluid.left / rate);
        let next = ends.fold(later.peek().map_or(f64::INFINITY, |fluid| fluid.start), f64::min);
        for (fluid, rate) in active.iter_mut().zip(rates) {
            fluid.left = if now + fluid.left / rate <= next { 0.0 } else { fluid.left - rate * (next - now) };
            fluid.history.push((now..next, rate));
        }
        active.retain(|fluid| fluid.left >= 1.0);
        now = next;
    }
}

/// ACKs go before data, so the data shares what they leave of each link.
fn rates(capacities: &[f64], fluids: &[&mut Fluid]) -> Vec<f64> {
    let flows: Vec<_> = fluids.iter().map(|fluid| (&fluid.paths[0][..], fluid.limit)).collect();
    let (mut room, mut rates) = (capacities.to_vec(), Vec::new());
    for _ in 0..PASSES {
        rates = max_min_rates(&room, &flows);
        let before = std::mem::replace(&mut room, capacities.to_vec());
        for (fluid, rate) in fluids.iter().zip(&rates) {
            fluid.paths[1].iter().for_each(|&link| room[link] -= rate * fluid.acks);
        }
        if flows.iter().flat_map(|(links, _)| *links).all(|&link| (room[link] / before[link] - 1.0).abs() < 1e-4) {
            break;
        }
    }
    rates
}

#[cfg(test)]
mod tests {
    use weir_scenario::Overrides;

    use super::*;

    /// What 100 Gb/s carry of payload: a packet of 1024 bytes takes 1106 on the wire.
    const FULL: f64 = 100.0 * 1024.0 / 1106.0;
    const STAR: &str = "topology = { kind = 'star', hosts = 4, rate = '100G', delay = '1us' }";
    const STEADY: &str = "stop = '2ms'\nmeasure.from = '1ms'";

    /// The goodput and the long flows' shares, in Gb/s.
    #[track_caller]
    fn check(lines: &[&str], goodput: f64, shares: &[f64]) {
        let text = format!("version = 1\n{}", lines.join("\n"));
        let optimum = Optimum::of(&Scenario::parse("any.toml".as_ref(), &text, &Overrides::default()).unwrap());
        let found = [optimum.goodput].into_iter().chain(optimum.shares.iter().map(|(_, share)| *share));
        let mut pairs = found.zip_eq(std::iter::once(&goodput).chain(shares));
        assert!(pairs.all(|(found, wanted)| (found / 1e9 / wanted - 1.0).abs() < 2e-4), "{optimum:?}");
    }

    #[test]
    fn a_flow_takes_what_a_fixed_rate_leaves() {
        let flows =
            "flows = [{ from = 1, to = 0, background = true }, { from = 2, to = 0, background = true, rate = '10G' }]";
        check(&[STAR, STEADY, flows], FULL, &[0.9 * FULL]);
    }

    #[test]
    fn flows_in_both_directions_leave_room_for_each_others_acks() {
        let each = 100.0 * 1024.0 / (1106.0 + 86.0);
        check(&[STAR, STEADY, "flows = [{ from = '0-1', to = '0-1', background = true }]"], 2.0 * each, &[each; 2]);
    }

    #[test]
    fn a_flow_speeds_up_when_another_ends() {
        // 1000 packets take 88.48 us. The short flow shares twice that, and the last ACK comes 4 us after the last packet.
        let flows = "flows = [{ from = 1, to = 0, size = 1024000 }, { from = 2, to = 0, size = 3072000 }]";
        let gbps = |thousands: f64, spans: f64| thousands * 8192.0 / (spans * 88.48 + 4.0);
        check(&[STAR, flows], gbps(4.0, 4.0), &[gbps(1.0, 2.0), gbps(3.0, 4.0)]);
    }

    #[test]
    fn a_short_message_takes_its_bytes_from_a_long_flow_and_has_no_share() {
        let flows = "flows = [{ from = 1, to = 0, background = true }, \
                     { from = 2, to = 0, size = 100, count = 50, start = '1.5ms', background = true }]";
        // In the window of 1 ms they take 50 x 182 bytes of the wire, and bring 50 x 100.
        let long = FULL * (1.0 - 50.0 * 182.0 * 8.0 / 1e8);
        check(&[STAR, STEADY, flows], long + 50.0 * 100.0 * 8.0 / 1e6, &[long]);
    }

    #[test]
    fn a_dead_link_cuts_flows_off_or_a_reroute_brings_them_together() {
        let racks = "topology = { kind = 'leaf-spine', leaves = 2, hosts_per_leaf = 4, spines = 2, rate = '100G', delay = '1us' }
                     traffic = [{ kind = 'background', from = '0-3', to = '4-7' }]";
        let reroute = "faults = [{ kind = 'link-down', link = '8-10', at = '100us', reroute_after = '10us' }]";
        check(&[racks, STEADY, reroute], FULL, &[FULL / 4.0; 4]);
        let dead = "faults = [{ kind = 'link-down', link = '3-4', at = '100us' }]";
        check(&[STAR, STEADY, "flows = [{ from = '1-3', to = 0, background = true }]", dead], FULL, &[FULL / 2.0; 2]);
    }

    #[test]
    fn in_a_parking_lot_every_flow_has_half_a_link() {
        let optimum = Optimum::of(&Scenario::load("parking-lot".as_ref(), &Overrides::default()).unwrap());
        assert!((optimum.goodput / 1e9 / (2.5 * FULL) - 1.0).abs() < 1e-6, "{optimum:?}");
    }
}
