//! The bytes of one input and data class.

use super::registers::PortRegisters;
use crate::common::prelude::*;
use crate::common::{new_block, record};
use weir_model::switch::{Capacity, WINDOW_WORDS, WORD};

/// A power of two above what an account can hold with one more frame: its class's storage, and a window at each output.
pub(super) fn account_limit(capacity: &Capacity) -> usize {
    ((capacity.class_words(1) + (capacity.ports() + 1) * WINDOW_WORDS) * WORD + 1).next_power_of_two()
}

record! {
    /// One cycle's arrival and release, with all that can be worked out before the balance is known. A difference has
    /// its sign at twice the [`account_limit`].
    struct Charge {
        arrives: bool,
        /// It is admitted whatever the threshold.
        spared: bool,
        bytes: Bytes,
        /// The balance's change without the frame, and with it.
        refund: Bytes,
        net: Bytes,
        /// The most that `held` may be for the frame to fit under the threshold.
        held_limit: Bytes,
        /// The most that `headroom` may be for it to fit there.
        headroom_limit: Bytes,
    }

    /// `total` is the sum of the other two; keeping it saves an adder in the loop.
    struct Balance {
        held: Bytes,
        headroom: Bytes,
        total: Bytes,
        admitted: bool,
        released: bool,
    }

    /// What the pause decisions need of a balance.
    struct Standing {
        shared: Bytes,
        in_headroom: bool,
        admitted: bool,
        released: bool,
    }
}

new_block! {
    /// Counts the bytes of one input and class, as `weir_model::switch::Account`. In each cycle it admits a frame and then
    /// releases bytes; it never stalls.
    ///
    /// `fits` answers an arrival in the next cycle, in which the frame is charged if it is `storable`. `shared` follows
    /// that cycle by two and `paused` by three.
    pub(super) struct Account(limit: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This port's registers.
        pub settings: Signal<In, PortRegisters>,
        /// PFC protects the class.
        pub lossless: Signal<In, bool>,
        /// The most that it may hold of the pool, which must be below `limit`.
        pub threshold: Signal<In, Bytes>,
        /// The most with which it is resumed. Bit 31 is a sign.
        pub resume_threshold: Signal<In, Bytes>,
        /// A frame asks to be admitted.
        pub arrives: Signal<In, bool>,
        /// Its queue is short, and the pool has room.
        pub harmless: Signal<In, bool>,
        /// Its length.
        pub bytes: Signal<In, Bytes>,
        /// The bytes that have left.
        pub released: Signal<In, Bytes>,
        /// There is room for the frame.
        pub fits: Signal<Out, bool>,
        /// There is storage for it too.
        pub storable: Signal<In, bool>,
        /// What it holds of the pool.
        pub shared: Signal<Out, Bytes>,
        /// Its neighbour should pause.
        pub paused: Signal<Out, bool>,
        charge: DFF<Charge>,
        balance: DFF<Balance>,
        standing: DFF<Standing>,
        pausing: DFF<bool>,
        under_threshold: Signal<Local, bool>,
        admitted: Signal<Local, bool>,
        total: Signal<Local, Bytes>,
        headroom: Signal<Local, Bytes>,
        beyond_reserve: Signal<Local, Bytes>,
        reserve: Signal<Local, Bytes>,
        used_bits: Constant<Bytes> = Constant::new((limit - 1).to_bits()),
        sign: Constant<Bytes> = Constant::new((2 * limit).to_bits()),
    }
}

#[kernel]
impl Logic for Account {
    fn update(&mut self) {
        dff_setup!(self, clock, charge, balance, standing, pausing);
        let standing = self.standing.q.val();
        let bytes = self.bytes.val();
        let settings = self.settings.val();
        let charge = self.charge.q.val();
        let used_bits = self.used_bits.val();
        let sign = self.sign.val();
        let balance = self.balance.q.val();

        self.shared.next = standing.shared;
        self.paused.next = self.pausing.q.val();

        self.charge.d.next.arrives = self.arrives.val();
        self.charge.d.next.spared = self.harmless.val() && !self.lossless.val();
        self.charge.d.next.bytes = bytes;
        self.charge.d.next.refund = bits::<BYTES_BITS>(0) - self.released.val();
        self.charge.d.next.net = bytes - self.released.val();
        self.reserve.next = bit_cast::<BYTES_BITS, _>(settings.reserve) & used_bits;
        self.charge.d.next.held_limit = self.reserve.val() + self.threshold.val() - bytes;
        self.charge.d.next.headroom_limit = (bit_cast::<BYTES_BITS, _>(settings.headroom) & used_bits) - bytes;

        self.under_threshold.next = charge.spared || !((charge.held_limit - balance.held) & sign).any();
        self.fits.next = self.under_threshold.val()
            || (self.lossless.val() && !((charge.headroom_limit - balance.headroom) & sign).any());
        self.admitted.next = charge.arrives && self.storable.val() && self.fits.val();
        self.total.next = balance.total + charge.refund;
        self.headroom.next = balance.headroom + charge.refund;
        if self.admitted.val() {
            self.total.next = balance.total + charge.net;
            if self.under_threshold.val() {
                self.balance.d.next.held = (balance.held + charge.bytes) & used_bits;
            } else {
                self.headroom.next = balance.headroom + charge.net;
            }
        }
        self.balance.d.next.total = self.total.val() & used_bits;
        self.balance.d.next.headroom = self.headroom.val() & used_bits;
        if (self.headroom.val() & sign).any() {
            self.balance.d.next.headroom = 0.into();
            self.balance.d.next.held = self.total.val() & used_bits;
        }
        self.balance.d.next.admitted = self.admitted.val();
        self.balance.d.next.released = (charge.refund & sign).any();

        self.beyond_reserve.next = balance.held - self.reserve.val();
        self.standing.d.next.shared = self.beyond_reserve.val() & used_bits;
        if (self.beyond_reserve.val() & sign).any() {
            self.standing.d.next.shared = 0.into();
        }
        self.standing.d.next.in_headroom = balance.headroom.any();
        self.standing.d.next.admitted = balance.admitted;
        self.standing.d.next.released = balance.released;

        if standing.admitted
            && self.lossless.val()
            && (standing.in_headroom || !((self.shared.val() - self.threshold.val()) & sign).any())
        {
            self.pausing.d.next = true;
        }
        if standing.released
            && !standing.in_headroom
            && (!self.shared.val().any() || !(self.resume_threshold.val() - self.shared.val()).get_bit(BYTES_BITS - 1))
        {
            self.pausing.d.next = false;
        }

        if self.reset.val() {
            self.charge.d.next.arrives = false;
            self.charge.d.next.refund = 0.into();
            self.balance.d.next.held = 0.into();
            self.balance.d.next.headroom = 0.into();
            self.balance.d.next.total = 0.into();
            self.balance.d.next.admitted = false;
            self.standing.d.next.admitted = false;
            self.pausing.d.next = false;
        }
    }
}
