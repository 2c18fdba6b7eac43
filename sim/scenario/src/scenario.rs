//! From a name or a file to a plan that can run.

use std::path::{Path, PathBuf};

use weir_fabric::{Framing, Plan, Setup};
use weir_input::names::{same, suggestion};
use weir_input::{Error, Mistake, read_text};

use crate::built_in::BUILT_IN;
use crate::choices::framing_name;
use crate::file::{Document, File};
use crate::folder::Folder;
use crate::measure::Measure;
use crate::{Algorithm, Assignment, Placement, Registry, advice, ns3};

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
    /// The same with another seed.
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self.clone() }
    }

    /// The words of the flags of `weir run` that give these, unquoted.
    pub fn flags(&self) -> Vec<String> {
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
    fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// Reads a built-in scenario, a TOML file or one of ns-3's config files.
    pub fn load(source: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let name = source.to_string_lossy();
        // A file is hidden only by a name in its own spelling.
        let is_named = |own: &str| own == name || same(own, &name) && !source.is_file();
        if let Some((own, text)) = BUILT_IN.iter().find(|(own, _)| is_named(own)) {
            return Self::parse(own.as_ref(), text, overrides);
        }
        if !source.exists() {
            let (hint, names) = (suggestion(&name, Self::built_in()), Self::built_in().collect::<Vec<_>>().join(", "));
            return Err(Error::Input(format!(
                "{name} is neither a file nor a built-in scenario{hint}; choose from {names}"
            )));
        }
        let text = read_text(source, MAX_TEXT)?;
        let mut scenario = Self::parse(source, &text, overrides)?;
        scenario.inputs.insert(0, (source.into(), crc32fast::hash(text.as_bytes())));
        Ok(scenario)
    }

    /// Reads `text` as if it were the file `source`.
    pub fn parse(source: &Path, text: &str, overrides: &Overrides) -> Result<Self, Error> {
        // A message may quote a word of any length.
        Self::read(source, text, overrides).map_err(|why| Error::Input(format!("{}: {why:.2000}", source.display())))
    }

    fn read(source: &Path, text: &str, overrides: &Overrides) -> Result<Self, String> {
        let is_toml = source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let is_config = !is_toml && ns3::is_config(text);
        let (theirs, ours): (Vec<_>, Vec<_>) =
            overrides.set.iter().cloned().partition(|set| is_config && ns3::is_key(&set.key, File::has_key));
        let is_foreign = !is_toml && !is_config && !text.contains("version");
        let hint = if is_foreign { "it names no TOPOLOGY_FILE, so it is read as TOML: " } else { "" };
        let document =
            Document::parse(if is_config { "" } else { text }, &ours).map_err(|why| format!("{hint}{why}"))?;
        let config = is_config.then_some((text, theirs.as_slice()));
        Self::build(source, &document, config, overrides).map_err(|why| format!("{hint}{}", document.locate(why)))
    }

    /// With ns-3's `config` and the changes to its keys, `document` has only the other changes.
    fn build(
        source: &Path,
        document: &Document,
        config: Option<(&str, &[Assignment])>,
        overrides: &Overrides,
    ) -> Result<Self, Mistake> {
        let (registry, mut folder) = (&overrides.registry, Folder::of(source));
        let mut file =
            if config.is_some() { File::changes(document, &registry.0) } else { File::read(document, &registry.0) }?;
        let wanted = match &overrides.cc {
            Some(flag) => Some(registry.find(flag).map_err(|why| format!("--cc: {why}"))?),
            None => file.algorithm().map(|own| registry.find(&own)).transpose().map_err(Mistake::at("cc"))?,
        };
        let (mut setup, subnet, algorithm, mut origins) = if let Some((text, changes)) = config {
            let input = ns3::read(text, changes, wanted, &registry.0, &mut folder)?;
            if let Some(parameters) = input.parameters {
                ns3::complete(file.algorithms.table_mut(&input.algorithm), parameters);
            }
            (input.setup, None, input.algorithm, vec![input.origin])
        } else {
            let ((setup, subnet), algorithm) = (file.base(&mut folder)?, wanted.unwrap_or_default());
            (setup, subnet, algorithm, Vec::new())
        };
        match (file.has_stray_rate(&algorithm), &overrides.cc) {
            (true, None) => return Err(Mistake::at("rate")("it needs cc = \"fixed\"")),
            (true, Some(_)) => folder.warn("`rate` applies only to flows under `fixed`".into()),
            (false, _) => {}
        }
        setup.framing = file.framing()?.unwrap_or(setup.framing);
        let framing = overrides.framing.unwrap_or(setup.framing);
        file.algorithms.add_to(&mut setup, framing)?;
        file.apply(&mut setup, &algorithm)?;
        file.route(&mut setup, subnet, &mut folder)?;
        setup.seed = overrides.seed.unwrap_or(setup.seed);
        origins.extend(file.add_flows(&mut setup, &algorithm, &mut folder)?);
        file.recovery.apply(&mut setup).map_err(Mistake::at("recovery"))?;
        file.switch.apply_marking(&mut setup)?;
        setup.framing = framing;
        let placement = overrides.rtl.clone().or(file.placement()).unwrap_or_default();
        setup.external = placement.nodes(&setup.topology);
        check(&setup, &algorithm)?;
        let plan = Plan::new(setup).map_err(|error| file.blame(error, &origins))?;
        let resolved = match config {
            Some((text, _)) => text.into(),
            None => file.resolved(document, &plan, &algorithm, &placement),
        };
        let Folder { inputs, mut warnings, .. } = folder;
        warnings.extend(file.recovery.warnings(&plan));
        warnings.extend(file.nic.warnings(&plan));
        warnings.extend(advice::on(&plan));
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

    /// Whether it was read from one of ns-3's configs.
    pub fn is_config(&self) -> bool {
        ns3::is_config(&self.resolved)
    }

    /// What it was read with.
    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    /// Every file that was read, with the CRC-32 of its text.
    pub fn inputs(&self) -> &[(PathBuf, u32)] {
        &self.inputs
    }

    /// What it wants measured.
    pub fn measure(&self) -> &Measure {
        &self.measure
    }

    /// What its author should know: settings that are ignored, or that work against each other.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// What a plan would take, or refuse without saying which flag helps.
fn check(setup: &Setup, algorithm: &Algorithm) -> Result<(), String> {
    let is_model_only = setup.algorithms.iter().any(|it| it.name == algorithm.name() && it.traits.core.is_none());
    match (setup.flows.is_empty(), setup.external.is_empty(), setup.framing, is_model_only) {
        (true, ..) => Err("it has no flows".into()),
        (_, false, Framing::Ns3, _) => Err("ns-3's framing is for the model only; add --rtl none".into()),
        (_, false, _, true) => Err(format!("{algorithm} is for the model only; add --rtl none")),
        _ => Ok(()),
    }
}
