//! Everything that a run depends on.

use std::ops::RangeInclusive;

use weir_model::nic::{DcqcnSettings, EnccSettings, LossySettings, NotificationSettings, PacerSettings};
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::{NodeId, Routing, Tables, Topology};

use crate::algorithm::{Algorithm, Path, Plugin};
use crate::{Apportioning, Deflection, Fault, Framing, IdlePath, SwitchSetup};

/// What sets a QP's rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Nothing: it sends at the line rate.
    None,
    /// It sends at this rate on the wire, a whole number of Mb/s.
    Fixed(Rate),
    /// DCQCN, with [`Setup::dcqcn`].
    #[default]
    Dcqcn,
    /// ENCC, with [`Setup::encc`], and DCQCN where no switch sends notices. It sets the window too.
    Encc,
    /// Dart, with [`Setup::dart`], and DCQCN where the congestion is in the network. It sets the window too.
    Dart,
    /// An algorithm that [`Setup::add_algorithm`] has added.
    Plugin(PluginId),
}

/// One of a setup's added algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PluginId(pub(crate) usize);

/// The operation that moves a flow's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    /// RDMA WRITE.
    #[default]
    Write,
    /// SEND, for which a receive buffer is always posted.
    Send,
    /// RDMA READ, which the receiving host posts.
    Read,
}

/// One message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    /// The sending host.
    pub from: NodeId,
    /// The receiving host.
    pub to: NodeId,
    /// The payload.
    pub size: Bytes,
    /// When it is posted, unless it has to wait for another.
    pub start: Time,
    /// Its priority: 0 to 7. Hardware keeps 6 for ACKs and CNPs.
    pub priority: u8,
    /// What sets its rate.
    pub control: Control,
    /// It waits while this much payload is unacknowledged; 0 for no window.
    pub window: Bytes,
    /// ns-3's destination port. Only that framing's ECMP hash reads it.
    pub dest_port: u16,
    /// How its data is moved.
    pub verb: Verb,
    /// Flows with the same label, poster and peer are the messages of one QP, in order of start. They must agree in
    /// priority, control and window. A flow without a label has a QP of its own.
    pub qp: Option<u32>,
    /// It waits until this earlier flow is complete at its own posting host: acknowledged if that host posted it, and
    /// otherwise received.
    pub after: Option<u32>,
    /// The run does not wait for it.
    pub background: bool,
    /// Its window shrinks in proportion to its rate, as with ns-3's `VAR_WIN`.
    pub window_follows_rate: bool,
    /// Flows with the same label and receiver are an announced incast: its first packet tells the receiver of them all.
    pub announced: Option<u32>,
}

impl Flow {
    /// The largest size.
    pub(crate) const MAX_SIZE: Bytes = Bytes(1 << 50);

    /// A WRITE under DCQCN that starts at time 0, on priority 3 and without a window.
    pub fn new(from: NodeId, to: NodeId, size: Bytes) -> Self {
        Self {
            from,
            to,
            size,
            start: Time(0),
            priority: 3,
            control: Control::Dcqcn,
            window: Bytes(0),
            dest_port: 100,
            verb: Verb::Write,
            qp: None,
            after: None,
            background: false,
            window_follows_rate: false,
            announced: None,
        }
    }

    /// The packets that its data takes, each with up to `mtu` bytes of payload. An empty message takes one.
    #[inline]
    pub fn packets(&self, mtu: u32) -> u64 {
        self.size.0.div_ceil(mtu.into()).max(1)
    }

    /// The host that posts it, and then the other.
    pub(crate) fn hosts(&self) -> [NodeId; 2] {
        if self.verb == Verb::Read { [self.to, self.from] } else { [self.from, self.to] }
    }
}

/// Which idle round trip, and with it which bandwidth-delay product, an algorithm is told of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoundTrip {
    /// The longest of any two hosts, as with ns-3's `GLOBAL_T`.
    #[default]
    Longest,
    /// That of the QP's own path.
    OwnPath,
}

/// How a transport makes up for a lost packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recovery {
    /// The receiver discards what follows a gap, and the sender sends all of that again.
    #[default]
    GoBackN,
    /// The receiver keeps it, and only lost packets are sent again. A QP that carries a READ still goes back.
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
    /// DCQCN's reaction point. Its `rpg_ai_rate` and `rpg_hai_rate` are taken from the next two.
    pub dcqcn: DcqcnSettings,
    /// DCQCN's additive step, in Mb/s. `None` is the variant's, in proportion to each sender's line rate.
    pub additive_step: Option<u32>,
    /// The same for its hyper-increase step.
    pub hyper_step: Option<u32>,
    /// DCQCN's notification point.
    pub notification: NotificationSettings,
    /// ENCC's senders. Their `encc_round_trip` is taken from the next.
    pub encc: EnccSettings,
    /// The round trip of ENCC, which is rounded up to 0.5 us. `None` is that of the longest path, with the fetch latency,
    /// held ACKs and 0.5 us more.
    pub encc_round_trip: Option<Time>,
    /// The switches that send no notices.
    pub silent: Vec<NodeId>,
    /// Dart's NICs.
    pub dart: Apportioning,
    /// Dart's switches, which can also serve other algorithms.
    pub deflection: Deflection,
    /// The pacer. Its `packet_overhead` is taken from the framing, and its `grant_cap` from the next.
    pub pacer: PacerSettings,
    /// In 256 bytes. `None` is the register's reset value, or more on a link that the fetch latency would leave idle.
    pub grant_cap: Option<u32>,
    /// What transports do about lost packets.
    pub recovery: Recovery,
    /// Under selective repeat, how far a QP may send beyond its oldest unacknowledged packet, in whole MTUs. `None` is
    /// the bandwidth-delay product of its own path, with the fetch latency and held ACKs.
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
    /// What added algorithms take as the round trip.
    pub round_trip: RoundTrip,
    /// The first sequence number of every QP.
    pub initial_psn: Psn,
    /// In ns-3's framing: whether a pause of their priority holds a host's ACKs.
    pub acks_pause: bool,
    /// When the run ends even if flows remain.
    pub stop: Time,
    /// The nodes that an [`External`](crate::External) object stands for.
    pub external: Vec<NodeId>,
    pub(crate) plugins: Vec<Plugin>,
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
            dcqcn: DcqcnSettings::default(),
            additive_step: None,
            hyper_step: None,
            notification: NotificationSettings::default(),
            encc: EnccSettings::default(),
            encc_round_trip: None,
            silent: Vec::new(),
            dart: Apportioning::default(),
            deflection: Deflection::default(),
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
            round_trip: RoundTrip::Longest,
            initial_psn: Psn::new(0),
            acks_pause: false,
            stop: Self::END_OF_TIME,
            external: Vec::new(),
            plugins: Vec::new(),
        }
    }

    /// Adds an algorithm with its parameters, and returns what puts a flow under it.
    pub fn add_algorithm(&mut self, name: impl Into<String>, algorithm: impl Algorithm) -> Control {
        self.plugins.push(Plugin::new(name.into(), algorithm));
        Control::Plugin(PluginId(self.plugins.len() - 1))
    }

    /// The name of a control: `none`, `fixed`, `dcqcn`, `encc`, `dart`, or the one that it was added under.
    pub fn control_name(&self, control: Control) -> &str {
        match control {
            Control::None => "none",
            Control::Fixed(_) => "fixed",
            Control::Dcqcn => "dcqcn",
            Control::Encc => "encc",
            Control::Dart => "dart",
            Control::Plugin(id) => self.plugins.get(id.0).map_or("unknown", |plugin| &plugin.name),
        }
    }

    /// The hosts that send or receive, in ascending order.
    pub(crate) fn active_hosts(&self) -> Vec<NodeId> {
        let mut is_active = vec![false; self.topology.nodes().len()];
        for node in self.flows.iter().flat_map(|flow| [flow.from, flow.to]) {
            is_active.get_mut(node.index()).into_iter().for_each(|it| *it = true);
        }
        self.topology.hosts().filter(|host| is_active[host.index()]).collect()
    }

    /// An added algorithm's parameters for a sender on `path`, as [`Algorithm::parameters`] gives them.
    pub fn parameters(&self, control: Control, path: &Path) -> Vec<(&'static str, String)> {
        self.plugin(control).map(|plugin| plugin.parameters(path)).unwrap_or_default()
    }

    /// Whether a switch drops any flow's packets when it is full, and does not pause them.
    pub fn has_lossy_flow(&self) -> bool {
        self.flows.iter().any(|flow| !self.switch.is_lossless(flow.priority))
    }

    /// Refuses a node that is no host.
    pub(crate) fn check_host(&self, node: NodeId) -> Result<(), String> {
        self.topology.check(node).map_err(|error| error.to_string())?;
        if self.topology.is_switch(node) { Err(format!("node {node} is a switch, not a host")) } else { Ok(()) }
    }

    /// The lowest rate of any switch's port.
    pub(crate) fn slowest_switch_port(&self) -> Option<Rate> {
        self.topology.switches().flat_map(|node| self.topology.ports(node)).map(|port| port.link.rate).min()
    }

    /// From a grant to its ACK on an idle path.
    pub(crate) fn turnaround(&self, path: Option<IdlePath>) -> Time {
        let held = if self.ack_every > 1 { self.ack_delay } else { Time(0) };
        path.map_or(Time(0), |path| path.round_trip) + *self.fetch_latency.end() + held
    }

    /// The same, with what the cores' pipelines and an ACK's time on the wire add.
    pub(crate) fn hardware_turnaround(&self, path: Option<IdlePath>) -> Time {
        self.turnaround(path) + Time::ns(500)
    }

    /// No frame takes more than this on the wire.
    pub(crate) fn longest_frame(&self) -> Bytes {
        let header = self.plugins.iter().map(|plugin| plugin.header(self.framing)).max().unwrap_or(0);
        Bytes(u64::from(self.mtu) + u64::from(header) + 128)
    }

    /// The bytes that a control adds to each data packet and ACK.
    pub(crate) fn header(&self, control: Control) -> u16 {
        self.plugin(control).map_or(0, |plugin| plugin.header(self.framing))
    }

    pub(crate) fn plugin(&self, control: Control) -> Option<&Plugin> {
        if let Control::Plugin(id) = control { self.plugins.get(id.0) } else { None }
    }
}
