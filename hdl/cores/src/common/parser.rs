//! Received frames to their headers.

use super::{KeepCounter, RxPort, choice, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

choice! {
    /// As `weir_model::classify::Verdict`.
    pub(crate) enum Verdict {
        Good,
        Errored,
        Oversized,
        Truncated,
    }

    /// As `weir_model::classify::Kind`.
    pub(crate) enum Kind {
        Other,
        Pause,
        Ip,
        Roce,
    }
}

record! {
    /// A received beat.
    pub(crate) struct Beat {
        valid: bool,
        last: bool,
        flagged: bool,
        /// Its frame has a VLAN tag.
        tagged: bool,
        keep: Bits<64>,
        data: Bits<512>,
    }

    /// The 46 bytes after the EtherType, byte 0 lowest, and whether the frame has just `ended`.
    struct Datagram {
        ended: bool,
        head: Bits<368>,
    }

    /// As `weir_model::classify::Summary`, with the frame's `length`, which stops growing past 16,320.
    pub(crate) struct Summary {
        valid: bool,
        verdict: Verdict,
        kind: Kind,
        length: Bits<15>,
        tagged: bool,
        priority: Bits<3>,
        ecn: Bits<2>,
        ip_length: Bits<16>,
        source: Bits<32>,
        destination: Bits<32>,
        source_port: Bits<16>,
        opcode: Bits<8>,
        tokens: Bits<3>,
        qpn: Bits<24>,
        psn: Bits<24>,
        syndrome: Bits<8>,
    }

    /// As `weir_model::frame::Notice`. It means something only in a notice.
    pub(crate) struct NoticeBody {
        load: Bits<16>,
        share: Bits<24>,
    }

    /// A good PFC frame: the priorities that it names, and their eight times as they are on the wire.
    pub(crate) struct Pause {
        valid: bool,
        priorities: Bits<8>,
        times: Bits<128>,
    }

    /// What is known of the frame so far, beside its [`Datagram`].
    struct Progress {
        tagged: bool,
        tag_priority: Bits<3>,
        is_ip: bool,
        is_pause: bool,
        /// A PFC frame has no tag, so its fields need no aligning.
        pause_priorities: Bits<8>,
        pause_times: Bits<128>,
        flagged: bool,
        full_beats: Bits<8>,
        last_bytes: Bits<7>,
    }
}

/// Parses Ethernet, a VLAN tag, IPv4, UDP, BTH, AETH, a notice and PFC; its twin is `weir_model::classify`.
///
/// Counted from a frame's last beat at `rx`: `beat` follows by one cycle, and `summary`, `notice_body` and `pause`
/// by four. It takes a beat in each cycle, and never stalls. What is left of a frame after a reset is a frame of its
/// own.
#[derive(Module, Default)]
pub(crate) struct Parser {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub rx: RxPort,
    pub max_frame: Signal<In, Bits<14>>,
    pub beat: Signal<Out, Beat>,
    pub summary: Signal<Out, Summary>,
    pub notice_body: Signal<Out, NoticeBody>,
    pub pause: Signal<Out, Pause>,
    rx_is_first: DFF<bool>,
    received: DFF<Beat>,
    received_first: DFF<bool>,
    progress: DFF<Progress>,
    body: DFF<Datagram>,
    fields: DFF<Summary>,
    pause_fields: DFF<Pause>,
    judged: DFF<Summary>,
    judged_pause: DFF<Pause>,
    notice_bytes: DFF<Bits<48>>,
    keep_counter: KeepCounter,
    told: DFF<NoticeBody>,
    /// The length that an IPv4 frame must at least have; 0 for others.
    ip_end: DFF<Bits<17>>,
    is_runt: DFF<bool>,
    has_no_bth: DFF<bool>,
    is_roce: Signal<Local, bool>,
    ip_length: Signal<Local, Bits<16>>,
    ethernet_length: Signal<Local, Bits<17>>,
    after_ip: Signal<Local, Bits<18>>,
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            rx_is_first,
            received,
            received_first,
            progress,
            body,
            fields,
            pause_fields,
            judged,
            judged_pause,
            notice_bytes,
            told,
            ip_end,
            is_runt,
            has_no_bth
        );
        self.beat.next = self.received.q.val();
        self.summary.next = self.judged.q.val();
        self.notice_body.next = self.told.q.val();
        self.pause.next = self.judged_pause.q.val();

        // Constants here and below are in the wire's byte order, so 0x0081 is EtherType 0x8100.
        self.received.d.next.valid = self.rx.tvalid.val();
        self.received_first.d.next = self.rx.tvalid.val() && self.rx_is_first.q.val();
        if self.rx.tvalid.val() {
            self.received.d.next.last = self.rx.tlast.val();
            self.received.d.next.flagged = self.rx.tuser.val();
            if self.rx_is_first.q.val() {
                self.received.d.next.tagged = self.rx.tdata.val().get_bits::<16>(96) == 0x0081;
            }
            self.rx_is_first.d.next = self.rx.tlast.val();
            self.received.d.next.keep = self.rx.tkeep.val();
            self.received.d.next.data = self.rx.tdata.val();
        }

        // Gather.
        self.keep_counter.keep.next = self.received.q.val().keep;
        self.body.d.next.ended = self.received.q.val().valid && self.received.q.val().last;
        if self.received.q.val().valid {
            self.progress.d.next.flagged = self.received.q.val().flagged;
            self.progress.d.next.last_bytes = self.keep_counter.count.val();
            if !self.progress.q.val().full_beats.all() {
                self.progress.d.next.full_beats = self.progress.q.val().full_beats + 1;
            }
        }
        if self.received_first.q.val() {
            self.progress.d.next.full_beats = 0.into();
            self.progress.d.next.tag_priority = self.received.q.val().data.get_bits::<3>(117);
            self.progress.d.next.pause_priorities = self.received.q.val().data.get_bits::<8>(136);
            self.progress.d.next.pause_times = self.received.q.val().data.get_bits::<128>(144);
            self.progress.d.next.is_pause = self.received.q.val().data.get_bits::<48>(0) == 0x0100_00c2_8001_u64
                && self.received.q.val().data.get_bits::<32>(96) == 0x0101_0888;
            if self.received.q.val().tagged {
                self.progress.d.next.tagged = true;
                self.progress.d.next.is_ip = self.received.q.val().data.get_bits::<24>(128) == 0x45_0008;
                self.body.d.next.head = self.received.q.val().data.get_bits::<368>(144);
            } else {
                self.progress.d.next.tagged = false;
                self.progress.d.next.is_ip = self.received.q.val().data.get_bits::<24>(96) == 0x45_0008;
                self.body.d.next.head = self.received.q.val().data.get_bits::<368>(112);
            }
        }

        // Decode.
        self.is_roce.next = self.progress.q.val().is_ip
            && (self.body.q.val().head.get_bits::<16>(48) & 0xff3f) == 0
            && self.body.q.val().head.get_bits::<8>(72) == 17
            && self.body.q.val().head.get_bits::<16>(176) == 0xb712;
        self.ip_length.next =
            (self.body.q.val().head.get_bits::<16>(16) << 8) | (self.body.q.val().head.get_bits::<16>(16) >> 8);
        self.ethernet_length.next = 14.into();
        if self.progress.q.val().tagged {
            self.ethernet_length.next = 18.into();
        }
        self.fields.d.next.valid = self.body.q.val().ended;
        if self.body.q.val().ended {
            self.fields.d.next.verdict = Verdict::Good;
            if self.progress.q.val().flagged {
                self.fields.d.next.verdict = Verdict::Errored;
            }
            if self.is_roce.val() {
                self.fields.d.next.kind = Kind::Roce;
            } else if self.progress.q.val().is_ip {
                self.fields.d.next.kind = Kind::Ip;
            } else if self.progress.q.val().is_pause {
                self.fields.d.next.kind = Kind::Pause;
            } else {
                self.fields.d.next.kind = Kind::Other;
            }
            self.fields.d.next.length = (bit_cast::<15, 8>(self.progress.q.val().full_beats) << 6)
                + bit_cast::<15, 7>(self.progress.q.val().last_bytes);
            self.ip_end.d.next = 0.into();
            if self.progress.q.val().is_ip {
                self.ip_end.d.next = bit_cast::<17, 16>(self.ip_length.val()) + self.ethernet_length.val();
            }
            self.is_runt.d.next = !self.progress.q.val().full_beats.any() && self.progress.q.val().last_bytes < 60;
            self.has_no_bth.d.next = self.ip_length.val() < 44;
            self.fields.d.next.tagged = self.progress.q.val().tagged;
            self.fields.d.next.priority = self.body.q.val().head.get_bits::<3>(13);
            if self.progress.q.val().tagged {
                self.fields.d.next.priority = self.progress.q.val().tag_priority;
            }
            self.fields.d.next.ecn = self.body.q.val().head.get_bits::<2>(8);
            self.fields.d.next.ip_length = self.ip_length.val();
            self.fields.d.next.source = self.body.q.val().head.get_bits::<32>(96);
            self.fields.d.next.destination = self.body.q.val().head.get_bits::<32>(128);
            self.fields.d.next.source_port = self.body.q.val().head.get_bits::<16>(160);
            self.fields.d.next.opcode = self.body.q.val().head.get_bits::<8>(224);
            self.fields.d.next.tokens = self.body.q.val().head.get_bits::<3>(256);
            self.fields.d.next.qpn = self.body.q.val().head.get_bits::<24>(264);
            self.fields.d.next.psn = self.body.q.val().head.get_bits::<24>(296);
            self.fields.d.next.syndrome = self.body.q.val().head.get_bits::<8>(320);
            self.notice_bytes.d.next = self.body.q.val().head.get_bits::<48>(320);
            self.pause_fields.d.next.priorities = self.progress.q.val().pause_priorities;
            self.pause_fields.d.next.times = self.progress.q.val().pause_times;
        }

        // Judge, and turn the numbers most significant byte first.
        self.judged.d.next.valid = false;
        self.judged_pause.d.next.valid = false;
        self.after_ip.next = bit_cast::<18, 15>(self.fields.q.val().length) - bit_cast::<18, 17>(self.ip_end.q.val());
        if self.fields.q.val().valid {
            self.judged.d.next = self.fields.q.val();
            self.judged.d.next.source = (self.fields.q.val().source << 24)
                | ((self.fields.q.val().source & 0xff00) << 8)
                | ((self.fields.q.val().source >> 8) & 0xff00)
                | (self.fields.q.val().source >> 24);
            self.judged.d.next.destination = (self.fields.q.val().destination << 24)
                | ((self.fields.q.val().destination & 0xff00) << 8)
                | ((self.fields.q.val().destination >> 8) & 0xff00)
                | (self.fields.q.val().destination >> 24);
            self.judged.d.next.source_port =
                (self.fields.q.val().source_port << 8) | (self.fields.q.val().source_port >> 8);
            self.judged.d.next.qpn =
                (self.fields.q.val().qpn << 16) | (self.fields.q.val().qpn & 0xff00) | (self.fields.q.val().qpn >> 16);
            self.judged.d.next.psn =
                (self.fields.q.val().psn << 16) | (self.fields.q.val().psn & 0xff00) | (self.fields.q.val().psn >> 16);
            self.told.d.next.load =
                (self.notice_bytes.q.val().get_bits::<16>(0) << 8) | (self.notice_bytes.q.val().get_bits::<16>(0) >> 8);
            self.told.d.next.share = (self.notice_bytes.q.val().get_bits::<24>(24) << 16)
                | (self.notice_bytes.q.val().get_bits::<24>(24) & 0xff00)
                | (self.notice_bytes.q.val().get_bits::<24>(24) >> 16);
            self.judged_pause.d.next = self.pause_fields.q.val();
            if self.fields.q.val().verdict == Verdict::Errored {
                self.judged.d.next.verdict = Verdict::Errored;
            } else if (bit_cast::<15, 14>(self.max_frame.val()) - self.fields.q.val().length).get_bit(14) {
                self.judged.d.next.verdict = Verdict::Oversized;
            } else if self.is_runt.q.val()
                || (self.fields.q.val().kind == Kind::Roce && self.has_no_bth.q.val())
                || self.after_ip.val().get_bit(17)
            {
                self.judged.d.next.verdict = Verdict::Truncated;
            } else {
                self.judged_pause.d.next.valid = self.fields.q.val().kind == Kind::Pause;
            }
        }

        if self.reset.val() {
            self.received.d.next.valid = false;
            self.rx_is_first.d.next = true;
            self.received_first.d.next = false;
            self.body.d.next.ended = false;
            self.fields.d.next.valid = false;
            self.judged.d.next.valid = false;
            self.judged_pause.d.next.valid = false;
        }
    }
}
