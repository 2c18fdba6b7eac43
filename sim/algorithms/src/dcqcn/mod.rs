//! DCQCN (Zhu et al., SIGCOMM 2015). The arithmetic is the hardware's, from `weir_model`.

mod keys;

use weir_model::nic::dcqcn::{self, ByteCounter, Event, State};
use weir_model::nic::{self, AlgorithmSettings, DcqcnSettings, NotificationSettings, PacedRate, Tick};
use weir_model::registers::Group;
use weir_model::units::{Bytes, Rate, Time};
use weir_setup::algorithm::{Algorithm, Network, Path, ReceiverSite, Sent, Throttle};

/// By default, slow restart's steps are at least as far apart as a link takes for this queue, up to that time.
const STEP_QUEUE: Bytes = Bytes(200_000);
const LONGEST_STEP: Time = Time::us(64);

/// DCQCN's parameters. The default is mlx5's variant.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dcqcn {
    /// The reaction point. Its `rpg_ai_rate`, `rpg_hai_rate` and `slow_restart_period` are taken from the next three.
    pub reaction: DcqcnSettings,
    /// The additive step, in Mb/s. `None` is the variant's, in proportion to each sender's line rate.
    pub additive_step: Option<u32>,
    /// The same for the hyper-increase step.
    pub hyper_step: Option<u32>,
    /// The time between slow restart's steps, in us. `None` is the variant's, and longer on a slow link.
    pub restart_period: Option<u32>,
    /// The notification point.
    pub notification: NotificationSettings,
    /// The law for each rate of hosts' links, in ascending order.
    laws: Vec<(Rate, dcqcn::Dcqcn)>,
}

/// One QP's state.
pub struct Sender {
    pub(crate) state: State,
    bytes: ByteCounter,
    /// Which of the laws is its link's.
    law: usize,
}

impl Sender {
    #[inline]
    pub(crate) fn timer(&self) -> Option<Time> {
        self.state.next_rate_change().map(Tick::time)
    }
}

impl Dcqcn {
    /// The name that other algorithms fall back on.
    pub const NAME: &str = "dcqcn";

    /// The paper's variant.
    pub fn paper() -> Self {
        Self { reaction: DcqcnSettings::paper(), notification: NotificationSettings::paper(), ..Self::default() }
    }

    /// The reaction point's registers for a link of this rate.
    pub fn registers(&self, line_rate: Rate) -> DcqcnSettings {
        // Each variant's steps were chosen for links of one rate.
        let (stated, chosen_for) = match self.reaction.dcqcn_paper {
            0 => (DcqcnSettings::default(), Rate::gbps(25)),
            _ => (DcqcnSettings::paper(), Rate::gbps(40)),
        };
        let scaled = |step: u32| u64::from(step).saturating_mul(line_rate.0).div_ceil(chosen_for.0).min(100_000) as u32;
        let mut settings = self.reaction;
        settings.rpg_ai_rate = self.additive_step.unwrap_or(scaled(stated.rpg_ai_rate));
        settings.rpg_hai_rate = self.hyper_step.unwrap_or(scaled(stated.rpg_hai_rate));
        // A step must show in CNPs before the next, and a queue drains more slowly on a slower link.
        let drain = line_rate.time_for(STEP_QUEUE).min(LONGEST_STEP).0 / Time::us(1).0;
        settings.slow_restart_period = self.restart_period.unwrap_or(stated.slow_restart_period.max(drain as u32));
        settings
    }

    /// The fallback of the algorithm that is being prepared.
    pub(crate) fn beside(network: &Network) -> Result<Self, String> {
        let mut dcqcn: Self = network.fallback();
        dcqcn.prepare(network).map(|()| dcqcn)
    }

    #[inline(never)]
    fn react(&self, sender: &mut Sender, now: Time, event: Event, throttle: &mut Throttle) {
        let Sender { state, bytes, law } = sender;
        let (now, (_, law)) = (Tick::at(now), &self.laws[*law]);
        if law.advance(state, now) | law.apply(state, now, event) {
            *bytes = ByteCounter::default();
        }
        (throttle.rate, throttle.timer) = (state.rate.rate(), sender.timer());
    }
}

impl Algorithm for Dcqcn {
    type Sender = Sender;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;
    const READS_PATH: bool = false;
    const RECOVERY_HINT: Option<&str> =
        Some("A shorter dcqcn.rpg_time_reset, or a greater dcqcn.rpg_hai_rate, makes that quicker");
    const CORE: Option<nic::Algorithm> = Some(nic::Algorithm::Dcqcn);

    fn check(&self) -> Result<(), String> {
        // The default steps fit their registers at any rate.
        let writes = self.registers(Rate::gbps(100)).writes().and_then(|_| self.notification.writes());
        writes.map(drop).map_err(|error| error.to_string())
    }

    fn prepare(&mut self, network: &Network) -> Result<(), String> {
        self.laws = network.line_rates.iter().map(|&rate| (rate, dcqcn::Dcqcn::new(self.registers(rate)))).collect();
        Ok(())
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        self.keys(path.line_rate)
    }

    fn notification(&self) -> Option<NotificationSettings> {
        Some(self.notification)
    }

    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings) {
        settings.dcqcn = self.registers(site.line_rate);
    }

    fn start(&self, path: &Path, _: &mut Throttle) -> Self::Sender {
        let law = self.laws.partition_point(|(rate, _)| *rate < path.line_rate);
        Sender { state: State::new(PacedRate::of(path.line_rate)), bytes: ByteCounter::default(), law }
    }

    fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, _: &mut (), throttle: &mut Throttle) {
        if sender.bytes.count(self.laws[sender.law].1.settings(), sent.payload.0 as u32) {
            self.react(sender, sent.now, Event::Bytes, throttle);
        }
    }

    fn on_cnp(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Cnp, throttle);
    }

    fn on_loss(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Loss, throttle);
    }

    fn on_timeout(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Timeout, throttle);
    }

    fn on_timer(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.react(sender, now, Event::Timer, throttle);
    }
}
