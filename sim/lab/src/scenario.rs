//! From a name or a file to a plan that can run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use weir_fabric::{Control, Fault, Flow, Framing, Plan};
use weir_model::switch::Ecn;
use weir_model::units::Bytes;

use crate::choices::framing_name;
use crate::file::{BUILT_IN, File, Folder};
use crate::output::Measure;
use crate::{Algorithm, Assignment, Error, Placement, Registry, ns3, read_text};

pub(crate) const MAX_FLOWS: usize = weir_fabric::traffic::MAX_FLOWS;

/// The longest scenario or config, in bytes.
const MAX_TEXT: usize = 16 << 20;

/// What the command line changes in a scenario.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The algorithm of flows that name none of their own.
    pub cc: Option<Algorithm>,
    /// The nodes that are hardware.
    pub rtl: Option<Placement>,
    /// The framing.
    pub framing: Option<Framing>,
    /// The seed.
    pub seed: Option<u64>,
    /// Any keys, set before the above.
    pub set: Vec<Assignment>,
    /// The algorithms that may be named.
    pub registry: Registry,
}

impl Overrides {
    /// The words of the flags of `weir run` that give these, unquoted.
    pub(crate) fn flags(&self) -> Vec<String> {
        let chosen = [
            ("--cc", self.cc.as_ref().map(Algorithm::to_string)),
            ("--rtl", self.rtl.as_ref().map(Placement::to_string)),
            ("--framing", self.framing.map(|framing| framing_name(framing).into())),
            ("--seed", self.seed.map(|seed| seed.to_string())),
        ];
        let flags = chosen.into_iter().chain(self.set.iter().map(|set| ("--set", Some(set.to_string()))));
        flags.filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect()
    }
}

/// A scenario that has been read and checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    name: String,
    description: String,
    plan: Plan,
    measure: Measure,
    warnings: Vec<String>,
    overrides: Overrides,
    inputs: Vec<(PathBuf, u32)>,
    resolved: String,
}

impl Scenario {
    /// The names of the built-in scenarios.
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// Reads a built-in scenario, a TOML file or one of ns-3's config files.
    pub fn load(source: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let name = source.display();
        let text = match BUILT_IN.iter().find(|(name, _)| source.as_os_str() == *name) {
            Some((_, text)) => return Self::parse(source, text, overrides),
            None if source.exists() => read_text(source, MAX_TEXT)?,
            None => {
                let names = Self::built_in().collect::<Vec<_>>().join(", ");
                return Err(Error::Input(format!("{name} is neither a file nor a built-in scenario ({names})")));
            }
        };
        let mut scenario = Self::parse(source, &text, overrides)?;
        scenario.inputs.insert(0, (source.into(), crc32fast::hash(text.as_bytes())));
        Ok(scenario)
    }

    /// Reads `text` as if it were the file `source`.
    pub fn parse(source: &Path, text: &str, overrides: &Overrides) -> Result<Self, Error> {
        Self::read(source, text, overrides).map_err(|why| Error::Input(format!("{}: {why}", source.display())))
    }

    fn read(source: &Path, text: &str, overrides: &Overrides) -> Result<Self, String> {
        let (mut folder, mut subnet) = (Folder::of(source), None);
        let is_toml = source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let is_config = !is_toml && ns3::is_config(text);
        let (file, mut setup, algorithm, is_newcomer) = if is_config {
            let (theirs, ours): (Vec<_>, Vec<_>) = overrides.set.iter().partition(|set| ns3::is_key(&set.key));
            let mut file = File::changes(&ours.into_iter().cloned().collect::<Vec<_>>(), &overrides.registry)?;
            let wanted = overrides.cc.clone().or(file.algorithm());
            let input = ns3::read(text, &theirs, wanted, &overrides.registry, &mut folder)?;
            let is_replaced = input.parameters.is_none() && input.algorithm.has_dcqcn();
            file.algorithms.fall_back_on(&input.algorithm, input.parameters.unwrap_or_default());
            (file, input.setup, input.algorithm, is_replaced)
        } else {
            let hint = if is_toml || text.starts_with("version") {
                ""
            } else {
                "it names no TOPOLOGY_FILE, so it is read as TOML: "
            };
            let file =
                File::parse(text, &overrides.set, &overrides.registry).map_err(|error| format!("{hint}{error}"))?;
            let own = file.algorithm().unwrap_or_default();
            let algorithm = overrides.cc.clone().unwrap_or_else(|| own.clone());
            let is_replaced = algorithm.has_dcqcn() && !own.has_dcqcn();
            let setup;
            (setup, subnet) = file.base(&mut folder)?;
            (file, setup, algorithm, is_replaced)
        };
        match (file.has_stray_rate(&algorithm), &overrides.cc) {
            (true, None) => return Err("`rate` needs cc = \"fixed\"".into()),
            (true, Some(_)) => folder.warn("`rate` applies only to flows under `fixed`".into()),
            (false, _) => {}
        }
        file.apply(&mut setup, &algorithm, is_newcomer)?;
        file.route(&mut setup, subnet, &mut folder)?;
        setup.seed = overrides.seed.unwrap_or(setup.seed);
        file.add_flows(&mut setup, &algorithm, &mut folder)?;
        setup.framing = overrides.framing.unwrap_or(setup.framing);
        let placement = overrides.rtl.clone().or(file.placement()).unwrap_or_default();
        setup.external = placement.nodes(&setup.topology);
        if setup.flows.is_empty() {
            return Err("it has no flows".into());
        }
        if setup.framing == Framing::Ns3 && !setup.external.is_empty() {
            return Err("ns-3's framing is for the model only; add --rtl none".into());
        }
        if matches!(algorithm, Algorithm::Registered(_)) && !setup.external.is_empty() {
            return Err(format!("{algorithm} is for the model only; add --rtl none"));
        }
        let resolved = if is_config { text.into() } else { file.resolved(&setup, &algorithm, &placement) };
        let Folder { inputs, mut warnings, .. } = folder;
        let plan = Plan::new(setup).map_err(|error| error.to_string())?;
        warnings.extend(late_marking(&plan));
        warnings.extend(file.recovery.warnings(plan.setup()));
        warnings.extend(stranded_host(&plan));
        warnings.extend(idle_window(&plan));
        warnings.extend(starved_encc(&plan));
        let measure = file.measure.resolve(&plan)?;
        let (name, overrides) = (source.display().to_string(), overrides.clone());
        Ok(Self { name, description: file.description, plan, measure, warnings, overrides, inputs, resolved })
    }

    /// Its name or path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it says of itself.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The fabric and its traffic.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its TOML with every override folded in, which gives the same run from the same folder. Of ns-3's config, the text.
    pub fn resolved(&self) -> &str {
        &self.resolved
    }

    pub(crate) fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    /// Every file that was read, with the CRC-32 of its text.
    pub(crate) fn inputs(&self) -> &[(PathBuf, u32)] {
        &self.inputs
    }

    pub(crate) fn measure(&self) -> &Measure {
        &self.measure
    }

    /// What its author should know: settings that are ignored, or that work against each other.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// The warning for a switch on which one input can reach its limit before the queue that it feeds is marked.
fn late_marking(plan: &Plan) -> Option<String> {
    plan.setup().flows.iter().find(|flow| flow.control == Control::Dcqcn)?;
    plan.topology().switches().find_map(|node| {
        let switch = plan.switch(node)?;
        let limit = switch.ports.iter().map(|port| port.limit(&switch.pool, 1)).min()?;
        let kmin = switch.ports.iter().filter(|port| port.ecn != Ecn::OFF).map(|port| port.ecn.kmin).max()?;
        let (what, does) =
            if plan.setup().switch.pfc { ("PFC can fire", "pauses") } else { ("drops can begin", "drops from") };
        (limit <= kmin).then(|| {
            format!("{what} before ECN: switch {node} {does} an input that holds {limit}, but marks only above {kmin}")
        })
    })
}

/// The warning for a flow whose window its algorithm replaces.
fn idle_window(plan: &Plan) -> Option<String> {
    let is_idle = |flow: &&Flow| matches!(flow.control, Control::Encc | Control::Dart) && flow.window > Bytes(0);
    let name = plan.setup().control_name(plan.setup().flows.iter().find(is_idle)?.control);
    Some(format!("`window` does not apply under {name}, which sets its own; see {name}.round_trip"))
}

/// The warning for ENCC in the queues of an algorithm that lets them grow.
fn starved_encc(plan: &Plan) -> Option<String> {
    let flows = &plan.setup().flows;
    let own: BTreeSet<_> =
        flows.iter().filter(|flow| flow.control == Control::Encc).map(|flow| flow.priority).collect();
    let mut others = flows.iter().filter(|flow| !matches!(flow.control, Control::Encc | Control::Fixed(_)));
    let other = others.find(|flow| own.contains(&flow.priority))?;
    let (priority, name) = (other.priority, plan.setup().control_name(other.control));
    Some(format!("encc shares priority {priority} with {name}, whose queues can starve it; give it its own"))
}

/// The warning for a reroute around a link of a host that has another, to which its QPs might be expected to move.
fn stranded_host(plan: &Plan) -> Option<String> {
    let rerouted = plan.setup().faults.iter().filter_map(|fault| match fault {
        Fault::Outage(outage) => outage.reroute_after.and(outage.links.ends),
        _ => None,
    });
    let topology = plan.topology();
    let host = rerouted.flatten().find(|&node| !topology.is_switch(node) && topology.ports(node).len() > 1)?;
    Some(format!("only switches reroute: host {host} keeps each QP on its link, even while that is down"))
}
