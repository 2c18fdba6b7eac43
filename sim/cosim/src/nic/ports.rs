//! The core's ports, beyond its frame streams and registers.

use crate::Error;
use weir_bench::{Bench, Port};
use weir_cores::nic::Fate;

/// Declares the handles of the ports that share a prefix.
macro_rules! ports {
    ($($group:ident { $($name:ident),* })*) => {$(
        pub(super) struct $group {
            $(pub $name: Port,)*
        }

        impl $group {
            pub(super) fn new(bench: &Bench, prefix: &str) -> Result<Self, Error> {
                Ok(Self { $($name: bench.port(&format!("{prefix}_{}", stringify!($name)))?,)* })
            }
        }
    )*};
}

ports! {
    Messages { tvalid, tready, tid, tdata, tuser }
    Beats { tvalid, tdata, tkeep, tlast, tuser }
    Handshake { tvalid, tready }
    FrameCommit { fate, qp, opcode, psn, syndrome }
    NotificationCommit { valid, qp, event, room, withheld, sent, for_gap }
    LawCommit { valid, qp, event, superseded, dcqcn, cut, slow_restart, update, rate, target_rate, alpha }
    EventCommit { valid, qp, event, is_heard }
    LimitsCommit { valid, qp, loads, update, restarts_dcqcn, excused, rate, window }
    SendersCommit { valid, qp, event, is_member, room, sent, hosts, qps }
    PacerCommit { valid, qp, event, granted, may_send, paced, due }
    QueueCommit { valid, queue, event, released, is_overdue, discarded, opens }
    FlightCommit { answered, drops_answer, drops_gap }
    HoldPort { tvalid, tid, tdata, tuser }
}

/// What `commit_frame` says of a received frame. The numbers mean something only for RoCEv2.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parsed {
    /// What became of it.
    pub fate: Fate,
    /// The QP whose `qp_local_qpn` it has, or else its QP number less `qpn_base`, in 24 bits.
    pub qp: u32,
    /// The BTH's opcode.
    pub opcode: u8,
    /// The BTH's sequence number.
    pub psn: u32,
    /// The AETH's syndrome.
    pub syndrome: u8,
}

impl FrameCommit {
    /// The frame that the last tick committed, if there is one.
    pub(super) fn parsed(&self, bench: &Bench) -> Option<Parsed> {
        let fate = Fate::try_from(bench.get(self.fate)).ok().filter(|fate| *fate != Fate::None)?;
        let [qp, opcode, psn, syndrome] =
            [self.qp, self.opcode, self.psn, self.syndrome].map(|it| bench.get(it) as u32);
        Some(Parsed { fate, qp, opcode: opcode as u8, psn, syndrome: syndrome as u8 })
    }
}

impl Messages {
    /// Offers (`tid`, `tdata`, `tuser`), or nothing.
    #[inline]
    pub(super) fn drive(&self, bench: &mut Bench, message: Option<(u16, u32, u8)>) {
        bench.set_bit(self.tvalid, message.is_some());
        if let Some((id, data, user)) = message {
            bench.set(self.tid, id.into());
            bench.set(self.tdata, data.into());
            bench.set(self.tuser, user.into());
        }
    }

    /// Whether a message crossed in the last tick.
    #[inline]
    pub(super) fn crossed(&self, bench: &Bench) -> bool {
        bench.get_bit(self.tvalid) && bench.get_bit(self.tready)
    }
}

impl Beats {
    /// The beat on the stream, if there is one.
    #[inline]
    pub(super) fn beat(&self, bench: &Bench) -> Option<([u8; 64], [u64; 3])> {
        let sideband = || [self.tkeep, self.tlast, self.tuser].map(|port| bench.get(port));
        bench.get_bit(self.tvalid).then(|| (bench.get_bytes(self.tdata), sideband()))
    }
}
