//! A frame's QP, and whether it comes from that QP's peer. The twin of `weir_model::nic::QpSettings::takes_from`.

use super::contexts::{IPV4_IN_PEER, Peer};
use super::directory::{Numbered, Query};
use super::{Load, Sizing};
use crate::common::layout::{IP, LATE_BTH, TAG, TAGGED_IP, bth, ethernet, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::{Beat, Clear, Delay, Ram, new_block, record};

record! {
    /// It means something only for RoCEv2.
    pub(super) struct Origin {
        /// The QP that is listed for the frame's number, or else that number less `qpn_base`.
        qp: Qpn,
        /// That QP is in use, and has this number.
        is_known: bool,
        /// The frame does not come from its peer.
        is_wrong_source: bool,
    }

    struct Expected {
        /// The QP does not answer to `qpn_base` plus its index.
        has_own_number: bool,
        /// The QP is open, and has been told its peer's address.
        is_known: bool,
        is_ipv6: bool,
        /// In the wire's byte order.
        ip: Ipv6,
    }

    pub(super) struct Source {
        is_ipv6: bool,
        /// In the wire's byte order. An IPv4 address is the second word.
        ip: Ipv6,
    }
}

new_block! {
    /// Has each frame's QP number looked up while the parser is still at work, and compares its source with that QP's peer.
    ///
    /// `query` comes with a frame's last `beat`, `numbered` four cycles later, and `origin` seven. It never stalls.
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
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first.
        pub at_first: Signal<In, bool>,
        /// The next beat is its frame's second.
        pub at_second: Signal<In, bool>,
        /// The frame's QP number.
        pub query: Signal<Out, Query>,
        /// That number's QP.
        pub numbered: Signal<In, Numbered>,
        /// The frame's QP, and whether it is that QP's.
        pub origin: Signal<Out, Origin>,
        /// The frame's source, from the cycle after its first beat.
        pub source: Signal<Out, Source>,
        /// That address, five cycles later.
        pub late_source: Signal<Out, Ipv6>,
        peers: Ram<Expected, QP_BITS> = Ram::new(qps),
        number: DFF<Qpn>,
        addressed: DFF<Source>,
        /// These wait for the QP's entry. Their reset keeps them out of the LUTs that shift registers take.
        sources: Delay<Source> = Delay::build(5),
        answers: Delay<Numbered> = Delay::build(2),
        expected: DFF<Expected>,
        checked: DFF<Origin>,
        entry: Signal<Local, Expected>,
        /// The QP number, in the wire's byte order.
        qpn: Signal<Local, Qpn>,
        /// The words of the source that are the peer's.
        matches: Signal<Local, Bits<4>>,
    }
}

#[kernel]
impl Logic for SourceCheck {
    fn update(&mut self) {
        dff_setup!(self, clock, number, addressed, expected, checked);
        clock!(self, clock, peers, sources, answers);
        let peer = self.peer.val();
        let clear = self.clear.val();
        let at_first = self.at_first.val();
        let beat = self.beat.val();
        let compared = self.sources.late.val();
        let answer = self.answers.late.val();
        let expected = self.expected.q.val();

        self.origin.next = self.checked.q.val();
        self.source.next = self.addressed.q.val();
        self.late_source.next = compared.ip;
        self.entry.next.has_own_number = self.load.val().setup.algorithm.open && peer.local_qpn.any();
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
            self.qpn.next = beat.data.get_bits::<QPN_BITS>(TAGGED_IP + ipv4::BTH + bth::QPN);
        } else if at_first {
            self.qpn.next = beat.data.get_bits::<QPN_BITS>(IP + ipv4::BTH + bth::QPN);
        } else if !self.at_second.val() || !self.addressed.q.val().is_ipv6 {
            self.qpn.next = self.number.q.val();
        } else if beat.tagged {
            self.qpn.next = beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN);
        } else {
            self.qpn.next = beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN - TAG);
        }
        if beat.valid {
            self.number.d.next = self.qpn.val();
        }
        self.query.next.valid = beat.valid && beat.last;
        self.query.next.is_ipv6 = false;
        self.query.next.ip = 0.into();
        self.query.next.qpn = swap_bytes::<24>(self.qpn.val());
        if beat.valid && at_first {
            self.addressed.d.next.ip = beat.data.get_bits::<IPV6_BITS>(IP + ipv6::SOURCE);
            self.addressed.d.next.is_ipv6 = beat.data.get_bit(ethernet::IS_IPV6);
            if beat.tagged {
                self.addressed.d.next.ip = beat.data.get_bits::<IPV6_BITS>(TAGGED_IP + ipv6::SOURCE);
                self.addressed.d.next.is_ipv6 = beat.data.get_bit(TAG + ethernet::IS_IPV6);
            }
        }
        self.peers.read.next = true;
        self.peers.read_address.next = bit_cast::<QP_BITS, _>(self.numbered.val().qp);
        self.sources.reset.next = clear.active;
        self.sources.early.next = self.addressed.q.val();
        self.answers.reset.next = clear.active;
        self.answers.early.next = self.numbered.val();
        self.expected.d.next = self.peers.read_data.val();

        self.matches.next = 0.into();
        for i in 0..4 {
            self.matches.next = self
                .matches
                .val()
                .replace_bit(i, compared.ip.get_bits::<32>(32 * i) == expected.ip.get_bits::<32>(32 * i));
        }
        self.checked.d.next.qp = answer.qp;
        self.checked.d.next.is_known = answer.qp < bit_cast::<QPN_BITS, _>(self.sizing.val().in_use)
            && (answer.is_listed || !expected.has_own_number);
        self.checked.d.next.is_wrong_source = expected.is_known
            && (compared.is_ipv6 != expected.is_ipv6
                || !self.matches.val().get_bit(1)
                || (compared.is_ipv6 && !self.matches.val().all()));
    }
}
