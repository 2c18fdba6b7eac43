//! When a QP in the set is told its share.

use super::census::Company;
use super::{SendersEvent, Visit};
use crate::common::{Clear, Multiplier, Table, new_block, record};
use crate::nic::registers::DartSettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What Dart's receiver did in the cycle before. A timer's visit shows only for a QP that was in the set.
    pub struct SendersCommit {
        /// It took an event.
        valid: bool,
        /// For which QP.
        qp: Bits<16>,
        /// Which event.
        event: SendersEvent,
        /// The QP is in the set.
        is_member: bool,
        /// The queue of counts had room.
        room: bool,
        /// A count joined it.
        sent: bool,
        /// The hosts that it tells of.
        hosts: Bits<15>,
        /// The QPs of this one's host, among which it divides that host's share.
        qps: Bits<15>,
    }

    /// What a QP was last told since it joined, and when.
    struct Told {
        valid: bool,
        hosts: Bits<15>,
        qps: Bits<15>,
        at: Bits<21>,
    }
}

new_block! {
    /// Sends news once `dart_spacing` has passed, and `dart_spacing_per_qp` for all `members`,
    /// and old news for a packet after `dart_refresh`.
    ///
    /// `announced` is a visit two cycles before its `company`, which its `commit` follows by one. It never stalls.
    pub(super) struct Herald(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub settings: Signal<In, DartSettings>,
        pub announced: Signal<In, Visit>,
        pub members: Signal<In, Bits<15>>,
        pub company: Signal<In, Company>,
        pub room: Signal<In, bool>,
        pub commit: Signal<Out, SendersCommit>,
        told: Table<Told> = Table::build(qps),
        crowding: Multiplier<15, 14, 29>,
        reading: DFF<Visit>,
        deciding: DFF<Visit>,
        /// A count from then or earlier is old enough to be followed, or repeated.
        spaced_by: DFF<Bits<21>>,
        uncrowded_by: DFF<Bits<21>>,
        stale_by: DFF<Bits<21>>,
        decided: DFF<SendersCommit>,
        last: Signal<Local, Told>,
        crowded: Signal<Local, Bits<19>>,
        is_news: Signal<Local, bool>,
        send: Signal<Local, bool>,
    }
}

impl Logic for Herald {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, deciding, spaced_by, uncrowded_by, stale_by, decided);
        clock!(self, clock, told, crowding);
        self.commit.next = self.decided.q.val();
        self.told.clear.next = self.clear.val();
        self.told.read.next = self.announced.val().valid;
        self.told.address.next = self.announced.val().qp;
        self.reading.d.next = self.announced.val();
        self.deciding.d.next = self.reading.q.val();
        self.spaced_by.d.next = self.reading.q.val().now - bit_cast::<21, 19>(self.settings.val().dart_spacing);
        self.crowding.a.next = self.members.val();
        self.crowding.b.next = self.settings.val().dart_spacing_per_qp;
        self.crowded.next = self.crowding.product.val().get_bits::<19>(4);
        if self.crowding.product.val().get_bits::<6>(23).any() {
            self.crowded.next = 0x7_ffff.into();
        }
        self.uncrowded_by.d.next = self.reading.q.val().now - bit_cast::<21, 19>(self.crowded.val());
        self.stale_by.d.next = self.reading.q.val().now - bit_cast::<21, 19>(self.settings.val().dart_refresh);

        self.last.next = self.told.current.val();
        self.is_news.next =
            self.last.val().hosts != self.company.val().hosts || self.last.val().qps != self.company.val().qps;
        self.send.next = self.deciding.q.val().valid
            && self.deciding.q.val().is_member
            && self.room.val()
            && (!self.last.val().valid
                || (self.is_news.val()
                    && !(self.spaced_by.q.val() - self.last.val().at).get_bit(20)
                    && !(self.uncrowded_by.q.val() - self.last.val().at).get_bit(20))
                || (self.deciding.q.val().event != SendersEvent::Timer
                    && !(self.stale_by.q.val() - self.last.val().at).get_bit(20)));
        self.told.write.next = self.deciding.q.val().valid;
        self.told.updated.next = self.last.val();
        if self.send.val() {
            self.told.updated.next.valid = true;
            self.told.updated.next.hosts = self.company.val().hosts;
            self.told.updated.next.qps = self.company.val().qps;
            self.told.updated.next.at = self.deciding.q.val().now;
        } else if self.deciding.q.val().valid && !self.deciding.q.val().is_member {
            self.told.updated.next.valid = false;
        }

        self.decided.d.next.valid = self.deciding.q.val().valid;
        self.decided.d.next.qp = self.deciding.q.val().qp;
        self.decided.d.next.event = self.deciding.q.val().event;
        self.decided.d.next.is_member = self.deciding.q.val().is_member;
        self.decided.d.next.room = self.room.val();
        self.decided.d.next.sent = self.send.val();
        self.decided.d.next.hosts = self.company.val().hosts;
        self.decided.d.next.qps = self.company.val().qps;

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.deciding.d.next.valid = false;
            self.decided.d.next.valid = false;
            self.decided.d.next.sent = false;
        }
    }
}
