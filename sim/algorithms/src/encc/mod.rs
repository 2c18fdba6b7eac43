//! ENCC: switches tell senders their load, and DCQCN runs where none does. The arithmetic is the hardware's: the
//! switch's from `weir_model` and the sender's from `weir_law`.

mod switch;

use serde::{Deserialize, Deserializer};
use weir_input::Nodes;
use weir_input::text::Text;
use weir_law::laws;
use weir_model::frame::{Count, Notice, len};
use weir_model::nic::{self, AlgorithmSettings, QpSettings, Tick};
use weir_model::registers::Parameters;
use weir_model::switch::Settings;
use weir_model::switch::encc::{STEPS, Scale};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;
use weir_setup::Framing;
use weir_setup::algorithm::{
    Algorithm, Network, Path, ReceiverSite, Reported, Sent, SwitchAgent, SwitchSite, Throttle, Totals,
};

use self::switch::Notifier;
use crate::dcqcn::Dcqcn;
use crate::sender::{Sender, Shell, hooks_of_shell};

const LONGEST_ROUND_TRIP: Time = Time::us(1000);
/// The longest path of a fat tree.
const USUAL_SWITCHES: f64 = 5.0;
/// The greatest prime that the register holds.
const MOST_SPACING: u32 = 251;

/// ENCC's parameters.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Encc {
    /// The round trip of every QP, and the one that NICs and switches agree on, which is rounded up to 0.5 us. With `None`
    /// each QP has its own [turnaround](Path::turnaround), and they agree on the shortest.
    pub round_trip: Option<Time>,
    /// The register `encc_pull_shift`.
    pub pull_shift: u32,
    /// The register `encc_quiet_rounds`.
    pub quiet_rounds: u32,
    /// The register `encc_spacing`. `None` grows with the mean number of switches on the flows' paths.
    pub spacing: Option<u32>,
    /// The switches that send no notices.
    #[serde(deserialize_with = "nodes")]
    pub silent: Vec<NodeId>,
    #[serde(skip)]
    prepared: Prepared,
    #[serde(skip)]
    shell: Shell<laws::Encc>,
}

#[derive(Clone, Debug, Default)]
struct Prepared {
    /// What NICs and switches agree on.
    round_trip: Tick,
    spacing: u8,
    /// A bit for each priority that has a flow of its own.
    priorities: u8,
    /// The length of a full frame.
    frame: Bytes,
}

impl Default for Encc {
    fn default() -> Self {
        let shell = Shell::default();
        let [_, pull_shift, quiet_rounds, _] = shell.registers[..] else { unreachable!("it has four registers") };
        Self {
            round_trip: None,
            pull_shift,
            quiet_rounds,
            spacing: None,
            silent: Vec::new(),
            prepared: Prepared::default(),
            shell,
        }
    }
}

/// Each busy switch sends its own notices, so on long paths each must send fewer. It is a prime, like the usual one.
fn spacing_for(switches: f64) -> u32 {
    let least = f64::from(Notice::SPACING) * (switches / USUAL_SWITCHES).max(1.0);
    let is_prime = |number: &u32| (2..*number).all(|factor| !number.is_multiple_of(factor));
    (least.ceil() as u32..MOST_SPACING).find(is_prime).unwrap_or(MOST_SPACING)
}

fn nodes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<NodeId>, D::Error> {
    Ok(Text::<Nodes>::deserialize(deserializer)?.0.iter().collect())
}

impl Encc {
    /// The sender's registers.
    fn registers(&self, round_trip: Tick, spacing: u32) -> Vec<u32> {
        vec![round_trip.0 as u32, self.pull_shift, self.quiet_rounds, spacing]
    }

    /// A QP's round trip, in ticks.
    fn round_trip_on(&self, path: &Path) -> Tick {
        if self.round_trip.is_some() { self.prepared.round_trip } else { Tick::at_least(path.turnaround) }
    }

    /// How a switch's port of this rate measures its load.
    fn scale(&self, rate: Rate) -> Scale {
        Scale::new(rate, self.prepared.round_trip, self.prepared.frame)
    }
}

impl Algorithm for Encc {
    type Sender = Sender<laws::Encc>;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const HEARS_CNPS: bool = true;
    const FALLBACK: Option<&str> = Some(Dcqcn::NAME);
    const WINDOW_KEY: Option<&str> = Some("round_trip");
    const CORE: Option<nic::Algorithm> = Some(nic::Algorithm::Encc);

    fn check(&self) -> Result<(), String> {
        if let Some(time) = self.round_trip.filter(|time| !(Time(1)..=LONGEST_ROUND_TRIP).contains(time)) {
            return Err(format!("round_trip is {time}, but must be above 0 and at most {LONGEST_ROUND_TRIP}"));
        }
        let values = self.registers(Tick(1), self.spacing.unwrap_or(Notice::SPACING.into()));
        let mut registers = self.shell.law.registers().iter().zip(values);
        registers
            .try_for_each(|(register, value)| register.check(value, &Parameters::default()))
            .map_err(|error| error.to_string().replacen("encc_", "", 1))
    }

    fn prepare(&mut self, network: &Network) -> Result<(), String> {
        if network.framing != Framing::Roce {
            return Err("ENCC needs RoCE framing, not ns-3's".into());
        }
        let is_switch = |node: NodeId| network.topology.check(node).is_ok() && network.topology.is_switch(node);
        if let Some(node) = self.silent.iter().find(|&&node| !is_switch(node)) {
            return Err(format!("encc.silent names node {node}, which is no switch"));
        }
        let agreed = self.round_trip.unwrap_or_else(network.shortest_turnaround).clamp(Time(1), LONGEST_ROUND_TRIP);
        let round_trip = Tick(Tick::at_least(agreed).0.next_multiple_of(STEPS.into()));
        let spacing = self.spacing.unwrap_or_else(|| spacing_for((network.mean_switches)()));
        self.shell.registers = self.registers(round_trip, spacing);
        self.prepared = Prepared {
            round_trip,
            spacing: spacing as u8,
            priorities: network.own_flows().fold(0, |bits, flow| bits | 1 << flow.priority),
            frame: Bytes(u64::from(network.mtu) + len::ROCE_OVERHEAD as u64),
        };
        self.shell.prepare(network)
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        vec![
            ("round_trip", self.round_trip_on(path).time().exact()),
            ("round_trip", self.prepared.round_trip.time().exact()),
            ("pull_shift", self.pull_shift.to_string()),
            ("quiet_rounds", self.quiet_rounds.to_string()),
            ("spacing", self.prepared.spacing.to_string()),
        ]
    }

    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>> {
        let scales = site.ports.iter().map(|port| self.scale(port.link.rate));
        let notifier =
            || Notifier::new(self.prepared.priorities, self.prepared.round_trip, self.prepared.spacing, scales);
        (!self.silent.contains(&site.node)).then(|| Box::new(notifier()) as _)
    }

    fn program_nic(&self, _: &ReceiverSite, settings: &mut AlgorithmSettings) {
        settings.laws.extend(self.shell.named_registers());
    }

    fn program_qp(&self, path: &Path, settings: &mut QpSettings) {
        settings.qp_round_trip = self.round_trip_on(path).0 as u32;
    }

    fn program_switch(&self, node: NodeId, settings: &mut Settings) {
        if !self.silent.contains(&node) {
            settings.notice_priorities |= self.prepared.priorities;
            (settings.encc_round_trip, settings.encc_spacing) = (self.prepared.round_trip, self.prepared.spacing);
            settings.ports.iter_mut().for_each(|port| port.scale = self.scale(port.rate));
        }
    }

    fn report(&self, totals: &Totals) -> Vec<(&'static str, String)> {
        vec![("Notices", format!("{} from switches, telling senders their load", totals.notices))]
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Self::Sender {
        self.shell.start(path, self.round_trip_on(path), throttle)
    }

    hooks_of_shell!(shell);
}
