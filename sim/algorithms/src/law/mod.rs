//! An algorithm that is a law of `weir-law` and no more: DCTCP, Swift, TIMELY, and users' own.

mod keys;

use toml::Table;
use weir_input::Mistake;
use weir_law::{AnyLaw, Event, Kind, Law};
use weir_model::frame::{Count, Notice};
use weir_model::nic::{self, AlgorithmSettings, QpSettings, Tick};
use weir_model::switch;
use weir_model::units::{Rate, Time};
use weir_routing::NodeId;
use weir_setup::algorithm::{
    Algorithm, Network, Path, ReceiverAgent, ReceiverSite, Reported, Sent, SwitchAgent, SwitchSite, Throttle, Totals,
    Traits,
};

use crate::dart::Dart;
use crate::dcqcn::Dcqcn;
use crate::encc::Encc;
use crate::sender::{Sender, Shell, hooks_of_shell};

/// The law `L`. If it hears notices or counts, ENCC's switches or Dart's receivers send them.
#[derive(Clone, Debug)]
pub(crate) struct OfLaw<L> {
    shell: Shell<L>,
    switches: Option<Encc>,
    receivers: Option<Dart>,
}

impl<L: Law> OfLaw<L> {
    /// With the parameters of a scenario's table.
    pub(crate) fn read(law: AnyLaw, table: &Table) -> Result<Self, Mistake> {
        let mut shell = Shell::new(law);
        shell.registers = keys::read(law, table)?;
        let (switches, receivers) =
            (law.hears(Kind::Notice).then(Encc::default), law.hears(Kind::Count).then(Dart::default));
        Ok(Self { shell, switches, receivers })
    }

    fn round_trip_on(&self, path: &Path) -> Tick {
        self.receivers.as_ref().map_or(Tick::at_least(path.turnaround), |dart| dart.round_trip_on(path.turnaround))
    }
}

impl<L: Law> Algorithm for OfLaw<L> {
    type Sender = Sender<L>;
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    const HEARS_ACKS: bool = false;
    const FALLBACK: Option<&str> = if L::BESIDE_DCQCN { Some(Dcqcn::NAME) } else { None };
    const CORE: Option<nic::Algorithm> = Some(nic::Algorithm::Law);

    fn traits(&self) -> Traits {
        let (mut traits, law) = (Traits::of::<Self>(), self.shell.law);
        traits.law = Some(law);
        traits.hears_cnps = L::BESIDE_DCQCN || law.hears(Kind::Cnp);
        traits.hears_announcements = self.receivers.is_some();
        let mut sender = self.shell.on(&Path::new(Rate::gbps(100)), Tick(0));
        sender.on(Event::Start);
        traits.sets_window = sender.pace().window > 0;
        traits
    }

    fn prepare(&mut self, network: &Network) -> Result<(), String> {
        self.switches.iter_mut().try_for_each(|encc| encc.prepare(network))?;
        self.receivers.iter_mut().try_for_each(|dart| dart.prepare(network))?;
        for path in (network.own_paths)() {
            if let Some(rule) = self.shell.on(&path, self.round_trip_on(&path)).broken_rule() {
                let (rate, trip) = (path.line_rate, path.own_round_trip);
                return Err(format!("under {}, {rule}, for a QP of {rate} with a round trip of {trip}", L::NAME));
            }
        }
        self.shell.prepare(network)
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        let values = self.shell.on(path, self.round_trip_on(path)).parameters();
        self.shell
            .law
            .parameters()
            .iter()
            .zip(values)
            .map(|(field, value)| (field.name, keys::spelt(field, value)))
            .collect()
    }

    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>> {
        self.switches.as_ref()?.switch_agent(site)
    }

    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>> {
        self.receivers.as_ref()?.receiver_agent(site)
    }

    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings) {
        self.receivers.iter().for_each(|dart| dart.program_nic(site, settings));
        settings.laws.extend(self.shell.named_registers());
    }

    fn program_qp(&self, path: &Path, settings: &mut QpSettings) {
        (settings.qp_algorithm, settings.qp_round_trip) = (L::NUMBER.into(), self.round_trip_on(path).0 as u32);
    }

    fn program_switch(&self, node: NodeId, settings: &mut switch::Settings) {
        self.switches.iter().for_each(|encc| encc.program_switch(node, settings));
    }

    fn report(&self, totals: &Totals) -> Vec<(&'static str, String)> {
        let of_switches = self.switches.iter().flat_map(|encc| encc.report(totals));
        of_switches.chain(self.receivers.iter().flat_map(|dart| dart.report(totals))).collect()
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) -> Sender<L> {
        self.shell.start(path, self.round_trip_on(path), throttle)
    }

    hooks_of_shell!(shell);
}
