//! What each QP was last loaded with.

use super::registers::QpSettings;
use super::{ForQp, Load};
use crate::common::{Clear, Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A QP's addresses.
    pub(super) struct Peer {
        mac: Bits<48>,
        is_ipv6: bool,
        /// An IPv4 address is the second word from the top, as both lie in a frame. The rest then means nothing.
        ip: Bits<128>,
        qpn: Bits<24>,
    }

    /// How the staged settings compare with those that the QP has.
    pub(super) struct Likeness {
        was_open: bool,
        /// All but the addresses.
        same_settings: bool,
        /// The IP address and the QP number.
        same_peer: bool,
        same_mac: bool,
    }

    struct Context {
        peer: Peer,
        open: bool,
        dcqcn: bool,
        encc: bool,
        dart: bool,
        peer_index: Bits<14>,
        rate: Bits<20>,
        window: Bits<24>,
        mtu: Bits<13>,
        priority: Bits<3>,
    }
}

new_block! {
    /// Keeps each QP's settings, for the control builder and to compare a load with.
    ///
    /// `peer` follows a `lookup` by one cycle. `likeness` follows a `recall` of the QP in `load` by three, unless a
    /// `lookup` came with it. While the tables are cleared, the staged settings are those of a closed QP.
    pub(super) struct Contexts(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub staged: Signal<In, QpSettings>,
        pub staged_peer: Signal<Out, Peer>,
        pub load: Signal<In, Load>,
        pub recall: Signal<In, bool>,
        pub likeness: Signal<Out, Likeness>,
        pub store: Signal<In, bool>,
        pub lookup: Signal<In, ForQp>,
        pub peer: Signal<Out, Peer>,
        entries: Ram<Context, 16> = Ram::new(qps),
        new_peer: DFF<Peer>,
        recalling: DFF<bool>,
        recalled: DFF<Context>,
        compared: DFF<Likeness>,
        second_word: Signal<Local, Bits<32>>,
        entry: Signal<Local, Context>,
        old: Signal<Local, Context>,
        differences: Signal<Local, Bits<128>>,
    }
}

impl Logic for Contexts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, new_peer, recalling, recalled, compared);
        clock!(self, clock, entries);
        self.staged_peer.next = self.new_peer.q.val();
        self.likeness.next = self.compared.q.val();
        self.peer.next = self.entries.read_data.val().peer;

        self.second_word.next = self.staged.val().qp_peer_ip;
        if self.staged.val().qp_ipv6.any() {
            self.second_word.next = self.staged.val().qp_peer_ipv6_1;
        }
        self.new_peer.d.next.mac = (bit_cast::<48, 16>(self.staged.val().qp_peer_mac_high) << 32)
            | bit_cast::<48, 32>(self.staged.val().qp_peer_mac_low);
        self.new_peer.d.next.is_ipv6 = self.staged.val().qp_ipv6.any();
        self.new_peer.d.next.ip = (bit_cast::<128, 32>(self.staged.val().qp_peer_ipv6_0) << 96)
            | (bit_cast::<128, 32>(self.second_word.val()) << 64)
            | (bit_cast::<128, 32>(self.staged.val().qp_peer_ipv6_2) << 32)
            | bit_cast::<128, 32>(self.staged.val().qp_peer_ipv6_3);
        self.new_peer.d.next.qpn = self.staged.val().qp_peer_qpn;

        self.entry.next.peer = self.new_peer.q.val();
        self.entry.next.open = self.load.val().open;
        self.entry.next.dcqcn = self.load.val().dcqcn;
        self.entry.next.encc = self.load.val().encc;
        self.entry.next.dart = self.load.val().dart;
        self.entry.next.peer_index = self.load.val().peer_index;
        self.entry.next.rate = self.load.val().rate;
        self.entry.next.window = self.load.val().window;
        self.entry.next.mtu = self.load.val().mtu;
        self.entry.next.priority = self.load.val().priority;
        self.entries.write.next = self.store.val() || self.clear.val().active;
        self.entries.write_data.next = self.entry.val();
        self.entries.write_address.next = self.load.val().qp;
        if self.clear.val().active {
            self.entries.write_address.next = self.clear.val().address;
        }

        self.entries.read.next = self.lookup.val().valid || self.recall.val();
        self.entries.read_address.next = self.load.val().qp;
        if self.lookup.val().valid {
            self.entries.read_address.next = self.lookup.val().qp;
        }
        self.recalling.d.next = self.recall.val() && !self.lookup.val().valid;
        if self.recalling.q.val() {
            self.recalled.d.next = self.entries.read_data.val();
        }

        self.old.next = self.recalled.q.val();
        self.differences.next = self.old.val().peer.ip ^ self.new_peer.q.val().ip;
        self.compared.d.next.was_open = self.old.val().open;
        self.compared.d.next.same_mac = self.old.val().peer.mac == self.new_peer.q.val().mac;
        self.compared.d.next.same_peer = self.old.val().peer.is_ipv6 == self.new_peer.q.val().is_ipv6
            && self.old.val().peer.qpn == self.new_peer.q.val().qpn
            && !self.differences.val().get_bits::<32>(64).any()
            && !(self.new_peer.q.val().is_ipv6
                && (self.differences.val().get_bits::<32>(96).any() || self.differences.val().get_bits::<64>(0).any()));
        self.compared.d.next.same_settings = self.old.val().open == self.load.val().open
            && self.old.val().dcqcn == self.load.val().dcqcn
            && self.old.val().encc == self.load.val().encc
            && self.old.val().dart == self.load.val().dart
            && self.old.val().peer.is_ipv6 == self.load.val().ipv6
            && self.old.val().peer_index == self.load.val().peer_index
            && self.old.val().rate == self.load.val().rate
            && self.old.val().window == self.load.val().window
            && self.old.val().mtu == self.load.val().mtu
            && self.old.val().priority == self.load.val().priority;
    }
}
