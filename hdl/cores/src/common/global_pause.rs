//! The response to PAUSE frames (IEEE 802.3, annex 31B). Its twin is `weir_model::classify::global_pause`.

use super::layout::{ethernet, mac_control, wire};
use super::prelude::*;
use super::{Beat, Integrity, Summary, new_block, record};

record! {
    /// What a frame's first beat says.
    struct PauseFrame {
        is_pause: bool,
        quanta: Quanta,
    }
}

new_block! {
    /// Finds PAUSE frames, to the reserved address or to the port's own, and counts their time down.
    ///
    /// `is_pause` comes with the frame's `summary`, and `paused` two cycles later. As under PFC, a pause may be up to
    /// one `quantum` short. It never stalls.
    pub(crate) struct GlobalPause() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The port obeys.
        pub enabled: Signal<In, bool>,
        /// The first two bytes of its address.
        pub mac_high: Signal<In, Bits<16>>,
        /// The last four.
        pub mac_low: Signal<In, Bits<32>>,
        /// High for one cycle in each pause quantum.
        pub quantum: Signal<In, bool>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first.
        pub at_first: Signal<In, bool>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// The summary's frame is a PAUSE frame for this port.
        pub is_pause: Signal<Out, bool>,
        /// The whole link is paused.
        pub paused: Signal<Out, bool>,
        found: DFF<PauseFrame>,
        delayed: DFF<PauseFrame>,
        checked: DFF<PauseFrame>,
        left: DFF<Quanta>,
        running: DFF<bool>,
        /// In the wire's byte order.
        destination: Signal<Local, Mac>,
        own_address: Signal<Local, Mac>,
        mac_control_address: Constant<Mac> = Constant::new(bits(wire::MAC_CONTROL_ADDRESS)),
    }
}

#[kernel]
impl Logic for GlobalPause {
    fn update(&mut self) {
        dff_setup!(self, clock, found, delayed, checked, left, running);
        let checked = self.checked.q.val();
        let beat = self.beat.val();

        self.is_pause.next = checked.is_pause;
        self.paused.next = self.running.q.val();

        self.destination.next = beat.data.get_bits::<MAC_BITS>(ethernet::DESTINATION);
        self.own_address.next =
            placed_at::<MAC_BITS>(self.mac_high.val(), 32) | bit_cast::<MAC_BITS, _>(self.mac_low.val());
        if beat.valid && self.at_first.val() {
            self.found.d.next.is_pause = beat.data.get_bits::<32>(ethernet::TYPE) == wire::PAUSE
                && (self.destination.val() == self.mac_control_address.val()
                    || self.destination.val() == swap_bytes::<48>(self.own_address.val()));
            self.found.d.next.quanta = swap_bytes::<16>(beat.data.get_bits::<QUANTA_BITS>(mac_control::PAUSE_TIME));
        }
        self.delayed.d.next = self.found.q.val();
        self.checked.d.next = self.delayed.q.val();

        if self.summary.val().valid && self.summary.val().integrity == Integrity::Good && checked.is_pause {
            self.left.d.next = checked.quanta;
        } else if self.quantum.val() && self.left.q.val().any() {
            self.left.d.next = self.left.q.val() - 1;
        }
        self.running.d.next = self.left.q.val().any() && self.enabled.val();
        if self.reset.val() {
            self.left.d.next = 0.into();
            self.running.d.next = false;
        }
    }
}
