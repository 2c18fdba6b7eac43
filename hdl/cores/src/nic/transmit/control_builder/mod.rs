//! CNPs and counts, from a QP's index to beats.
//!
//! ```text
//! requests, counts --> the QP's peer --> words --> assembler --> merge
//!                                          +--> checksum --^
//! ```

mod assembler;
mod checksum;
mod words;

use super::Word;
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, new_block, record};
use crate::nic::contexts::Peer;
use crate::nic::registers::{NotificationSettings, PortSettings};
use crate::nic::{Count, ForQp};
use assembler::Assembler;
use checksum::Ipv4Checksum;
use words::WordMaker;

/// The 32-bit words of each header. UDP's run on to the ICRC.
const IPV4_WORDS: usize = 5;
const IPV6_WORDS: usize = 10;
const UDP_WORDS: usize = 10;

record! {
    /// All that differs between control frames. It stands still while one is built and sent.
    struct Contents {
        peer: Peer,
        own_mac: Mac,
        own_ipv4: Ipv4,
        traffic_class: Bits<8>,
        tagged: bool,
        tag: Bits<16>,
        /// The rest is 0 in a CNP.
        is_count: bool,
        own_qpn: Qpn,
        senders: QpCount,
        share: Share,
    }

    /// The word that is made next: one bit of one header, or none.
    struct Turn {
        ipv4: Bits<IPV4_WORDS>,
        ipv6: Bits<IPV6_WORDS>,
        udp: Bits<UDP_WORDS>,
    }
}

new_block! {
    /// Queues requests for CNPs, and builds one frame at a time: a `count`, else a CNP.
    ///
    /// A request is `offered` 16 cycles later if none is ahead of it, or 21 over IPv6. From three cycles after that,
    /// `word` is its first beat until one `pop`, and its second until the next. Requests may come for eight cycles
    /// after `room` falls.
    pub(in crate::nic) struct ControlBuilder() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The port's registers.
        pub port: Signal<In, PortSettings>,
        /// The notification point's registers.
        pub settings: Signal<In, NotificationSettings>,
        /// The QP whose peer is wanted.
        pub lookup: Signal<Out, ForQp>,
        /// That peer, in the cycle after a `lookup`.
        pub peer_found: Signal<In, Peer>,
        /// No `lookup` may come, so the next frame waits.
        pub hold: Signal<In, bool>,
        /// A QP whose peer is to be sent a CNP.
        pub request: Signal<In, ForQp>,
        /// The queue of requests has room.
        pub room: Signal<Out, bool>,
        /// A count to send, whose share comes a cycle late. It stays until it is taken.
        pub count: Signal<In, Count>,
        /// That count is taken.
        pub count_taken: Signal<Out, bool>,
        /// A frame is built, and has not been `taken`.
        pub offered: Signal<Out, bool>,
        /// The merge will send that frame next.
        pub taken: Signal<In, bool>,
        /// One of its beats.
        pub word: Signal<Out, Word>,
        /// The merge takes that beat.
        pub pop: Signal<In, bool>,
        requests: Fifo<Qp> = Fifo::build(LUT_DEPTH, LUT_DEPTH - 8),
        words: WordMaker = WordMaker::build(),
        checksum: Ipv4Checksum,
        assembler: Assembler = Assembler::build(),
        has_room: DFF<bool>,
        /// The count's QP, on its long way to the table of peers.
        counted: DFF<ForQp>,
        busy: DFF<bool>,
        fetching: DFF<bool>,
        fetching_count: DFF<bool>,
        waiting: DFF<bool>,
        contents: DFF<Contents>,
        may_start: Signal<Local, bool>,
        starts: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for ControlBuilder {
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, counted, busy, fetching, fetching_count, waiting, contents);
        clock!(self, clock, requests, words, checksum, assembler);
        let busy = self.busy.q.val();
        let count = self.count.val();
        let counted = self.counted.q.val();
        let port = self.port.val();
        let settings = self.settings.val();

        self.room.next = self.has_room.q.val();
        self.offered.next = self.waiting.q.val();
        self.count_taken.next = self.fetching_count.q.val();
        self.word.next = self.assembler.beat.val();

        // Choose.
        self.counted.d.next.valid = count.valid && !self.reset.val();
        self.counted.d.next.qp = count.qp;
        self.requests.reset.next = self.reset.val();
        self.requests.push.next = self.request.val().valid;
        self.requests.entry.next = self.request.val().qp;
        self.may_start.next = !busy && !self.hold.val();
        self.requests.pop.next = self.may_start.val() && !counted.valid;
        self.has_room.d.next = self.requests.ready.val();
        self.starts.next = self.may_start.val() && (self.requests.valid.val() || counted.valid);
        self.lookup.next.valid = self.starts.val();
        self.lookup.next.qp = self.requests.head.val();
        if counted.valid {
            self.lookup.next.qp = counted.qp;
        }
        self.fetching.d.next = self.starts.val();
        self.fetching_count.d.next = self.may_start.val() && counted.valid;
        self.busy.d.next = self.starts.val() || (busy && !(self.assembler.beat.val().last && self.pop.val()));

        // Fetch.
        if self.fetching.q.val() {
            self.contents.d.next.peer = self.peer_found.val();
            self.contents.d.next.own_mac =
                placed_at::<MAC_BITS>(port.mac_high, 32) | bit_cast::<MAC_BITS, _>(port.mac_low);
            self.contents.d.next.own_ipv4 = port.ip_address;
            // The two bits of ECN say ECT(0).
            self.contents.d.next.traffic_class = placed_at::<8>(settings.cnp_dscp, 2) | 2;
            self.contents.d.next.tagged = settings.cnp_tagged.any();
            self.contents.d.next.tag =
                placed_at::<16>(settings.cnp_802p_prio, 13) | bit_cast::<16, _>(settings.cnp_vlan);
            self.contents.d.next.is_count = self.fetching_count.q.val();
            self.contents.d.next.own_qpn = 0.into();
            self.contents.d.next.senders = 0.into();
            self.contents.d.next.share = 0.into();
            if self.fetching_count.q.val() {
                self.contents.d.next.own_qpn = port.qpn_base + bit_cast::<QPN_BITS, _>(count.qp);
                self.contents.d.next.senders = count.senders;
                self.contents.d.next.share = count.share;
            }
        } else if self.contents.q.val().is_count && self.contents.q.val().peer.local_qpn.any() {
            self.contents.d.next.own_qpn = self.contents.q.val().peer.local_qpn;
        }

        // Build.
        self.words.reset.next = self.reset.val();
        self.words.port.next = port;
        self.words.start.next = self.fetching.q.val();
        self.words.is_ipv6.next = self.peer_found.val().is_ipv6;
        self.words.contents.next = self.contents.q.val();
        self.checksum.start.next = self.fetching.q.val();
        self.checksum.turn.next = self.words.turn.val();
        self.checksum.contents.next = self.contents.q.val();
        self.assembler.reset.next = self.reset.val();
        self.assembler.contents.next = self.contents.q.val();
        self.assembler.begins.next = self.words.begins.val();
        self.assembler.word.next = self.words.word.val();
        self.assembler.ends.next = self.words.ends.val();
        self.assembler.checksum.next = self.checksum.value.val();
        self.assembler.checksum_is_ready.next = self.checksum.is_ready.val();
        self.assembler.pop.next = self.pop.val();

        // The merge takes as long to get to the frame as its last words do to get there.
        self.waiting.d.next =
            self.words.turn.val().udp.get_bit(UDP_WORDS - 4) || (self.waiting.q.val() && !self.taken.val());

        if self.reset.val() {
            self.busy.d.next = false;
            self.fetching.d.next = false;
            self.fetching_count.d.next = false;
            self.waiting.d.next = false;
        }
    }
}
