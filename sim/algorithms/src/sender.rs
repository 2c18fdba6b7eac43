//! A law of `weir-law` in the model's NIC, which does for it what the hardware's shell does.

use std::marker::PhantomData;

use weir_law::{AnyLaw, Event, Kind, Law, Paced, Timer};
use weir_model::nic::rounds::RoundCounter;
use weir_model::nic::{PacedRate, ReportKind, Tick};
use weir_model::units::{Bytes, Time};
use weir_setup::algorithm::{Algorithm, Network, Path, Reported, Sent, Throttle};

use crate::dcqcn::{self, Dcqcn};

/// The law `L` with its registers, and DCQCN if that runs beside it.
#[derive(Clone, Debug)]
pub(crate) struct Shell<L> {
    pub law: AnyLaw,
    pub registers: Vec<u32>,
    hears_rounds: bool,
    dcqcn: Dcqcn,
    kind: PhantomData<L>,
}

/// One QP's state.
pub struct Sender<L: Law> {
    pub(crate) law: weir_law::Sender<L>,
    paced: Paced,
    timer: Option<Time>,
    rounds: RoundCounter,
    /// Its flow's window, and whether that follows the rate.
    flow_window: (Bytes, bool),
    dcqcn: Option<dcqcn::Sender>,
}

/// Implements the sender's hooks of [`Algorithm`] by the [`Shell`] in this field.
macro_rules! hooks_of_shell {
    ($shell:ident) => {
        fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, _: &mut (), throttle: &mut Throttle) {
            self.$shell.on_send(sender, sent, throttle);
        }

        fn on_report(&self, sender: &mut Self::Sender, report: &Reported, throttle: &mut Throttle) {
            self.$shell.on_report(sender, report, throttle);
        }

        fn on_cnp(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
            self.$shell.tell_dcqcn(sender, now, Dcqcn::on_cnp, throttle);
            sender.take(now, weir_law::Event::cnps(1), throttle);
        }

        fn on_notice(&self, sender: &mut Self::Sender, notice: Notice, throttle: &mut Throttle) {
            sender.take(throttle.now, notice.into(), throttle);
        }

        fn on_count(&self, sender: &mut Self::Sender, count: Count, throttle: &mut Throttle) {
            sender.take(throttle.now, count.into(), throttle);
        }

        fn on_loss(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
            self.$shell.tell_dcqcn(sender, now, Dcqcn::on_loss, throttle);
        }

        fn on_timeout(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
            self.$shell.tell_dcqcn(sender, now, Dcqcn::on_timeout, throttle);
        }

        fn on_timer(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
            self.$shell.on_timer(sender, now, throttle);
        }

        fn fault(&self, sender: &Self::Sender) -> Option<String> {
            sender.law.overflow().map(|overflow| format!("in the law `{}`, {overflow}", self.$shell.law.name()))
        }
    };
}
pub(crate) use hooks_of_shell;

/// That of one of Weir's own laws.
impl<L: Law> Default for Shell<L> {
    fn default() -> Self {
        Self::new(*weir_law::laws::built_in().iter().find(|law| law.number() == L::NUMBER).expect("it is built in"))
    }
}

impl<L: Law> Shell<L> {
    /// With the registers as they are reset.
    pub(crate) fn new(law: AnyLaw) -> Self {
        let registers = law.registers().iter().map(|register| register.reset).collect();
        Self { law, registers, hears_rounds: law.hears(Kind::Round), dcqcn: Dcqcn::default(), kind: PhantomData }
    }

    pub(crate) fn prepare(&mut self, network: &Network) -> Result<(), String> {
        Dcqcn::beside(network).map(|dcqcn| self.dcqcn = dcqcn)
    }

    /// The registers by name, for a core.
    pub(crate) fn named_registers(&self) -> impl Iterator<Item = (&'static str, u32)> {
        self.law.registers().iter().map(|register| register.name).zip(self.registers.iter().copied())
    }

    /// The law on a path whose `qp_round_trip` is `round_trip`.
    pub(crate) fn on(&self, path: &Path, round_trip: Tick) -> weir_law::Sender<L> {
        let path = weir_law::Path::new(PacedRate::of(path.line_rate), round_trip, path.mtu.0 as u32);
        weir_law::Sender::new(&self.registers, path)
    }

    pub(crate) fn start(&self, path: &Path, round_trip: Tick, throttle: &mut Throttle) -> Sender<L> {
        let mut sender = Sender {
            law: self.on(path, round_trip),
            paced: Paced::default(),
            timer: None,
            rounds: RoundCounter::default(),
            flow_window: (throttle.window, throttle.window_follows_rate),
            dcqcn: L::BESIDE_DCQCN.then(|| self.dcqcn.start(path, throttle)),
        };
        sender.take(throttle.now, Event::Start, throttle);
        sender
    }

    #[inline]
    pub(crate) fn on_send(&self, sender: &mut Sender<L>, sent: &Sent, throttle: &mut Throttle) {
        if let Some(dcqcn) = sender.dcqcn.as_mut().filter(|_| L::BESIDE_DCQCN) {
            self.dcqcn.on_send(dcqcn, sent, &mut (), throttle);
            sender.settle(throttle);
        }
        if self.hears_rounds
            && let Some(round) = sender.rounds.count(throttle.window.0 as u32, sent.payload.0 as u32)
        {
            sender.take(sent.now, round.into(), throttle);
        }
    }

    #[inline]
    pub(crate) fn on_report(&self, sender: &mut Sender<L>, report: &Reported, throttle: &mut Throttle) {
        let Reported { now, kind, bytes, in_flight, round_trip } = *report;
        match kind {
            ReportKind::Acked => sender.take(now, Event::ack(bytes, in_flight, round_trip), throttle),
            _ => sender.take(now, Event::Loss { is_timeout: (kind == ReportKind::Timeout).into() }, throttle),
        }
    }

    /// Calls one of DCQCN's hooks, unless the law excuses the QP.
    pub(crate) fn tell_dcqcn(
        &self,
        sender: &mut Sender<L>,
        now: Time,
        hook: fn(&Dcqcn, &mut dcqcn::Sender, Time, &mut Throttle),
        throttle: &mut Throttle,
    ) {
        if let Some(dcqcn) = sender.dcqcn.as_mut().filter(|_| !sender.paced.is_excused) {
            hook(&self.dcqcn, dcqcn, now, throttle);
            sender.settle(throttle);
        }
    }

    pub(crate) fn on_timer(&self, sender: &mut Sender<L>, now: Time, throttle: &mut Throttle) {
        if let Some(dcqcn) = &mut sender.dcqcn {
            self.dcqcn.on_timer(dcqcn, now, throttle);
        }
        if sender.timer.is_some_and(|due| due <= now) {
            sender.take(now, Event::Timer, throttle);
        }
        sender.settle(throttle);
    }
}

impl<L: Law> Sender<L> {
    /// Gives the law an event. It is inlined, so that only the code for that kind is left.
    #[inline(always)]
    pub(crate) fn take(&mut self, now: Time, event: Event, throttle: &mut Throttle) {
        let effects = self.law.on(event);
        match effects.timer {
            Timer::Left => {}
            Timer::Stopped => self.timer = None,
            Timer::Set(delay) => self.timer = Some(Tick(Tick::at(now).0 + delay.0.max(1)).time()),
        }
        if let Some(dcqcn) = self.dcqcn.as_mut().filter(|_| effects.restarts_dcqcn) {
            dcqcn.state = dcqcn.state.restarted();
        }
        self.paced = self.law.pace();
        self.settle(throttle);
    }

    /// Must follow each change, and overrides what DCQCN has made of the throttle.
    #[inline(always)]
    fn settle(&self, throttle: &mut Throttle) {
        let Paced { mut rate, window, .. } = self.paced;
        throttle.timer = self.timer;
        if let Some(dcqcn) = self.dcqcn.as_ref().filter(|_| L::BESIDE_DCQCN) {
            rate = rate.min(dcqcn.state.rate);
            throttle.timer = self.timer.into_iter().chain(dcqcn.timer()).min();
        }
        throttle.rate = rate.rate();
        (throttle.window, throttle.window_follows_rate) =
            if window == 0 { self.flow_window } else { (Bytes(window.into()), false) };
    }
}
