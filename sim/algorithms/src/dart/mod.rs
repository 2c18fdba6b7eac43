//! Dart (Xue et al., 2020): a receiver gives each sender its share, and DCQCN runs for congestion within the network.
//! The arithmetic is the hardware's: the receiver's from `weir_model`, and the sender's from `weir_law`.

mod receiver;
mod registers;

use std::collections::BTreeSet;

use serde::Deserialize;
use weir_law::laws;
use weir_model::frame::{Count, Notice};
use weir_model::nic::{self, AlgorithmSettings, QpSettings, Tick, dart};
use weir_model::units::{Bytes, Rate, Time};
use weir_setup::Framing;
use weir_setup::algorithm::{
    Algorithm, Network, Path, Peer, ReceiverAgent, ReceiverSite, Reported, Sent, Throttle, Totals,
};

use self::receiver::Apportioner;
use crate::dcqcn::Dcqcn;
use crate::sender::{Sender, Shell, hooks_of_shell};

/// How often a receiver found congestion in the network, and left it to DCQCN.
const FALLBACKS: &str = "fallbacks";

/// The longest queue that a default window has room for.
const MOST_ROOM: Time = Time::us(1);

/// Dart's parameters. Times that are `None` follow from the shortest round trip of each receiver's QPs.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Dart {
    /// A QP's window is this at its share. `None` is each QP's own [turnaround](Path::turnaround), of which a long one
    /// loses the headers' part.
    pub round_trip: Option<Time>,
    /// How long a QP still counts after its message's last packet. `None` is an eighth of the round trip.
    pub linger: Option<Time>,
    /// How long it counts after any other packet. `None` is 2048 of the longest round trips, and at most 32 ms.
    pub ageing: Option<Time>,
    /// The least time between two counts for one QP. `None` is half the round trip.
    pub spacing: Option<Time>,
    /// That time is also at least this for each QP in the set. `None` is the time of a full packet on the link.
    pub spacing_per_qp: Option<Time>,
    /// A QP with little credit hears of a change once the set has stood still for this long. `None` is the
    /// time that a whole window and one more packet take on the link.
    pub settling: Option<Time>,
    /// A QP's share is revised after two of its own round trips, or after this long if that is more. `None` is 0.
    pub refresh: Option<Time>,
    /// How long after a mark a receiver watches its link. `None` is the time of 16 full packets on it.
    pub probe: Option<Time>,
    /// The share of that time for which a full link is busy.
    pub full: f64,
    /// How long after the last mark there is no congestion. `None` is 8 round trips.
    pub hold: Option<Time>,
    /// Shares add up to the line rate, less that shifted right by this.
    pub drain_shift: u32,
    #[serde(skip)]
    prepared: Prepared,
    #[serde(skip)]
    shell: Shell<laws::Dart>,
}

#[derive(Clone, Debug, Default)]
struct Prepared {
    /// A full packet's payload, and its bytes on the wire.
    mtu: u32,
    packet: Bytes,
    rates_in_use: BTreeSet<Rate>,
}

impl Default for Dart {
    fn default() -> Self {
        let [round_trip, linger, ageing, spacing, spacing_per_qp, settling, refresh, probe, hold] = [None; _];
        Self {
            round_trip,
            linger,
            ageing,
            spacing,
            spacing_per_qp,
            settling,
            refresh,
            probe,
            full: 0.875,
            hold,
            drain_shift: 6,
            prepared: Prepared::default(),
            shell: Shell::default(),
        }
    }
}

impl Dart {
    /// A share counts bytes on the wire and a window only payload, which leaves the window room to spare. A far QP's
    /// would hide a long queue from its receiver, so the room is bounded.
    pub(crate) fn round_trip_on(&self, turnaround: Time) -> Tick {
        let Prepared { mtu, packet, .. } = self.prepared;
        let for_payload = Time(turnaround.0 / packet.0 * u64::from(mtu));
        Tick::at_least(self.round_trip.unwrap_or(turnaround.min(for_payload + MOST_ROOM)))
    }

    /// Those of a host's QPs that are under Dart.
    fn peers_at(&self, site: &ReceiverSite) -> Vec<Option<dart::Peer>> {
        let peer =
            |Peer { index, turnaround }| dart::Peer { index, round_trip: self.round_trip_on(turnaround).0 as u32 };
        (site.peers)().into_iter().map(|it| it.map(peer)).collect()
    }
}

impl Algorithm for Dart {
    type Sender = Sender<laws::Dart>;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;
    const HEARS_ANNOUNCEMENTS: bool = true;
    const DEFLECTS: bool = true;
    const FALLBACK: Option<&str> = Some(Dcqcn::NAME);
    const COUNTERS: &[&str] = &[FALLBACKS];
    const WINDOW_KEY: Option<&str> = Some("round_trip");
    const CORE: Option<nic::Algorithm> = Some(nic::Algorithm::Dart);

    fn check(&self) -> Result<(), String> {
        self.check_ranges()
    }

    fn prepare(&mut self, network: &Network) -> Result<(), String> {
        if network.framing != Framing::Roce {
            return Err("Dart needs RoCE framing, not ns-3's".into());
        }
        self.prepared = Prepared {
            mtu: network.mtu,
            packet: Bytes((network.mtu + network.framing.overhead()).into()),
            rates_in_use: network.line_rates_in_use.clone(),
        };
        self.shell.prepare(network)?;
        self.prepared.rates_in_use.iter().try_for_each(|&rate| self.check_probe(rate))
    }

    /// Some follow the receiver's link, which the sender's path does not name.
    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        let round_trip = self.round_trip_on(path.turnaround);
        let of_rate = |&rate: &Rate| registers::times(&self.registers(rate, round_trip..=round_trip));
        let times = self.prepared.rates_in_use.iter().flat_map(of_rate);
        let others = [("full", self.full.to_string()), ("drain_shift", self.drain_shift.to_string())];
        let times = [("round_trip", round_trip.time())].into_iter().chain(times);
        times.map(|(key, time)| (key, time.exact())).chain(others).collect()
    }

    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>> {
        let peers = self.peers_at(site);
        Some(Box::new(Apportioner::new(self.registers_for(site.line_rate, &peers)?, site.line_rate, &peers)))
    }

    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings) {
        settings.dart = self.registers_for(site.line_rate, &self.peers_at(site)).unwrap_or_default();
    }

    fn program_qp(&self, path: &Path, settings: &mut QpSettings) {
        settings.qp_round_trip = self.round_trip_on(path.turnaround).0 as u32;
    }

    fn report(&self, Totals { counts, marks_withheld, counters, .. }: &Totals) -> Vec<(&'static str, String)> {
        let fallbacks = counters.get(FALLBACKS);
        vec![
            ("Counts", format!("{counts} from receivers, telling senders their share")),
            ("", format!("{marks_withheld} marks drew no CNP; receivers fell back on DCQCN {fallbacks} times")),
        ]
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Self::Sender {
        self.shell.start(path, self.round_trip_on(path.turnaround), throttle)
    }

    hooks_of_shell!(shell);
}
