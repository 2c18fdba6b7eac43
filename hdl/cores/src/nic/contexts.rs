//! What each QP was last loaded with.

use super::registers::QpSettings;
use super::{ForQp, Load, QpSetup};
use crate::common::prelude::*;
use crate::common::{Clear, Ram, new_block, record};

/// Where an IPv4 address lies in a [`Peer`]'s.
pub(super) const IPV4_IN_PEER: usize = 64;
/// The same, in the wire's byte order.
pub(super) const IPV4_ON_WIRE: usize = IPV6_BITS - IPV4_IN_PEER - IPV4_BITS;

record! {
    /// A QP's addresses.
    pub(super) struct Peer {
        mac: Mac,
        is_ipv6: bool,
        /// An IPv4 address is the second word from the top, as both lie in a frame. The rest then means nothing.
        ip: Ipv6,
        qpn: Qpn,
        /// The QP's own number, or 0.
        local_qpn: Qpn,
    }

    /// How the staged settings compare with those that the QP has.
    pub(super) struct Comparison {
        was_open: bool,
        /// All but the addresses.
        same_settings: bool,
        /// The IP address and both QP numbers.
        same_peer: bool,
        same_local_qpn: bool,
        same_mac: bool,
    }

    struct Context {
        peer: Peer,
        setup: QpSetup,
    }
}

new_block! {
    /// Keeps each QP's settings, for the control builder, and to compare a load or a notice's source with.
    ///
    /// `peer` follows a `lookup` by one cycle, and `checked_peer` a `check` by two; those never come together.
    /// `comparison` follows a `recall` of the QP in `load` by three, unless one of them came with it.
    /// While the tables are cleared, the staged settings are those of a closed QP.
    pub(super) struct Contexts(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The registers that are staged for the next load.
        pub staged: Signal<In, QpSettings>,
        /// The staged addresses, a cycle later.
        pub staged_peer: Signal<Out, Peer>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// Reads what the QP in `load` has.
        pub recall: Signal<In, bool>,
        /// How the staged settings compare with the QP's.
        pub comparison: Signal<Out, Comparison>,
        /// The QP in `load` takes the staged settings now.
        pub store: Signal<In, bool>,
        /// A QP whose peer is wanted.
        pub lookup: Signal<In, ForQp>,
        /// That peer.
        pub peer: Signal<Out, Peer>,
        /// A QP whose peer a notice or a count must come from.
        pub check: Signal<In, ForQp>,
        /// That peer.
        pub checked_peer: Signal<Out, Peer>,
        entries: Ram<Context, QP_BITS> = Ram::new(qps),
        new_peer: DFF<Peer>,
        recalling: DFF<bool>,
        checking: DFF<bool>,
        /// It serves checks too, so that the RAM has no more registers to reach.
        recalled: DFF<Context>,
        comparing: DFF<bool>,
        compared: DFF<Comparison>,
        second_word: Signal<Local, Bits<32>>,
        entry: Signal<Local, Context>,
        differences: Signal<Local, Ipv6>,
    }
}

#[kernel]
impl Logic for Contexts {
    fn update(&mut self) {
        dff_setup!(self, clock, new_peer, recalling, checking, recalled, comparing, compared);
        clock!(self, clock, entries);
        let new_peer = self.new_peer.q.val();
        let staged = self.staged.val();
        let load = self.load.val();
        let clear = self.clear.val();
        let lookup = self.lookup.val();
        let check = self.check.val();
        let old = self.recalled.q.val();

        self.staged_peer.next = new_peer;
        self.comparison.next = self.compared.q.val();
        self.peer.next = self.entries.read_data.val().peer;
        self.checked_peer.next = old.peer;

        self.second_word.next = staged.qp_peer_ip;
        if staged.qp_ipv6.any() {
            self.second_word.next = staged.qp_peer_ipv6_1;
        }
        self.new_peer.d.next.mac =
            placed_at::<MAC_BITS>(staged.qp_peer_mac_high, 32) | bit_cast::<MAC_BITS, _>(staged.qp_peer_mac_low);
        self.new_peer.d.next.is_ipv6 = staged.qp_ipv6.any();
        self.new_peer.d.next.ip = placed_at::<IPV6_BITS>(staged.qp_peer_ipv6_0, 96)
            | placed_at::<IPV6_BITS>(self.second_word.val(), IPV4_IN_PEER)
            | placed_at::<IPV6_BITS>(staged.qp_peer_ipv6_2, 32)
            | bit_cast::<IPV6_BITS, _>(staged.qp_peer_ipv6_3);
        self.new_peer.d.next.qpn = staged.qp_peer_qpn;
        self.new_peer.d.next.local_qpn = staged.qp_local_qpn;

        self.entry.next.peer = new_peer;
        self.entry.next.setup = load.setup;
        self.entries.write.next = self.store.val() || clear.active;
        self.entries.write_data.next = self.entry.val();
        self.entries.write_address.next = load.qp;
        if clear.active {
            self.entries.write_address.next = clear.address;
        }

        self.entries.read.next = lookup.valid || check.valid || self.recall.val();
        self.entries.read_address.next = load.qp;
        if lookup.valid {
            self.entries.read_address.next = lookup.qp;
        } else if check.valid {
            self.entries.read_address.next = check.qp;
        }
        self.recalling.d.next = self.recall.val() && !lookup.valid && !check.valid;
        self.checking.d.next = check.valid;
        if self.recalling.q.val() || self.checking.q.val() {
            self.recalled.d.next = self.entries.read_data.val();
        }

        self.comparing.d.next = self.recalling.q.val();
        self.differences.next = old.peer.ip ^ new_peer.ip;
        if self.comparing.q.val() {
            self.compared.d.next.was_open = old.setup.algorithm.open;
            self.compared.d.next.same_mac = old.peer.mac == new_peer.mac;
            self.compared.d.next.same_local_qpn = old.peer.local_qpn == new_peer.local_qpn;
            self.compared.d.next.same_peer = old.peer.is_ipv6 == new_peer.is_ipv6
                && old.peer.qpn == new_peer.qpn
                && old.peer.local_qpn == new_peer.local_qpn
                && !self.differences.val().get_bits::<IPV4_BITS>(IPV4_IN_PEER).any()
                && !(new_peer.is_ipv6
                    && (self.differences.val().get_bits::<32>(IPV4_IN_PEER + IPV4_BITS).any()
                        || self.differences.val().get_bits::<IPV4_IN_PEER>(0).any()));
            self.compared.d.next.same_settings = old.setup == load.setup;
        }
    }
}
