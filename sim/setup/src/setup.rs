//! Everything that a run depends on.

use std::ops::RangeInclusive;

use weir_model::nic::{LossySettings, NotificationSettings, PacerSettings};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::{NodeId, Routing, Tables, Topology};

use crate::algorithm::{Algorithm, AnyAlgorithm};
use crate::switch::scaled;
use crate::{AlgorithmId, Control, Deflection, Fault, Flow, Framing, IdlePath, Inline, Marking, SwitchSetup};

/// Which idle round trip, and with it which bandwidth-delay product, an algorithm is told of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoundTrip {
    /// The longest of any two hosts, as with ns-3's `GLOBAL_T`.
    Longest,
    /// That of the QP's own path.
    #[default]
    OwnPath,
}

/// How a transport makes up for a lost packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recovery {
    /// The receiver discards what follows a gap, and the sender sends all of that again.
    #[default]
    GoBackN,
    /// The receiver keeps it, and only lost packets are sent again.
    SelectiveRepeat,
}

/// A fabric and its traffic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The nodes and links.
    pub topology: Topology,
    /// The forwarding tables. `None` leaves them to `routing`.
    pub tables: Option<Tables>,
    /// How tables are made if none are given, and while a reroute avoids a link.
    pub routing: Routing,
    /// The traffic, in any order.
    pub flows: Vec<Flow>,
    /// What goes wrong on links.
    pub faults: Vec<Fault>,
    /// What packets look like.
    pub framing: Framing,
    /// Decides marks, random faults, fetch latencies and, in RoCE framing, ECMP.
    pub seed: u64,
    /// The switches.
    pub switch: SwitchSetup,
    /// The most payload in a packet.
    pub mtu: u32,
    /// The algorithms that flows may be under. [`Control::Algorithm`] names one by its place.
    pub algorithms: Vec<AnyAlgorithm>,
    /// How every NIC answers marks with CNPs.
    pub notification: NotificationSettings,
    /// How switches send short messages round long queues.
    pub deflection: Deflection,
    /// With this, every NIC is the in-line core. Without, transports ring doorbells and wait for grants.
    pub inline: Option<Inline>,
    /// The pacer. Its `packet_overhead` is taken from the framing, and its `grant_cap` from the next.
    pub pacer: PacerSettings,
    /// In 256 bytes. `None` is the register's reset value, or more on a link that the fetch latency would leave idle.
    pub grant_cap: Option<u32>,
    /// What transports do about lost packets.
    pub recovery: Recovery,
    /// Under selective repeat, how far a QP may send beyond its oldest unacknowledged packet, in whole MTUs. `None` is
    /// three times [`Self::cap_for`] its own path, of which a third may be in flight.
    pub selective_cap: Option<Bytes>,
    /// What NICs do about lost packets. Its `adp_retrans_min` and `_max` are taken from the two timeouts.
    pub lossy: LossySettings,
    /// How long the transport takes to answer a grant.
    pub fetch_latency: RangeInclusive<Time>,
    /// How long a sender waits for progress before it sends again, unless its NIC advises less. `None` is 10 ms, or
    /// twice its own idle round trip if that is more, and as much longer as a QP needs while none of its packets is missing.
    pub timeout: Option<Time>,
    /// The least that a NIC advises. `None` is twice the longest idle round trip of its QPs plus the wait in half a buffer,
    /// at least 64 us, and likewise longer for a QP that misses no packet.
    pub min_timeout: Option<Time>,
    /// How many timeouts of full length in a row a QP survives. One more fails its flows. `None` is no limit.
    pub retries: Option<u32>,
    /// A receiver acknowledges this many packets at once, and a message's last without waiting.
    pub ack_every: u32,
    /// The longest that it holds an ACK back for that.
    pub ack_delay: Time,
    /// What algorithms take as the round trip.
    pub round_trip: RoundTrip,
    /// The first sequence number of every QP.
    pub initial_psn: Psn,
    /// In ns-3's framing: whether a pause of their priority holds a host's ACKs.
    pub acks_pause: bool,
    /// When the run ends even if flows remain.
    pub stop: Time,
    /// The nodes that an `External` object stands for.
    pub external: Vec<NodeId>,
}

impl Setup {
    /// The latest time that a run can reach: four hours.
    pub const END_OF_TIME: Time = Time::us(14_400_000_000);

    /// A lossless RoCE fabric with no traffic, mlx5's defaults and 32 MiB buffers.
    pub fn new(topology: Topology) -> Self {
        Self {
            topology,
            tables: None,
            routing: Routing::default(),
            flows: Vec::new(),
            faults: Vec::new(),
            framing: Framing::Roce,
            seed: 1,
            switch: SwitchSetup::default(),
            mtu: 1024,
            algorithms: Vec::new(),
            notification: NotificationSettings::default(),
            deflection: Deflection::default(),
            inline: None,
            pacer: PacerSettings::default(),
            grant_cap: None,
            recovery: Recovery::GoBackN,
            selective_cap: None,
            lossy: LossySettings::default(),
            fetch_latency: Time(0)..=Time(0),
            timeout: None,
            min_timeout: None,
            retries: Some(7),
            ack_every: 1,
            ack_delay: Time::us(2),
            round_trip: RoundTrip::default(),
            initial_psn: Psn::new(0),
            acks_pause: false,
            stop: Self::END_OF_TIME,
            external: Vec::new(),
        }
    }

    /// Adds an algorithm with its parameters, in the place of any of that name, and returns what puts a flow under it.
    pub fn add_algorithm(&mut self, name: impl Into<String>, algorithm: impl Algorithm) -> Control {
        self.add(AnyAlgorithm::new(name, algorithm))
    }

    /// The same for one whose type is erased.
    pub fn add(&mut self, algorithm: AnyAlgorithm) -> Control {
        self.notification = algorithm.notification().unwrap_or(self.notification);
        let count = self.algorithms.len();
        let place = self.algorithms.iter().position(|own| own.name == algorithm.name).unwrap_or(count);
        self.algorithms.splice(place..count.min(place + 1), [algorithm]);
        Control::Algorithm(AlgorithmId(place as u16))
    }

    /// Each algorithm, with what puts a flow under it.
    pub fn controls(&self) -> impl Iterator<Item = (Control, &AnyAlgorithm)> {
        (0..).map(|index| Control::Algorithm(AlgorithmId(index))).zip(&self.algorithms)
    }

    /// What puts a flow under the algorithm of this name.
    pub fn control(&self, name: &str) -> Option<Control> {
        self.controls().find(|(_, algorithm)| algorithm.name == name).map(|(control, _)| control)
    }

    /// The algorithm that a control stands for.
    #[inline]
    pub fn algorithm(&self, control: Control) -> Option<&AnyAlgorithm> {
        self.algorithms.get(control.algorithm()?.index())
    }

    /// The name of a control: `none`, `fixed`, or the one that it was added under.
    pub fn control_name(&self, control: Control) -> &str {
        control.name(|id| Some(self.algorithms.get(id.index())?.name.as_str()))
    }

    /// The hosts that send or receive, in ascending order.
    pub fn active_hosts(&self) -> Vec<NodeId> {
        let mut is_active = vec![false; self.topology.nodes().len()];
        for node in self.flows.iter().flat_map(|flow| [flow.from, flow.to]) {
            is_active.get_mut(node.index()).into_iter().for_each(|it| *it = true);
        }
        self.topology.hosts().filter(|host| is_active[host.index()]).collect()
    }

    /// Whether a switch drops any flow's packets when it is full, and does not pause them.
    pub fn has_lossy_flow(&self) -> bool {
        self.flows.iter().any(|flow| !self.switch.is_lossless(flow.priority))
    }

    /// What gives the ECN curve of a port of a rate, on a switch of a tier. If go-back-N's packets can be dropped, the
    /// default curves are low enough to mark them first. Under selective repeat a drop costs less than early marks do.
    pub fn curves(&self) -> impl Fn(Rate, usize) -> Result<Ecn, String> {
        let SwitchSetup { marking, .. } = &self.switch;
        let is_lowered = *marking == Marking::Scaled && self.recovery == Recovery::GoBackN && self.has_lossy_flow();
        let most = is_lowered.then(|| self.switch.kmin_before_drops());
        move |rate, tier| most.map_or_else(|| marking.curve(rate, tier), |most| Ok(scaled(rate, most)))
    }

    /// Refuses a node that is no host.
    pub fn check_host(&self, node: NodeId) -> Result<(), String> {
        self.topology.check(node).map_err(|error| error.to_string())?;
        if self.topology.is_switch(node) { Err(format!("node {node} is a switch, not a host")) } else { Ok(()) }
    }

    /// From a grant to its ACK on an idle path.
    pub fn turnaround(&self, path: Option<IdlePath>) -> Time {
        let held = if self.ack_every > 1 { self.ack_delay } else { Time(0) };
        path.map_or(Time(0), |path| path.round_trip) + self.host_latency() + held
    }

    /// What hosts add to a round trip: the fetch, or an in-line core each for the packet and its ACK.
    fn host_latency(&self) -> Time {
        self.inline.map_or(*self.fetch_latency.end(), |_| (Inline::LATENCY + Inline::LATENCY).time())
    }

    /// The least cap of selective repeat with which a flow alone fills `path`.
    pub fn cap_for(&self, IdlePath { round_trip, window, .. }: IdlePath) -> Bytes {
        let turnaround = round_trip + self.host_latency();
        let bytes = u128::from(window.0) * u128::from(turnaround.0) / u128::from(round_trip.0.max(1));
        Bytes(((bytes as u64).div_ceil(self.mtu.into()) + u64::from(self.ack_every)) * u64::from(self.mtu))
    }
}
