//! CNPs and counts, from a QP's index to beats.

use super::Word;
use crate::common::icrc::{self, Datagram, Parities};
use crate::common::{Fifo, Ram, choice, new_block, record};
use crate::nic::dart::Count;
use crate::nic::registers::{NotificationSettings, PortSettings, QpSettings};
use crate::nic::{ForQp, Load};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::frame::Opcode;

/// A CNP without its TOS, checksum, addresses, QP and ICRC.
fn template() -> Datagram {
    let mut datagram = [0; 60];
    datagram[..10].copy_from_slice(&[0x45, 0, 0, 60, 0, 0, 0x40, 0, 64, 17]);
    datagram[20..33].copy_from_slice(&[0, 0, 0x12, 0xb7, 0, 40, 0, 0, 0x81, 0, 0xff, 0xff, 0x40]);
    datagram
}

record! {
    /// One end of a connection, in the wire's byte order.
    struct Endpoint {
        mac: Bits<48>,
        ip: Bits<32>,
        qpn: Bits<24>,
    }
}

/// Turns an endpoint's registers into the wire's byte order, one cycle after `enable`.
#[derive(LogicBlock, Default)]
struct WireOrder {
    clock: Signal<In, Clock>,
    enable: Signal<In, bool>,
    mac_high: Signal<In, Bits<16>>,
    mac_low: Signal<In, Bits<32>>,
    ip: Signal<In, Bits<32>>,
    qpn: Signal<In, Bits<24>>,
    endpoint: Signal<Out, Endpoint>,
    turned: DFF<Endpoint>,
}

impl Logic for WireOrder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turned);
        self.endpoint.next = self.turned.q.val();
        if self.enable.val() {
            self.turned.d.next.mac = bit_cast::<48, 16>((self.mac_high.val() << 8) | (self.mac_high.val() >> 8))
                | (bit_cast::<48, 32>(
                    (self.mac_low.val() << 24)
                        | ((self.mac_low.val() & 0xff00) << 8)
                        | ((self.mac_low.val() >> 8) & 0xff00)
                        | (self.mac_low.val() >> 24),
                ) << 16);
            self.turned.d.next.ip = (self.ip.val() << 24)
                | ((self.ip.val() & 0xff00) << 8)
                | ((self.ip.val() >> 8) & 0xff00)
                | (self.ip.val() >> 24);
            self.turned.d.next.qpn = (self.qpn.val() << 16) | (self.qpn.val() & 0xff00) | (self.qpn.val() >> 16);
        }
    }
}

choice! {
    enum Step {
        Idle,
        Fetch,
        Sum,
        FirstBeat,
        SecondBeat,
    }
}

new_block! {
    /// Queues requests for CNPs, and builds one frame at a time: a `count`, else a CNP.
    ///
    /// A request is `offered` 15 cycles later if none is ahead of it. `word` is then its first beat until one
    /// `pop`, and its second until the next. Requests may come for eight cycles after `room` falls.
    pub(in crate::nic) struct ControlBuilder(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub port: Signal<In, PortSettings>,
        pub settings: Signal<In, NotificationSettings>,
        pub staged: Signal<In, QpSettings>,
        pub load: Signal<In, Load>,
        pub request: Signal<In, ForQp>,
        pub room: Signal<Out, bool>,
        pub count: Signal<In, Count>,
        pub count_taken: Signal<Out, bool>,
        /// A frame is built, and has not been `taken`.
        pub offered: Signal<Out, bool>,
        pub taken: Signal<In, bool>,
        pub word: Signal<Out, Word>,
        pub pop: Signal<In, bool>,
        requests: Fifo<Bits<16>>,
        own: WireOrder,
        loaded: WireOrder,
        peers: Ram<Endpoint, 16> = Ram::new(qps),
        /// What the other fields add to the template's ICRC, summed over the datagram's words 3 to 13.
        icrc: Parities<32> = icrc::word_step(),
        icrc_word: DFF<Bits<4>>,
        /// What that word adds.
        icrc_term: DFF<Bits<32>>,
        template_icrc: Constant<Bits<32>> = Constant::new(icrc::of(template()).to_bits()),
        store: DFF<bool>,
        has_room: DFF<bool>,
        step: DFF<Step>,
        waiting: DFF<bool>,
        is_count: DFF<bool>,
        /// A count goes to QP 0, and has the QP number of `own` as its sequence number. A CNP has 0 there.
        peer: DFF<Endpoint>,
        /// A count's senders, a reserved byte and its share; 0 in a CNP.
        body: DFF<Bits<48>>,
        /// The IPv4 checksum's sum, below a carry. It is the same in either byte order.
        sum: DFF<Bits<17>>,
        addend: DFF<Bits<16>>,
        /// What of the registers the frame uses, held still while it is built and sent.
        tos: DFF<Bits<8>>,
        tagged: DFF<bool>,
        tag: DFF<Bits<16>>,
        share: Signal<Local, Bits<24>>,
        senders: Signal<Local, Bits<16>>,
        datagram: Signal<Local, Bits<624>>,
        /// The bits in which a count's opcode differs from a CNP's.
        to_count: Constant<Bits<32>> = Constant::new((Opcode::CNP.0 ^ Opcode::COUNT.0).to_bits()),
        frame: Signal<Local, Bits<624>>,
        template: Constant<Bits<624>> = Constant::new(template().iter().rev().fold(bits(0), |rest, byte| (rest << 8) | u64::from(*byte))),
    }
}

impl Logic for ControlBuilder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, icrc_word, store, has_room, step, waiting, peer, sum, addend, tos, tagged, tag);
        dff_setup!(self, clock, icrc_term, is_count, body);
        clock!(self, clock, requests, own, loaded, peers, icrc);
        self.room.next = self.has_room.q.val();
        self.offered.next = self.waiting.q.val();

        self.loaded.enable.next = self.load.val().valid;
        self.loaded.mac_high.next = self.staged.val().qp_peer_mac_high;
        self.loaded.mac_low.next = self.staged.val().qp_peer_mac_low;
        self.loaded.ip.next = self.staged.val().qp_peer_ip;
        self.loaded.qpn.next = self.staged.val().qp_peer_qpn;
        self.store.d.next = self.load.val().valid;
        self.peers.write.next = self.store.q.val();
        self.peers.write_address.next = self.load.val().qp;
        self.peers.write_data.next = self.loaded.endpoint.val();

        self.requests.reset.next = self.reset.val();
        self.requests.push.next = self.request.val().valid;
        self.requests.entry.next = self.request.val().qp;
        self.requests.pop.next = self.step.q.val() == Step::Idle && !self.count.val().valid;
        self.has_room.d.next = self.requests.level.val() < 24;
        self.peers.read.next = (self.requests.valid.val() || self.count.val().valid) && self.step.q.val() == Step::Idle;
        self.peers.read_address.next = self.requests.head.val();
        if self.count.val().valid {
            self.peers.read_address.next = self.count.val().qp;
        }
        self.count_taken.next = self.step.q.val() == Step::Fetch && self.is_count.q.val();
        self.senders.next = bit_cast::<16, 15>(self.count.val().senders);
        self.share.next = bit_cast::<24, 21>(self.count.val().share);
        self.own.enable.next = self.step.q.val() == Step::Fetch;
        self.own.mac_high.next = self.port.val().mac_high;
        self.own.mac_low.next = self.port.val().mac_low;
        self.own.ip.next = self.port.val().ip_address;
        self.own.qpn.next = 0.into();
        if self.is_count.q.val() {
            self.own.qpn.next = self.port.val().qpn_base + bit_cast::<24, 16>(self.count.val().qp);
        }

        self.icrc.enable.next = self.icrc_word.q.val().any();
        self.icrc.terms.next = self.icrc.sum.val() ^ self.icrc_term.q.val();
        self.icrc_term.d.next = 0.into();
        if self.icrc_word.q.val() == 3 {
            self.icrc.terms.next = self.own.endpoint.val().ip;
            self.icrc_term.d.next = self.peer.q.val().ip;
        } else if self.icrc_word.q.val() == 6 && self.is_count.q.val() {
            self.icrc_term.d.next = self.to_count.val();
        } else if self.icrc_word.q.val() == 7 {
            self.icrc_term.d.next = bit_cast::<32, 24>(self.peer.q.val().qpn) << 8;
        } else if self.icrc_word.q.val() == 8 {
            self.icrc_term.d.next = bit_cast::<32, 24>(self.own.endpoint.val().qpn) << 8;
        } else if self.icrc_word.q.val() == 9 {
            self.icrc_term.d.next = self.body.q.val().get_bits::<32>(0);
        } else if self.icrc_word.q.val() == 10 {
            self.icrc_term.d.next = self.body.q.val().get_bits::<32>(32);
        }
        if self.icrc_word.q.val() == 13 {
            self.icrc_word.d.next = 0.into();
        } else if self.icrc_word.q.val().any() {
            self.icrc_word.d.next = self.icrc_word.q.val() + 1;
        }

        if self.taken.val() {
            self.waiting.d.next = false;
        }
        match self.step.q.val() {
            Step::Idle => {
                self.is_count.d.next = self.count.val().valid;
                if self.requests.valid.val() || self.count.val().valid {
                    self.step.d.next = Step::Fetch;
                }
            }
            Step::Fetch => {
                self.peer.d.next = self.peers.read_data.val();
                self.body.d.next = 0.into();
                if self.is_count.q.val() {
                    self.peer.d.next.qpn = 0.into();
                    self.body.d.next = bit_cast::<48, 16>((self.senders.val() << 8) | (self.senders.val() >> 8))
                        | (bit_cast::<48, 24>(
                            (self.share.val() << 16) | (self.share.val() & 0xff00) | (self.share.val() >> 16),
                        ) << 24);
                }
                self.tos.d.next = (bit_cast::<8, 6>(self.settings.val().cnp_dscp) << 2) | 2;
                self.tagged.d.next = self.settings.val().cnp_tagged.any();
                self.tag.d.next = (bit_cast::<16, 12>(self.settings.val().cnp_vlan) << 8)
                    | (bit_cast::<16, 3>(self.settings.val().cnp_802p_prio) << 5)
                    | (bit_cast::<16, 12>(self.settings.val().cnp_vlan) >> 8);
                // The sum of the template's header.
                self.sum.d.next = 0x4dc5.into();
                self.addend.d.next = 0.into();
                self.icrc_word.d.next = 3.into();
                self.step.d.next = Step::Sum;
            }
            Step::Sum => {
                self.sum.d.next = (self.sum.q.val() & 0xffff)
                    + bit_cast::<17, 16>(self.addend.q.val())
                    + self.sum.q.val().get_bit(16);
                if self.icrc_word.q.val() == 3 {
                    self.addend.d.next = bit_cast::<16, 8>(self.tos.q.val()) << 8;
                } else if self.icrc_word.q.val() == 4 {
                    self.addend.d.next = self.own.endpoint.val().ip.get_bits::<16>(0);
                } else if self.icrc_word.q.val() == 5 {
                    self.addend.d.next = self.own.endpoint.val().ip.get_bits::<16>(16);
                } else if self.icrc_word.q.val() == 6 {
                    self.addend.d.next = self.peer.q.val().ip.get_bits::<16>(0);
                } else if self.icrc_word.q.val() == 7 {
                    self.addend.d.next = self.peer.q.val().ip.get_bits::<16>(16);
                } else {
                    self.addend.d.next = 0.into();
                }
                if self.icrc_word.q.val() == 13 {
                    self.waiting.d.next = true;
                    self.step.d.next = Step::FirstBeat;
                }
            }
            Step::FirstBeat => {
                if self.pop.val() {
                    self.step.d.next = Step::SecondBeat;
                }
            }
            Step::SecondBeat => {
                if self.pop.val() {
                    self.step.d.next = Step::Idle;
                }
            }
        }

        self.datagram.next = self.template.val()
            | (bit_cast::<624, 8>(self.tos.q.val()) << 8)
            | (bit_cast::<624, 16>(!bit_cast::<16, 17>(self.sum.q.val())) << 80)
            | (bit_cast::<624, 32>(self.own.endpoint.val().ip) << 96)
            | (bit_cast::<624, 32>(self.peer.q.val().ip) << 128)
            | (bit_cast::<624, 24>(self.peer.q.val().qpn) << 264)
            | (bit_cast::<624, 24>(self.own.endpoint.val().qpn) << 296)
            | (bit_cast::<624, 48>(self.body.q.val()) << 320)
            | (bit_cast::<624, 32>(self.icrc.sum.val() ^ self.template_icrc.val()) << 448);
        if self.is_count.q.val() {
            // It has another opcode, and no BECN.
            self.datagram.next =
                self.datagram.val().replace_bit(262, false) ^ (bit_cast::<624, 32>(self.to_count.val()) << 224);
        }
        if self.tagged.q.val() {
            self.frame.next =
                (self.datagram.val() << 48) | (bit_cast::<624, 16>(self.tag.q.val()) << 16) | 0x0008_0000_0081_u64;
        } else {
            self.frame.next = (self.datagram.val() << 16) | 0x0008;
        }
        self.frame.next = (self.frame.val() << 96)
            | (bit_cast::<624, 48>(self.own.endpoint.val().mac) << 48)
            | bit_cast::<624, 48>(self.peer.q.val().mac);
        self.word.next.last = self.step.q.val() == Step::SecondBeat;
        if self.step.q.val() != Step::SecondBeat {
            self.word.next.data = self.frame.val().get_bits::<512>(0);
            self.word.next.keep = 0xffff_ffff_ffff_ffff_u64.into();
        } else {
            // The bytes that are not kept stay as they were, which takes no logic.
            self.word.next.data =
                ((self.frame.val().get_bits::<512>(0) >> 112) << 112) | self.frame.val().get_bits::<512>(512);
            self.word.next.keep = 0x3ff.into();
            if self.tagged.q.val() {
                self.word.next.keep = 0x3fff.into();
            }
        }

        if self.reset.val() {
            self.step.d.next = Step::Idle;
            self.waiting.d.next = false;
            self.store.d.next = false;
            self.icrc_word.d.next = 0.into();
        }
    }
}
