//! An algorithm's parts in switches and receivers, which see all packets there and may send control packets.

use std::collections::BTreeMap;

use weir_model::frame::{Count, Notice, Opcode};
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::{NodeId, Port};

/// An algorithm's part in one switch.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait SwitchAgent: Send {
    /// A data packet, under any algorithm, joins a queue. A notice that this returns goes to the packet's sender, ahead
    /// of all data, and leaves by the link that the packet came by.
    fn on_enqueue(&mut self, packet: &Enqueued, counters: &mut Counters) -> Option<Notice>;

    /// Any frame but a PFC frame starts to leave.
    fn on_dequeue(&mut self, output: u16, now: Time, frame: Bytes) {}
}

/// The switch that an agent is made for.
#[derive(Clone, Copy, Debug)]
pub struct SwitchSite<'a> {
    /// Its number.
    pub node: NodeId,
    /// Its ports.
    pub ports: &'a [Port],
}

/// A data packet that a switch has admitted.
#[derive(Clone, Copy, Debug)]
pub struct Enqueued {
    /// When its last bit arrived.
    pub now: Time,
    /// The port that it came by.
    pub input: u16,
    /// The port that it is to leave by.
    pub output: u16,
    /// Its priority.
    pub priority: u8,
    /// Its length, without FCS.
    pub len: Bytes,
    /// The bytes of that priority that wait there before it.
    pub queue: Bytes,
    /// Whether its QP is under the agent's algorithm.
    pub is_own: bool,
    /// The switch's ECMP hash of its addresses.
    pub flow_hash: u16,
    /// The number of the QP that it goes to.
    pub dest_qp: u32,
}

/// An algorithm's part in one port of a host. QPs are named by their index on the host.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait ReceiverAgent: Send {
    /// Any frame arrives, under any algorithm.
    fn on_frame(&mut self, frame: &Received, port: &mut NicPort);

    /// Whether the mark on the packet that has just arrived for `qp` is to draw no CNP.
    fn withholds_mark(&self, qp: u32) -> bool {
        false
    }

    /// A message will come for `qp`: the first packet of an announced incast has said so, or a long READ asks for it.
    fn on_announcement(&mut self, qp: u32, port: &mut NicPort) {}

    /// A time that it gave as [`NicPort::timer`] has come.
    fn on_timer(&mut self, port: &mut NicPort) {}
}

/// The host's port that an agent is made for, or whose NIC core is programmed.
pub struct ReceiverSite<'a> {
    /// The host.
    pub node: NodeId,
    /// The rate of the port's link.
    pub line_rate: Rate,
    /// The far end of each of the host's QPs that is under the algorithm. `None` for the others.
    pub peers: &'a dyn Fn() -> Vec<Option<Peer>>,
}

/// The far end of a QP.
#[derive(Clone, Copy, Debug)]
pub struct Peer {
    /// A number from 0 for its host.
    pub index: u16,
    /// The [turnaround](super::Path::turnaround) of the data that it sends.
    pub turnaround: Time,
}

/// A frame at a host.
#[derive(Clone, Copy, Debug)]
pub struct Received {
    /// Its length, without FCS.
    pub len: Bytes,
    /// What it says, if it is a data packet.
    pub data: Option<Data>,
}

/// A data packet at a host.
#[derive(Clone, Copy, Debug)]
pub struct Data {
    /// The QP that it is for.
    pub qp: u32,
    /// Whether that is under the agent's algorithm.
    pub is_own: bool,
    /// Its opcode.
    pub opcode: Opcode,
    /// Its sequence number.
    pub psn: Psn,
    /// Whether a switch has marked it.
    pub is_marked: bool,
    /// Its message's length if it has a RETH, and otherwise 0.
    pub length: u32,
}

/// What a [`ReceiverAgent`] acts through.
pub struct NicPort<'a> {
    /// The time.
    pub now: Time,
    /// Counts to send as the hook returns, each to the peer of a QP, ahead of all data. Only the algorithm's own QPs get any.
    pub counts: &'a mut Vec<(u32, Count)>,
    /// Set it to have [`ReceiverAgent::on_timer`] called once more, at that time.
    pub timer: Option<Time>,
    /// The run's counters.
    pub counters: &'a mut Counters,
}

/// What algorithms have counted in a run, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters(BTreeMap<&'static str, u64>);

impl Counters {
    /// Adds to one.
    pub fn add(&mut self, name: &'static str, amount: u64) {
        *self.0.entry(name).or_default() += amount;
    }

    /// The value of one.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or_default()
    }

    /// All of them.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter().map(|(name, value)| (*name, *value))
    }
}

/// What the agents of all algorithms did in a run.
#[derive(Clone, Copy, Debug)]
pub struct Totals<'a> {
    /// The notices that switches sent.
    pub notices: u64,
    /// The counts that receivers sent.
    pub counts: u64,
    /// The marks that drew no CNP.
    pub marks_withheld: u64,
    /// Their own counters.
    pub counters: &'a Counters,
}
