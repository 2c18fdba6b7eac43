//! The host that the core stands for, and its QPs, as a capture shows them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;

use itertools::Itertools;
use serde::Serialize;
use weir_cosim::nic::{NicSetup, capacity};
use weir_model::classify::Summary;
use weir_model::frame::{Ecn, Mac, Opcode};
use weir_model::nic::{Algorithm, MAX_QPS, QpSettings};
use weir_report::layout;

use super::restore::Restored;

/// QPs 0 and 1 are for management, and have no congestion control.
const FIRST_QPN: u32 = 2;

/// What learning needs of a whole RoCEv2 frame.
pub(super) struct Seen {
    pub summary: Summary,
    macs: [Mac; 2],
    vlan: Option<u32>,
}

impl Seen {
    pub(crate) fn of(frame: &Restored) -> Option<Self> {
        let summary = frame.roce()?;
        let vlan = summary.tagged.then(|| u32::from_be_bytes([0, 0, frame.bytes[14] & 0xf, frame.bytes[15]]));
        Some(Self { summary, macs: frame.macs(), vlan })
    }
}

#[derive(Serialize)]
pub(super) struct Qp {
    #[serde(rename = "qp")]
    pub number: u32,
    pub peer: IpAddr,
    #[serde(skip)]
    peer_mac: Mac,
    /// No frame has both numbers, so it may be unknown.
    #[serde(rename = "peer_qp")]
    pub peer_qpn: Option<u32>,
}

#[derive(Serialize)]
pub(super) struct Host {
    /// At most one of each version.
    pub addresses: Vec<IpAddr>,
    /// The other addresses that receive RoCEv2, the likeliest first.
    pub others: Vec<IpAddr>,
    #[serde(skip)]
    pub mac: Mac,
    vlan: Option<u32>,
    /// By number.
    pub qps: Vec<Qp>,
}

fn is_signal(summary: &Summary) -> bool {
    summary.opcode == Opcode::CNP.0 || summary.ecn == Ecn::Congested as u8
}

/// Each address that receives, with its first frame: by CNPs and marks, then by frames, then by that frame's place.
fn receivers<'a>(frames: &[&'a Seen]) -> Vec<(IpAddr, &'a Seen)> {
    let mut tallies = HashMap::new();
    for (place, Seen { summary, .. }) in frames.iter().enumerate() {
        let (signals, all, _) = tallies.entry(summary.addresses()[1]).or_insert((0, 0, Reverse(place)));
        *signals += usize::from(is_signal(summary));
        *all += 1;
    }
    let mut ranked: Vec<_> = tallies.into_iter().collect();
    ranked.sort_by_key(|(_, tally)| Reverse(*tally));
    ranked.into_iter().map(|(address, (.., Reverse(place)))| (address, frames[place])).collect()
}

/// The first few, for a message.
pub(super) fn some_of(addresses: &[IpAddr]) -> String {
    let named: Vec<_> = addresses.iter().take(8).map(IpAddr::to_string).collect();
    let more = addresses.len() - named.len();
    named.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

impl Host {
    /// The host with the `wanted` addresses, or else the likeliest. There must be a frame.
    pub(crate) fn learn(frames: &[&Seen], wanted: &[IpAddr]) -> Result<Self, String> {
        let ranked = receivers(frames);
        let all: Vec<_> = ranked.iter().map(|(address, _)| *address).collect();
        if let Some(absent) = wanted.iter().find(|address| !all.contains(address)) {
            return Err(format!("no RoCEv2 frame goes to {absent}; some go to {}", some_of(&all)));
        }
        if wanted.len() > 2 || matches!(wanted, [one, other] if one.is_ipv6() == other.is_ipv6()) {
            return Err("the NIC has one IPv4 and one IPv6 address, so --nic can be given once for each".into());
        }
        let (best, first) =
            *ranked.iter().find(|(it, _)| wanted.is_empty() || wanted.contains(it)).unwrap_or(&ranked[0]);
        let (mac, vlan) = (first.macs[0], first.vlan);
        let is_twin = |(address, seen): &&(IpAddr, &Seen)| {
            address.is_ipv6() != best.is_ipv6() && seen.macs[0] == mac && mac != Mac::default()
        };
        let addresses = match wanted {
            [] => [best].into_iter().chain(ranked.iter().find(is_twin).map(|(address, _)| *address)).collect(),
            _ => wanted.to_vec(),
        };
        let qps = learn_qps(frames, &addresses);
        if qps.len() > MAX_QPS {
            return Err(format!("{best} has {} QPs, but the core holds at most {MAX_QPS}", qps.len()));
        }
        let others = all.into_iter().filter(|address| !addresses.contains(address)).collect();
        Ok(Self { addresses, others, mac, vlan, qps })
    }

    /// The warnings for frames to the NIC that belong to none of its QPs.
    pub(crate) fn strays(&self, frames: &[&Seen]) -> impl Iterator<Item = String> + use<> {
        let own = frames.iter().map(|seen| &seen.summary).filter(|it| self.addresses.contains(&it.addresses()[1]));
        let (managing, ordinary): (Vec<_>, Vec<_>) = own.partition(|it| it.qpn < FIRST_QPN);
        // Connections are set up by datagrams to QP 1, which is as it should be.
        let is_lost = |it: &&&Summary| self.qps.is_empty() || is_signal(it) || is_connected(Opcode(it.opcode));
        let lost = Some(managing.iter().filter(is_lost).count()).filter(|count| *count > 0).map(|count| {
            let (start, frames) =
                (if self.qps.is_empty() { "no QP is found: " } else { "" }, layout::count(count, "frame", "frames"));
            format!(
                "{start}the NIC gets {frames} for QP 0 or 1, which InfiniBand keeps for management, without \
                 congestion control; a connection needs a QP number from 2 on"
            )
        });
        let is_foreign = |it: &&Summary| self.place_of(it.qpn).is_some_and(|at| self.qps[at].peer != it.addresses()[0]);
        let foreign: Vec<_> = ordinary.into_iter().filter(|it| is_signal(it)).filter(is_foreign).collect();
        let foreign = foreign.first().map(|first| {
            let (signals, source) =
                (layout::count(foreign.len(), "CNP or mark", "CNPs or marks"), first.addresses()[0]);
            format!("{signals} from another host than the QP's peer, first from {source}: the core obeys only the peer")
        });
        lost.into_iter().chain(foreign)
    }

    pub(crate) fn capacity(&self) -> usize {
        capacity(self.qps.len())
    }

    fn base(&self) -> u32 {
        if self.is_renumbered() { FIRST_QPN } else { self.qps.first().map_or(FIRST_QPN, |qp| qp.number) }
    }

    /// The core's QP numbers are consecutive, and these do not fit it as they are.
    fn is_renumbered(&self) -> bool {
        matches!(&self.qps[..], [first, .., last] if (last.number - first.number) as usize >= self.capacity())
    }

    /// The core's index of the QP at this place in `qps`.
    fn index(&self, place: usize) -> u32 {
        if self.is_renumbered() { place as u32 } else { self.qps[place].number - self.base() }
    }

    fn place_of(&self, number: u32) -> Option<usize> {
        self.qps.binary_search_by_key(&number, |qp| qp.number).ok()
    }

    /// The capture's number of the core's QP `index`, which may lie beyond those in use.
    pub(crate) fn number_of(&self, index: u32, is_ours: bool) -> u32 {
        let renumbered = self.qps.get(index as usize).filter(|_| is_ours && self.is_renumbered());
        renumbered.map_or((self.base() + index) & 0xff_ffff, |qp| qp.number)
    }

    /// The number in the core of the QP that a frame is for, if the capture has another.
    pub(crate) fn new_number(&self, summary: &Summary) -> Option<u32> {
        let place = self.place_of(summary.qpn).filter(|_| self.addresses.contains(&summary.addresses()[1]))?;
        Some(self.base() + self.index(place)).filter(|qpn| *qpn != summary.qpn)
    }

    /// Every QP is under DCQCN, with mlx5's defaults.
    pub(crate) fn setup(&self, line_mbps: u32) -> NicSetup {
        let mut setup = NicSetup::default();
        for (place, qp) in self.qps.iter().enumerate() {
            let mut settings = QpSettings::default();
            (settings.qp_load, settings.qp_algorithm) = (self.index(place), Algorithm::Dcqcn as u32);
            (settings.qp_peer_mac_high, settings.qp_peer_mac_low) = Mac::halves(qp.peer_mac);
            settings.qp_peer_qpn = qp.peer_qpn.unwrap_or(0);
            settings.set_peer_address(qp.peer);
            setup.qps.push(settings);
        }
        let port = &mut setup.port;
        self.addresses.iter().for_each(|address| port.set_address(*address));
        (port.mac_high, port.mac_low) = Mac::halves(self.mac);
        (port.line_rate, port.qpn_base) = (line_mbps, self.base());
        port.qp_count = setup.qps.last().map_or(0, |qp| qp.qp_load + 1);
        (setup.notification.cnp_tagged, setup.notification.cnp_vlan) =
            (self.vlan.is_some().into(), self.vlan.unwrap_or(0));
        setup
    }
}

/// Whether only a QP's peer sends it. Anyone may send a datagram, and a switch a CNP.
fn is_connected(opcode: Opcode) -> bool {
    matches!(opcode.0 >> 5, 0 | 1 | 5)
}

/// A QP's peer is the host that sends it the most packets of a connection, else the most of any kind, else the first.
///
/// An answer has its request's sequence number, which pairs their QPs. So does being the only two between their hosts.
fn learn_qps(frames: &[&Seen], own: &[IpAddr]) -> Vec<Qp> {
    let mut senders = BTreeMap::new();
    let (mut requests, mut pairs) = (HashMap::new(), HashMap::new());
    let mut numbers: HashMap<(IpAddr, bool), BTreeSet<u32>> = HashMap::new();
    for (place, Seen { summary, macs, .. }) in frames.iter().filter(|seen| seen.summary.qpn >= FIRST_QPN).enumerate() {
        let ([source, destination], number, opcode) = (summary.addresses(), summary.qpn, Opcode(summary.opcode));
        let is_incoming = own.contains(&destination);
        if !is_incoming && !own.contains(&source) {
            continue;
        }
        let peer = if is_incoming { source } else { destination };
        numbers.entry((peer, is_incoming)).or_default().insert(number);
        if is_incoming {
            let (connected, all, ..) = senders.entry((number, peer)).or_insert((0, 0, Reverse(place), macs[1]));
            (*connected, *all) = (*connected + usize::from(is_connected(opcode)), *all + 1);
        }
        if opcode.has_aeth() {
            // Where two QPs have used the sequence number, it shows nothing.
            if let Some(&Some(asked)) = requests.get(&(peer, !is_incoming, summary.psn)) {
                let (ours, theirs) = if is_incoming { (number, asked) } else { (asked, number) };
                pairs.entry((peer, ours)).or_insert(theirs);
            }
        } else if opcode != Opcode::CNP && !opcode.is_read_response() {
            let asked = requests.entry((peer, is_incoming, summary.psn)).or_insert(Some(number));
            *asked = asked.filter(|earlier| *earlier == number);
        }
    }
    let only = |peer, is_incoming| numbers.get(&(peer, is_incoming)).filter(|set| set.len() == 1)?.first().copied();
    let peers = senders.into_iter().into_grouping_map_by(|((number, _), _)| *number);
    let peers = peers.max_by_key(|_, (_, (connected, all, place, _))| (*connected, *all, *place));
    let qps = peers.into_values().map(|((number, peer), (.., peer_mac))| {
        let peer_qpn = pairs.get(&(peer, number)).copied().or(only(peer, true).and(only(peer, false)));
        Qp { number, peer, peer_mac, peer_qpn }
    });
    qps.sorted_by_key(|qp| qp.number).collect()
}
