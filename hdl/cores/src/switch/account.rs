//! The bytes of one input and data class.

use super::registers::PortRegisters;
use crate::common::record;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// One cycle's arrival and release, with all that can be worked out before the balance is known. Here and below,
    /// bit 31 is a sign.
    struct Charge {
        arrives: bool,
        /// It is admitted whatever the threshold.
        spared: bool,
        bytes: Bits<32>,
        /// The balance's change without the frame, and with it.
        refund: Bits<32>,
        net: Bits<32>,
        /// The most that `held` may be for the frame to fit under the threshold.
        held_limit: Bits<32>,
        /// The most that `headroom` may be for it to fit there.
        headroom_limit: Bits<32>,
    }

    /// `total` is the sum of the other two; keeping it saves an adder in the loop.
    struct Balance {
        held: Bits<32>,
        headroom: Bits<32>,
        total: Bits<32>,
        admitted: bool,
        released: bool,
    }

    /// What the pause decisions need of a balance.
    struct Standing {
        shared: Bits<32>,
        in_headroom: bool,
        admitted: bool,
        released: bool,
    }
}

/// `weir_model::switch::Account`. In each cycle it admits a frame and then releases bytes; it never stalls.
///
/// `fits` answers an arrival in the next cycle, in which the frame is charged if it is `storable`. `shared` follows
/// that cycle by two and `paused` by three.
#[derive(Module, Default)]
pub(super) struct Account {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub settings: Signal<In, PortRegisters>,
    pub lossless: Signal<In, bool>,
    pub threshold: Signal<In, Bits<32>>,
    pub arrives: Signal<In, bool>,
    /// Its queue is short, and the pool has room.
    pub harmless: Signal<In, bool>,
    pub bytes: Signal<In, Bits<32>>,
    pub released: Signal<In, Bits<32>>,
    pub fits: Signal<Out, bool>,
    pub storable: Signal<In, bool>,
    pub shared: Signal<Out, Bits<32>>,
    pub paused: Signal<Out, bool>,
    charge: DFF<Charge>,
    balance: DFF<Balance>,
    standing: DFF<Standing>,
    pausing: DFF<bool>,
    under_threshold: Signal<Local, bool>,
    admitted: Signal<Local, bool>,
    total: Signal<Local, Bits<32>>,
    headroom: Signal<Local, Bits<32>>,
    beyond_reserve: Signal<Local, Bits<32>>,
}

impl Logic for Account {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, charge, balance, standing, pausing);
        self.shared.next = self.standing.q.val().shared;
        self.paused.next = self.pausing.q.val();

        self.charge.d.next.arrives = self.arrives.val();
        self.charge.d.next.spared = self.harmless.val() && !self.lossless.val();
        self.charge.d.next.bytes = self.bytes.val();
        self.charge.d.next.refund = bits::<32>(0) - self.released.val();
        self.charge.d.next.net = self.bytes.val() - self.released.val();
        self.charge.d.next.held_limit =
            bit_cast::<32, 24>(self.settings.val().reserve) + self.threshold.val() - self.bytes.val();
        self.charge.d.next.headroom_limit = bit_cast::<32, 24>(self.settings.val().headroom) - self.bytes.val();

        self.under_threshold.next =
            self.charge.q.val().spared || !(self.charge.q.val().held_limit - self.balance.q.val().held).get_bit(31);
        self.fits.next = self.under_threshold.val()
            || (self.lossless.val()
                && !(self.charge.q.val().headroom_limit - self.balance.q.val().headroom).get_bit(31));
        self.admitted.next = self.charge.q.val().arrives && self.storable.val() && self.fits.val();
        self.total.next = self.balance.q.val().total + self.charge.q.val().refund;
        self.headroom.next = self.balance.q.val().headroom + self.charge.q.val().refund;
        if self.admitted.val() {
            self.total.next = self.balance.q.val().total + self.charge.q.val().net;
            if self.under_threshold.val() {
                self.balance.d.next.held = self.balance.q.val().held + self.charge.q.val().bytes;
            } else {
                self.headroom.next = self.balance.q.val().headroom + self.charge.q.val().net;
            }
        }
        self.balance.d.next.total = self.total.val();
        self.balance.d.next.headroom = self.headroom.val();
        if self.headroom.val().get_bit(31) {
            self.balance.d.next.headroom = 0.into();
            self.balance.d.next.held = self.total.val();
        }
        self.balance.d.next.admitted = self.admitted.val();
        self.balance.d.next.released = self.charge.q.val().refund.get_bit(31);

        self.beyond_reserve.next = self.balance.q.val().held - bit_cast::<32, 24>(self.settings.val().reserve);
        self.standing.d.next.shared = self.beyond_reserve.val();
        if self.beyond_reserve.val().get_bit(31) {
            self.standing.d.next.shared = 0.into();
        }
        self.standing.d.next.in_headroom = self.balance.q.val().headroom.any();
        self.standing.d.next.admitted = self.balance.q.val().admitted;
        self.standing.d.next.released = self.balance.q.val().released;

        if self.standing.q.val().admitted
            && self.lossless.val()
            && (self.standing.q.val().in_headroom || !(self.shared.val() - self.threshold.val()).get_bit(31))
        {
            self.pausing.d.next = true;
        }
        if self.standing.q.val().released
            && !self.standing.q.val().in_headroom
            && (!self.shared.val().any()
                || !(self.threshold.val() - self.shared.val() - bit_cast::<32, 24>(self.settings.val().resume_offset))
                    .get_bit(31))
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
