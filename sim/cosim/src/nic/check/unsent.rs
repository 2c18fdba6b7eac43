//! The CNPs or the counts that the core owes the wire.

use super::Cycle;
use crate::Error;
use crate::nic::NicSetup;
use std::collections::VecDeque;
use weir_bench::Port;
use weir_model::frame::{Frame, Lid, Opcode, Path, Roce, Vlan};
use weir_model::nic::QpSettings;

/// The queue of CNPs, and that of counts, has room while it holds fewer.
const QUEUE: usize = 24;

/// The most cycles for which a commit may still find none after that.
const ROOM_AGE: u64 = 8;

/// A frame that the core owes to the peer of a QP.
pub(super) struct Notified(pub u16, pub Roce);

/// Each frame's QP and its possible forms, in order: one that waits while its QP is loaded may go to either peer.
#[derive(Default)]
pub(super) struct Unsent(VecDeque<(u16, Vec<Roce>)>);

impl Unsent {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the next may go over IPv6.
    pub(super) fn next_is_ipv6(&self) -> bool {
        self.0.front().is_some_and(|(_, forms)| forms.iter().any(|form| form.path.dest_ip.is_ipv6()))
    }

    pub(super) fn extend(&mut self, notified: Option<Notified>) {
        self.0.extend(notified.map(|Notified(qp, frame)| (qp, vec![frame])));
    }

    /// A QP has these settings from now on.
    pub(super) fn readdress(&mut self, setup: &NicSetup, qp: &QpSettings) {
        let path = control_path(setup, qp);
        for (_, forms) in self.0.iter_mut().filter(|(owed, _)| u32::from(*owed) == qp.qp_load) {
            let is_cnp = forms[0].bth.opcode == Opcode::CNP;
            forms.push(if is_cnp {
                Roce::cnp(path, qp.qp_peer_qpn)
            } else {
                Roce::count(path, qp.number(&setup.port), forms[0].count)
            });
        }
    }

    /// Takes the next off, and returns the form of it that is `frame`, or else its last.
    pub(super) fn pop_as(&mut self, frame: &[u8]) -> Vec<u8> {
        let forms = self.0.pop_front().into_iter().flat_map(|(_, forms)| forms).map(|form| Frame::Roce(form).to_vec());
        forms.reduce(|earlier, later| if earlier == frame { earlier } else { later }).unwrap_or_default()
    }
}

/// When one of those queues was last full.
#[derive(Default)]
pub(super) struct Crowding {
    last: u64,
}

impl Crowding {
    #[inline]
    pub(super) fn note(&mut self, now: u64, unsent: usize) {
        if unsent >= QUEUE {
            self.last = now;
        }
    }

    pub(super) fn last(&self) -> u64 {
        self.last
    }

    /// Whether a commit found room. The cycle in which a frame leaves its queue is the hardware's choice, so this is
    /// read from `port`, and may be false only just after the model's queue was full.
    pub(super) fn room(&self, cycle: &mut Cycle, port: Port, queue: &str) -> Result<bool, Error> {
        let room = cycle.bench.get_bit(port);
        cycle.checker.holds(room || cycle.now <= self.last + ROOM_AGE, queue, "room", "none").map(|()| room)
    }
}

/// The way of a QP's CNPs and counts.
pub(super) fn control_path(setup: &NicSetup, qp: &QpSettings) -> Path {
    let (settings, peer) = (&setup.notification, qp.peer_address());
    let mut path = Path { source_port: 0, ..Path::between(Lid(0), Lid(0), settings.cnp_dscp as u8) };
    (path.source_mac, path.source_ip) = (setup.port.mac(), setup.port.address_like(peer));
    (path.dest_mac, path.dest_ip) = (qp.peer_mac(), peer);
    path.vlan = (settings.cnp_tagged == 1)
        .then_some(Vlan { priority: settings.cnp_802p_prio as u8, id: settings.cnp_vlan as u16 });
    path
}
