//! Whether a frame comes from its QP's peer. The twin of `weir_model::nic::QpSettings::takes_from`.

use super::Load;
use super::contexts::Peer;
use crate::common::{Beat, Clear, Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Expected {
        /// The QP is open, and has been told its peer's address.
        is_known: bool,
        is_ipv6: bool,
        /// In the wire's byte order.
        ip: Bits<128>,
    }

    struct Source {
        tagged: bool,
        is_ipv6: bool,
        /// The frame's bytes 22 to 41, which hold its source in each layout. An IPv4 one is a word further on.
        bytes: Bits<160>,
    }
}

new_block! {
    /// Looks up each frame's QP while the parser is still at work, so that the answer costs no cycle.
    ///
    /// `is_stranger` follows a frame's last `beat` by three cycles, as the parser's summary does, and means something
    /// only for RoCEv2 to a QP in use. The table is read in the cycle after that beat. It never stalls.
    pub(super) struct SourceCheck(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub store: Signal<In, bool>,
        pub load: Signal<In, Load>,
        pub peer: Signal<In, Peer>,
        pub qpn_base: Signal<In, Bits<24>>,
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first, or its second.
        pub at_first: Signal<In, bool>,
        pub at_second: Signal<In, bool>,
        pub is_stranger: Signal<Out, bool>,
        peers: Ram<Expected, 16> = Ram::new(qps),
        qp: DFF<Bits<16>>,
        /// While the table is read, while its entry is on its way, and while that is compared.
        addressed: DFF<Source>,
        fetching: DFF<Source>,
        compared: DFF<Source>,
        expected: DFF<Expected>,
        turned: Signal<Local, Bits<128>>,
        entry: Signal<Local, Expected>,
        /// The low two bytes of the QP number, in the wire's byte order.
        qpn: Signal<Local, Bits<16>>,
        /// The words of the source that are the peer's, at either place: that takes less logic than aligning them.
        plain_matches: Signal<Local, Bits<4>>,
        tagged_matches: Signal<Local, Bits<4>>,
        matches: Signal<Local, Bits<4>>,
    }
}

impl Logic for SourceCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, qp, addressed, fetching, compared, expected);
        clock!(self, clock, peers);

        self.entry.next.is_known =
            self.load.val().open && (self.peer.val().is_ipv6 || self.peer.val().ip.get_bits::<32>(64).any());
        self.entry.next.is_ipv6 = self.peer.val().is_ipv6;
        self.turned.next = 0.into();
        for i in 0..16 {
            self.turned.next = (self.turned.val() << 8) | ((self.peer.val().ip >> (8 * i)) & 0xff);
        }
        self.entry.next.ip = self.turned.val();
        self.peers.write.next = self.store.val() || self.clear.val().active;
        self.peers.write_data.next = self.entry.val();
        self.peers.write_address.next = self.load.val().qp;
        if self.clear.val().active {
            self.peers.write_address.next = self.clear.val().address;
        }

        // The BTH is in the first beat over IPv4, and in the second over IPv6.
        if self.at_first.val() && self.beat.val().tagged {
            self.qpn.next = self.beat.val().data.get_bits::<16>(416);
        } else if self.at_first.val() {
            self.qpn.next = self.beat.val().data.get_bits::<16>(384);
        } else if self.beat.val().tagged {
            self.qpn.next = self.beat.val().data.get_bits::<16>(64);
        } else {
            self.qpn.next = self.beat.val().data.get_bits::<16>(32);
        }
        if self.beat.val().valid && (self.at_first.val() || (self.at_second.val() && self.addressed.q.val().is_ipv6)) {
            self.qp.d.next = ((self.qpn.val() << 8) | (self.qpn.val() >> 8)) - bit_cast::<16, 24>(self.qpn_base.val());
        }
        if self.beat.val().valid && self.at_first.val() {
            self.addressed.d.next.tagged = self.beat.val().tagged;
            self.addressed.d.next.bytes = self.beat.val().data.get_bits::<160>(176);
            // The EtherType's top bit tells the two versions apart.
            self.addressed.d.next.is_ipv6 = self.beat.val().data.get_bit(103);
            if self.beat.val().tagged {
                self.addressed.d.next.is_ipv6 = self.beat.val().data.get_bit(135);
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
            self.plain_matches.next = self.plain_matches.val().replace_bit(
                i,
                self.compared.q.val().bytes.get_bits::<32>(32 * i) == self.expected.q.val().ip.get_bits::<32>(32 * i),
            );
            self.tagged_matches.next = self.tagged_matches.val().replace_bit(
                i,
                self.compared.q.val().bytes.get_bits::<32>(32 + 32 * i)
                    == self.expected.q.val().ip.get_bits::<32>(32 * i),
            );
        }
        self.matches.next = self.plain_matches.val();
        if self.compared.q.val().tagged {
            self.matches.next = self.tagged_matches.val();
        }
        self.is_stranger.next = self.expected.q.val().is_known
            && (self.compared.q.val().is_ipv6 != self.expected.q.val().is_ipv6
                || !self.matches.val().get_bit(1)
                || (self.compared.q.val().is_ipv6 && !self.matches.val().all()));
    }
}
