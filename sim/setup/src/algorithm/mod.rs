//! The trait that a congestion control algorithm implements.

mod agents;
mod any;
mod events;
mod law;
mod network;

use std::fmt::Debug;

use weir_law::{AnyLaw, Kind};
use weir_model::frame::{Count, Notice};
use weir_model::nic::{self, AlgorithmSettings, NotificationSettings, QpSettings};
use weir_model::switch;
use weir_model::units::Time;
use weir_routing::NodeId;

pub use self::agents::{
    Counters, Data, Enqueued, NicPort, Peer, Received, ReceiverAgent, ReceiverSite, SwitchAgent, SwitchSite, Totals,
};
pub use self::any::{AnyAlgorithm, DynAlgorithm};
pub use self::events::{Ack, Delivery, Hop, Path, Reported, Sent, Throttle};
pub use self::law::{FeedbackHandle, HopRecord, Law, MAX_LAWS, SenderHandle};
pub use self::network::Network;
use crate::Framing;

/// The most bytes that an algorithm may add to a packet.
pub const MAX_HEADER: u16 = 1024;

/// The constants of an [`Algorithm`], and what follows from its parameters.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the trait describes them")]
pub struct Traits {
    pub hears_acks: bool,
    pub hears_switches: bool,
    pub hears_cnps: bool,
    pub hears_announcements: bool,
    pub reads_path: bool,
    pub deflects: bool,
    pub fallback: Option<&'static str>,
    pub counters: &'static [&'static str],
    pub window_key: Option<&'static str>,
    pub recovery_hint: Option<&'static str>,
    pub core: Option<nic::Algorithm>,
    /// It replaces a flow's window.
    pub sets_window: bool,
    /// The law that it is, where `core` is [`nic::Algorithm::Law`].
    pub law: Option<AnyLaw>,
}

impl Traits {
    /// Those that the constants give.
    pub fn of<A: Algorithm>() -> Self {
        Self {
            hears_acks: A::HEARS_ACKS,
            hears_switches: A::HEARS_ACKS && A::HEARS_SWITCHES,
            hears_cnps: A::HEARS_CNPS,
            hears_announcements: A::HEARS_ANNOUNCEMENTS,
            reads_path: A::READS_PATH,
            deflects: A::DEFLECTS,
            fallback: A::FALLBACK,
            counters: A::COUNTERS,
            window_key: A::WINDOW_KEY,
            recovery_hint: A::RECOVERY_HINT,
            core: A::CORE,
            sets_window: A::WINDOW_KEY.is_some(),
            law: None,
        }
    }

    /// Whether it is a law that hears events of this kind.
    pub fn law_hears(&self, kind: Kind) -> bool {
        self.law.is_some_and(|law| law.hears(kind))
    }
}

/// An algorithm. The implementing type holds its parameters; its state is in the associated types.
///
/// Each data packet carries a [`Self::Feedback`] from [`Self::on_send`] through [`Self::on_forward`] at every switch to
/// [`Self::on_receive`], and its ACK brings it back to [`Self::on_ack`]. Of packets that are acknowledged together, the
/// last one's comes back. The sender's hooks act by changing a [`Throttle`].
///
/// A switch or a receiver that is to send control packets has an agent: see [`Self::switch_agent`] and
/// [`Self::receiver_agent`].
///
/// The hooks of one sender, receiver or port are called in order of time. Those of different nodes are not, so they
/// must share no state.
#[allow(unused_variables, reason = "the names document the hooks")]
pub trait Algorithm: Clone + Debug + Send + Sync + 'static {
    /// What a sending QP keeps.
    type Sender: Send;
    /// What a receiving QP keeps.
    type Receiver: Default + Send;
    /// What a switch keeps for each output port.
    type Port: Default + Send;
    /// What travels with a packet and its ACK.
    type Feedback: Default + Send;

    /// Whether packets carry feedback. If not, `on_forward`, `on_receive` and `on_ack` are never called. If so, the
    /// algorithm cannot control a READ, whose data is not acknowledged.
    const HEARS_ACKS: bool = true;
    /// Whether it has an [`Self::on_forward`]. A run is faster without.
    const HEARS_SWITCHES: bool = true;
    /// Whether the receiver's NIC answers marks with CNPs, for [`Self::on_cnp`].
    const HEARS_CNPS: bool = false;
    /// Whether its receivers are told of announced incasts and long READs, by [`ReceiverAgent::on_announcement`].
    const HEARS_ANNOUNCEMENTS: bool = false;
    /// Whether it reads more of a [`Path`] than the line rate. A large run starts sooner without.
    const READS_PATH: bool = true;
    /// Whether switches [deflect](crate::Deflection) its short messages by default.
    const DEFLECTS: bool = false;
    /// The name of an algorithm that it runs beside itself, whose parameters [`Network::fallback`] gives.
    const FALLBACK: Option<&'static str> = None;
    /// The [`Counters`] that its agents keep, which results list even when they are 0.
    const COUNTERS: &'static [&'static str] = &[];
    /// If it replaces a flow's window, the parameter that makes its own larger.
    const WINDOW_KEY: Option<&'static str> = None;
    /// For the report: a sentence, with no full stop, on which parameters make a cut rate recover sooner.
    const RECOVERY_HINT: Option<&'static str> = None;
    /// What a NIC core runs in its place. Without one, no node of its fabric can be hardware.
    const CORE: Option<nic::Algorithm> = None;

    /// What those constants come to.
    #[doc(hidden)]
    fn traits(&self) -> Traits {
        Traits::of::<Self>()
    }

    /// Says what is wrong with the parameters, before any run.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Works out what follows from the fabric, or says why it cannot run there. Only an algorithm that has flows, or is
    /// the fallback of one that has, is prepared, and the hooks below are called on the result.
    fn prepare(&mut self, network: &Network) -> Result<(), String> {
        Ok(())
    }

    /// Warnings of what can run, but works against it.
    fn advice(&self, network: &Network) -> Vec<String> {
        Vec::new()
    }

    /// Each parameter's key, and its value for a sender on `path` as a scenario would give it, defaults included. The
    /// resolved scenario shows them. A key may be listed with several values.
    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The bytes that its feedback adds to each data packet and ACK, up to [`MAX_HEADER`].
    fn header(&self, framing: Framing) -> u16 {
        0
    }

    /// How every NIC is to answer marks with CNPs, if its parameters say that.
    fn notification(&self) -> Option<NotificationSettings> {
        None
    }

    /// Its part in one switch. A switch that has an agent is simulated more slowly.
    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>> {
        None
    }

    /// Its part in one port of a host.
    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>> {
        None
    }

    /// Sets its registers in a NIC core.
    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings) {}

    /// Sets its registers for one QP of a NIC core.
    fn program_qp(&self, path: &Path, settings: &mut QpSettings) {}

    /// Sets its registers in a switch core.
    fn program_switch(&self, node: NodeId, settings: &mut switch::Settings) {}

    /// Its lines in a run's report, each with a heading of up to eleven letters.
    fn report(&self, totals: &Totals) -> Vec<(&'static str, String)> {
        Self::COUNTERS.iter().map(|name| ("", format!("{name}: {}", totals.counters.get(name)))).collect()
    }

    /// A QP is about to send for the first time, at the line rate and with its flow's window.
    fn start(&self, path: &Path, throttle: &mut Throttle) -> Self::Sender;

    /// It sends a data packet.
    fn on_send(&self, sender: &mut Self::Sender, sent: &Sent, feedback: &mut Self::Feedback, throttle: &mut Throttle) {}

    /// The packet starts to leave a switch.
    fn on_forward(&self, port: &mut Self::Port, hop: &Hop, feedback: &mut Self::Feedback) {}

    /// The packet reaches its receiver.
    fn on_receive(&self, receiver: &mut Self::Receiver, delivery: &Delivery, feedback: &mut Self::Feedback) {}

    /// Its ACK, or a NAK, reaches the sender.
    fn on_ack(&self, sender: &mut Self::Sender, ack: &Ack, feedback: &Self::Feedback, throttle: &mut Throttle) {}

    /// The NIC takes a report of acknowledged or lost bytes, for a law that hears those.
    #[doc(hidden)]
    fn on_report(&self, sender: &mut Self::Sender, report: &Reported, throttle: &mut Throttle) {}

    /// A CNP reaches the sender.
    fn on_cnp(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}

    /// A switch's notice reaches the sender. It may be from the [`SwitchAgent`] of another algorithm on its priority.
    fn on_notice(&self, sender: &mut Self::Sender, notice: Notice, throttle: &mut Throttle) {}

    /// A receiver's count reaches the sender. Of those that came before the QP's start, it gets the last.
    fn on_count(&self, sender: &mut Self::Sender, count: Count, throttle: &mut Throttle) {}

    /// The sender has found a packet lost, by a NAK or a timeout, and its NIC has slow restart on.
    fn on_loss(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}

    /// That loss was found by a fixed timer, and not an adaptive one, so the sender has long been silent.
    fn on_timeout(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {
        self.on_loss(sender, now, throttle);
    }

    /// The time in [`Throttle::timer`] has come, and has been cleared.
    fn on_timer(&self, sender: &mut Self::Sender, now: Time, throttle: &mut Throttle) {}

    /// What has gone wrong in a sender, which is asked as it stops or the run ends. That makes the run fail.
    fn fault(&self, sender: &Self::Sender) -> Option<String> {
        None
    }
}
