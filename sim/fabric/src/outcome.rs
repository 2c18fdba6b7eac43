//! What a run found.

use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;
use weir_setup::algorithm;

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Every flow finished, background flows aside.
    Completed,
    /// The stop time came first.
    Stopped,
    /// No flow had anything acknowledged for this long.
    Stalled(Time),
    /// A QP ran out of retries, and all that did not depend on it has finished.
    Failed,
    /// PFC has deadlocked; see [`Outcome::deadlock`].
    Deadlocked,
    /// An external node's step failed.
    Aborted,
}

/// Why a packet did not arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropCause {
    /// Without PFC, its port was over its share of the buffer.
    BufferFull,
    /// With PFC, more arrived after a pause than the headroom holds.
    HeadroomFull,
    /// The table has no route to its destination, or a reroute left it where it could have deadlocked.
    NoRoute,
    /// An external node had a reason of its own.
    Other,
    /// A link lost it at random.
    Lost,
    /// It arrived with a bad FCS.
    Corrupted,
    /// It was chosen to be lost.
    Chosen,
    /// It was on a link that was down.
    LinkDown,
}

impl DropCause {
    /// Every cause.
    pub const ALL: &[Self] = &[
        Self::BufferFull,
        Self::HeadroomFull,
        Self::NoRoute,
        Self::Other,
        Self::Lost,
        Self::Corrupted,
        Self::Chosen,
        Self::LinkDown,
    ];

    /// Its name in results.
    pub const fn name(self) -> &'static str {
        ["buffer_full", "headroom_full", "no_route", "other", "random_loss", "corrupted", "chosen_loss", "link_down"]
            [self as usize]
    }
}

/// Totals over the fabric. PFC frames cross one link only, and are not among the packets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Packets that hosts put on the wire.
    pub sent: u64,
    /// Packets that reached a host.
    pub delivered: u64,
    /// Packets found on links and in the model's switches when the run ended: not those inside external switches.
    pub in_flight: u64,
    /// Packets of messages' data that reached a host, duplicates included.
    pub data_packets: u64,
    /// Those that came after a gap. Go-back-N discards them.
    pub out_of_order: u64,
    /// CNPs that hosts sent; in ns-3's framing, ACKs that echo a mark.
    pub cnps_sent: u64,
    /// Notices that switches sent. They count as sent too.
    pub notices_sent: u64,
    /// Counts that receivers sent.
    pub counts_sent: u64,
    /// Marks that a receiver's algorithm kept from drawing a CNP.
    pub marks_withheld: u64,
    /// The algorithms' own counters.
    pub algorithms: algorithm::Counters,
    /// How often a switch deflected a message.
    pub deflections: u64,
    /// NAKs that hosts sent.
    pub naks_sent: u64,
    /// Packets that hosts sent again.
    pub retransmissions: u64,
    /// How often a QP timed out.
    pub timeouts: u64,
    /// How often that was after a timeout that its NIC had advised, and that was less than the full one.
    pub adaptive_timeouts: u64,
    /// How often the QP had no lost packet to send again.
    pub needless_timeouts: u64,
    /// The picoseconds that QPs waited for their timeouts, together.
    pub timeout_wait: u128,
    /// How often a NAK made a requester send again.
    pub naks_obeyed: u64,
    /// How often another reply did: a READ's response after a gap, or under selective repeat an ACK.
    pub implied_naks: u64,
    /// How often a receiver found a new gap, in requests or in responses.
    pub gaps: u64,
    /// Requests that had come before.
    pub duplicates: u64,
    /// How often slow restart lowered a rate.
    pub slow_restarts: u64,
    /// Frames that in-line cores sent because they had waited for `hold_limit`.
    pub held_too_long: u64,
    /// PFC frames that pause a priority, or refresh its pause.
    pub pause_frames: u64,
    /// PFC frames that only resume.
    pub resume_frames: u64,
    pub(crate) drops: [u64; DropCause::ALL.len()],
}

impl Counters {
    /// What algorithms' agents did.
    pub fn totals(&self) -> algorithm::Totals<'_> {
        let Self { notices_sent: notices, counts_sent: counts, marks_withheld, .. } = *self;
        algorithm::Totals { notices, counts, marks_withheld, counters: &self.algorithms }
    }

    /// The packets dropped for one cause.
    pub fn dropped(&self, cause: DropCause) -> u64 {
        self.drops[cause as usize]
    }

    /// The packets dropped for any cause.
    pub fn drops(&self) -> u64 {
        self.drops.iter().sum()
    }
}

/// Why a flow ended in an error, as a completion queue would say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It timed out more often in a row than [`Setup::retries`](crate::Setup::retries) allows.
    RetriesExceeded,
    /// An earlier message of its QP did.
    Flushed,
}

/// What became of one flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowOutcome {
    /// When it was posted.
    pub start: Option<Time>,
    /// When the host that posted it got the last ACK, or the last of a READ's data.
    pub finish: Option<Time>,
    /// The error that it ended in.
    pub failure: Option<Failure>,
    /// The payload acknowledged.
    pub acked: Bytes,
    /// Its packets that arrived marked.
    pub marks: u64,
    /// The CNPs, or echoed marks, that reached its sender.
    pub cnps: u64,
    /// Its packets that were sent again.
    pub retransmissions: u64,
    /// How often its sender timed out.
    pub timeouts: u64,
    /// The lowest rate that it was paced at.
    pub lowest_rate: Rate,
}

/// The longest queue of one priority that a data packet left behind in any switch, or that remained at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peak {
    /// The switch.
    pub node: NodeId,
    /// The output port.
    pub port: u16,
    /// The length.
    pub bytes: Bytes,
}

/// How long a port had any of its priorities paused by its peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortPause {
    /// The host or switch.
    pub node: NodeId,
    /// Its port.
    pub port: u16,
    /// The time.
    pub time: Time,
}

/// A PFC frame has paused or resumed a priority. Renewals are not among these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PfcEvent {
    /// When it arrived.
    pub time: Time,
    /// The node that it reached.
    pub node: NodeId,
    /// That node's port.
    pub port: u16,
    /// The priority.
    pub priority: u8,
    /// Whether that is now paused.
    pub paused: bool,
}

/// Paused queues that wait for each other, and can never drain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deadlock {
    /// Their priority.
    pub priority: u8,
    /// Each one's switch and output port. A port leads to the next switch, and the last to the first.
    pub links: Vec<(NodeId, u16)>,
}

/// A flow that ran out of retries, or was under way at the end, with a link on its path or its ACKs' down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutOff {
    /// The flow, counted from 0.
    pub flow: usize,
    /// The nodes that the link joins.
    pub link: [NodeId; 2],
    /// The outage, by its place among the setup's faults.
    pub fault: usize,
}

/// What control packets took of a port's wire, with the gaps between frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ControlBytes {
    /// CNPs.
    pub cnps: Bytes,
    /// Notices and counts.
    pub notices: Bytes,
}

/// The results of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it ended.
    pub ending: Ending,
    /// When it ended.
    pub end: Time,
    /// Each flow, in the setup's order.
    pub flows: Vec<FlowOutcome>,
    /// The totals.
    pub counters: Counters,
    /// The longest queue, if any packet had to wait.
    pub peak: Option<Peak>,
    /// Every port that was ever paused.
    pub pauses: Vec<PortPause>,
    /// The bytes that each port put on the wire, node by node.
    pub sent: Vec<Bytes>,
    /// Of those, the bytes of control packets.
    pub control: Vec<ControlBytes>,
    /// The deadlock that ended it.
    pub deadlock: Option<Deadlock>,
    /// For each of the setup's faults, the packets that it took.
    pub fault_losses: Vec<u64>,
    /// If a QP that had lost nothing was given longer than its default timeout, a timeout that would have been enough.
    pub needed_timeout: Option<Time>,
    /// The flows that a dead link kept from finishing, in order.
    pub cut_off: Vec<CutOff>,
    /// What went wrong within an algorithm, such as an overflow in a law. The figures are then not that algorithm's.
    pub algorithm_fault: Option<String>,
}
