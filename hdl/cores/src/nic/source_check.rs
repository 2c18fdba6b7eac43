//! Whether a frame comes from its QP's peer. The twin of `weir_model::nic::QpSettings::takes_from`.

use super::Load;
use super::contexts::{IPV4_IN_PEER, Peer};
use crate::common::layout::{IP, LATE_BTH, TAG, TAGGED_IP, bth, ethernet, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::{Beat, Clear, Ram, new_block, record};

/// The QP number's low two bytes, in the BTH.
const LOW_QPN: usize = bth::QPN + 8;

record! {
    struct Expected {
        /// The QP is open, and has been told its peer's address.
        is_known: bool,
        is_ipv6: bool,
        /// In the wire's byte order.
        ip: Ipv6,
    }

    struct Source {
        tagged: bool,
        is_ipv6: bool,
        /// The frame's bytes 22 to 41, which hold its source in each layout. An IPv4 one is a word further on.
        bytes: Bits<{ TAG + IPV6_BITS }>,
    }
}

new_block! {
    /// Looks up each frame's QP while the parser is still at work, so that the answer costs no cycle.
    ///
    /// `is_wrong_source` follows a frame's last `beat` by three cycles, as the parser's summary does, and means
    /// something only for RoCEv2 to a QP in use. The table is read in the cycle after that beat. It never stalls.
    pub(super) struct SourceCheck(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The QP in `load` takes the staged settings now.
        pub store: Signal<In, bool>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The addresses of that QP's peer.
        pub peer: Signal<In, Peer>,
        /// The number of the QP with index 0.
        pub qpn_base: Signal<In, Qpn>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first.
        pub at_first: Signal<In, bool>,
        /// The next beat is its frame's second.
        pub at_second: Signal<In, bool>,
        /// The frame does not come from its QP's peer.
        pub is_wrong_source: Signal<Out, bool>,
        peers: Ram<Expected, QP_BITS> = Ram::new(qps),
        qp: DFF<Qp>,
        /// While the table is read, while its entry is on its way, and while that is compared.
        addressed: DFF<Source>,
        fetching: DFF<Source>,
        compared: DFF<Source>,
        expected: DFF<Expected>,
        entry: Signal<Local, Expected>,
        /// The low two bytes of the QP number, in the wire's byte order.
        qpn: Signal<Local, Qp>,
        /// The words of the source that are the peer's, at either place: that takes less logic than aligning them.
        plain_matches: Signal<Local, Bits<4>>,
        tagged_matches: Signal<Local, Bits<4>>,
        matches: Signal<Local, Bits<4>>,
    }
}

#[kernel]
impl Logic for SourceCheck {
    fn update(&mut self) {
        dff_setup!(self, clock, qp, addressed, fetching, compared, expected);
        clock!(self, clock, peers);
        let peer = self.peer.val();
        let clear = self.clear.val();
        let at_first = self.at_first.val();
        let beat = self.beat.val();
        let compared = self.compared.q.val();
        let expected = self.expected.q.val();

        self.entry.next.is_known =
            self.load.val().setup.algorithm.open && (peer.is_ipv6 || peer.ip.get_bits::<IPV4_BITS>(IPV4_IN_PEER).any());
        self.entry.next.is_ipv6 = peer.is_ipv6;
        self.entry.next.ip = swap_bytes::<128>(peer.ip);
        self.peers.write.next = self.store.val() || clear.active;
        self.peers.write_data.next = self.entry.val();
        self.peers.write_address.next = self.load.val().qp;
        if clear.active {
            self.peers.write_address.next = clear.address;
        }

        // The BTH is in the first beat over IPv4, and in the second over IPv6.
        if at_first && beat.tagged {
            self.qpn.next = beat.data.get_bits::<QP_BITS>(TAGGED_IP + ipv4::BTH + LOW_QPN);
        } else if at_first {
            self.qpn.next = beat.data.get_bits::<QP_BITS>(IP + ipv4::BTH + LOW_QPN);
        } else if beat.tagged {
            self.qpn.next = beat.data.get_bits::<QP_BITS>(LATE_BTH + LOW_QPN);
        } else {
            self.qpn.next = beat.data.get_bits::<QP_BITS>(LATE_BTH + LOW_QPN - TAG);
        }
        if beat.valid && (at_first || (self.at_second.val() && self.addressed.q.val().is_ipv6)) {
            self.qp.d.next = (swap_bytes::<16>(self.qpn.val())) - bit_cast::<QP_BITS, _>(self.qpn_base.val());
        }
        if beat.valid && at_first {
            self.addressed.d.next.tagged = beat.tagged;
            self.addressed.d.next.bytes = beat.data.get_bits::<{ TAG + IPV6_BITS }>(IP + ipv6::SOURCE);
            self.addressed.d.next.is_ipv6 = beat.data.get_bit(ethernet::IS_IPV6);
            if beat.tagged {
                self.addressed.d.next.is_ipv6 = beat.data.get_bit(TAG + ethernet::IS_IPV6);
            }
        }
        self.peers.read.next = true;
        self.peers.read_address.next = self.qp.q.val();
        self.fetching.d.next = self.addressed.q.val();
        self.compared.d.next = self.fetching.q.val();
        self.expected.d.next = self.peers.read_data.val();

        self.plain_matches.next = 0.into();
        self.tagged_matches.next = 0.into();
        for i in 0..4 {
            self.plain_matches.next = self
                .plain_matches
                .val()
                .replace_bit(i, compared.bytes.get_bits::<32>(32 * i) == expected.ip.get_bits::<32>(32 * i));
            self.tagged_matches.next = self
                .tagged_matches
                .val()
                .replace_bit(i, compared.bytes.get_bits::<32>(TAG + 32 * i) == expected.ip.get_bits::<32>(32 * i));
        }
        self.matches.next = self.plain_matches.val();
        if compared.tagged {
            self.matches.next = self.tagged_matches.val();
        }
        self.is_wrong_source.next = expected.is_known
            && (compared.is_ipv6 != expected.is_ipv6
                || !self.matches.val().get_bit(1)
                || (compared.is_ipv6 && !self.matches.val().all()));
    }
}
