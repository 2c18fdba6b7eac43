//! Which cores are built, and how large: the options that `weir export` and `weir synth` share.

use anyhow::{Context, anyhow, bail, ensure};
use weir_cores::inline::Inline;
use weir_cores::nic::{DEFAULT_QPS, Nic};
use weir_cores::switch::Switch;
use weir_export::{Export, Top, on_large_stack};
use weir_input::names::same;
use weir_lab::Registry;
use weir_law::Algorithms;
use weir_model::inline::{Buffer, Memory};
use weir_model::nic::Algorithm;
use weir_model::switch::{Capacity, WORD};
use weir_model::units::Bytes;

use crate::terminal;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Core {
    Nic,
    Inline,
    Switch,
}

impl Core {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Nic => "nic",
            Self::Inline => "inline",
            Self::Switch => "switch",
        }
    }

    /// The name of its top module in an export.
    pub(crate) fn top(self, export: &Export) -> String {
        format!("{}_{}", export.prefix(), self.name())
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MemoryKind {
    Block,
    Ultra,
}

#[derive(clap::Args)]
pub(crate) struct Sizes {
    /// One core alone [default: nic and switch]
    #[arg(long)]
    core: Option<Core>,
    /// The NIC's QPs: a power of two, 64 to 16384
    #[arg(long, value_name = "N", default_value_t = DEFAULT_QPS)]
    pub qps: usize,
    /// What the NIC has logic for, besides fixed rates: none, or dcqcn and any laws, such as swift [default: dcqcn,encc,dart]
    #[arg(long = "algorithms", value_name = "LIST", value_delimiter = ',')]
    names: Vec<String>,
    #[arg(skip)]
    algorithms: Algorithms,
    /// The frames that the in-line core can hold: a power of two, 32KiB to 8MiB [default: 1MiB]
    #[arg(long, value_name = "SIZE")]
    buffer: Option<Bytes>,
    /// The RAM that holds the frames of the in-line core or the switch
    #[arg(long, value_name = "KIND", default_value = "block", ignore_case = true)]
    memory: MemoryKind,
    /// The switch's ports, 2 to 32
    #[arg(long, value_name = "N", default_value_t = Capacity::default().ports())]
    ports: usize,
    /// The switch's data classes, 1 to 7
    #[arg(long, value_name = "N", default_value_t = Capacity::default().classes())]
    classes: usize,
    /// The depth of the switch's forwarding table: a power of two, 2 to 65536
    #[arg(long, value_name = "N", default_value_t = Capacity::default().lids())]
    lids: usize,
    /// What each input of the switch can hold: a power of two up to 32MiB [default: 256KiB, or the least that is lossless]
    #[arg(long, value_name = "SIZE")]
    input_buffer: Option<Bytes>,
}

/// What `--input-buffer` is for a switch of this capacity.
fn kibibytes(capacity: &Capacity) -> usize {
    (capacity.store_words() * WORD) >> 10
}

impl Sizes {
    /// Looks up the names that `--algorithms` gives.
    pub(crate) fn find_algorithms(&mut self, registry: &Registry) -> anyhow::Result<()> {
        let own = [Algorithm::None, Algorithm::Dcqcn].map(Algorithm::name);
        let mut known: Vec<_> = own.into_iter().chain(registry.laws().map(|law| law.name())).collect();
        let is_named = |name: &str| self.names.iter().any(|given| same(given.trim(), name));
        if let Some(name) = self.names.iter().find(|name| !known.iter().any(|known| same(known, name.trim()))) {
            bail!("--algorithms has {name:?}, but the NIC can only have logic for {}", known.split_off(1).join(", "));
        }
        known.retain(|name| is_named(name));
        ensure!(known.len() == 1 || !known.contains(&own[0]), "--algorithms has none beside others");
        if !known.is_empty() {
            let dcqcn = Algorithms::of(is_named(own[1]).then_some(Algorithm::Dcqcn));
            self.algorithms = registry.laws().filter(|law| is_named(law.name())).fold(dcqcn, Algorithms::with);
        }
        self.names = known.into_iter().map(String::from).collect();
        Ok(())
    }

    /// The cores that are asked for.
    pub(crate) fn cores(&self) -> impl Iterator<Item = Core> {
        self.core.map_or(vec![Core::Nic, Core::Switch], |only| vec![only]).into_iter()
    }

    /// A core's main size, in words.
    pub(crate) fn of(&self, core: Core) -> String {
        let kind = if self.memory() == Memory::Ultra { " of UltraRAM" } else { "" };
        match core {
            Core::Nic if self.algorithms() == Algorithms::default() => format!("{} QPs", self.qps),
            Core::Nic => format!("{} QPs, algorithms {}", self.qps, self.names.join(",")),
            Core::Inline => format!("{}, a buffer of {}KiB{kind}", self.of(Core::Nic), self.buffer_bytes() >> 10),
            Core::Switch => match self.capacity() {
                Ok(capacity) if capacity.store_words() != Capacity::default().store_words() || !kind.is_empty() => {
                    format!("{} ports, {}KiB{kind} an input", self.ports, kibibytes(&capacity))
                }
                _ => format!("{} ports", self.ports),
            },
        }
    }

    /// The cores and their main sizes, in words.
    pub(crate) fn summary(&self, export: &Export) -> String {
        self.cores().map(|core| format!("{} ({})", core.top(export), self.of(core))).collect::<Vec<_>>().join(" and ")
    }

    pub(crate) fn algorithms(&self) -> Algorithms {
        self.algorithms
    }

    fn memory(&self) -> Memory {
        if self.memory == MemoryKind::Ultra { Memory::Ultra } else { Memory::Block }
    }

    pub(crate) fn buffer(&self) -> anyhow::Result<Buffer> {
        let is_used = self.memory() == Memory::Block || self.core != Some(Core::Nic);
        ensure!(is_used, "--memory ultra is only for the in-line core and the switch");
        let buffer = Buffer::new(self.buffer_bytes(), self.memory()).context("--buffer")?;
        ensure!(self.buffer.is_none() || self.core == Some(Core::Inline), "--buffer is only for --core inline");
        Ok(buffer)
    }

    fn buffer_bytes(&self) -> u64 {
        self.buffer.map_or(Buffer::default().bytes() as u64, |size| size.0)
    }

    /// The switch's sizes. `Capacity` would round them up, but a user gets what they ask for or a refusal.
    pub(crate) fn capacity(&self) -> anyhow::Result<Capacity> {
        let lids = self.lids;
        ensure!(
            lids.is_power_of_two() && (2..=1 << 16).contains(&lids),
            "--lids is {lids}, but must be a power of two from 2 to 65536"
        );
        let usual = Capacity::default().with_ports(self.ports)?.with_classes(self.classes)?.with_lids(lids)?;
        let usual = usual.with_memory(self.memory());
        let least = usual.with_class_words(usual.lossless_words())?;
        let Some(Bytes(bytes)) = self.input_buffer else {
            return Ok(if usual.is_lossless_at_reset() { usual } else { least });
        };
        ensure!(
            bytes.is_power_of_two() && bytes <= 32 << 20,
            "--input-buffer is {bytes} bytes, but must be a power of two up to 32MiB"
        );
        let asked = usual.with_store_words(bytes as usize / WORD).ok();
        let is_enough = |it: &Capacity| it.is_lossless_at_reset() && it.store_words() * WORD == bytes as usize;
        asked.filter(is_enough).ok_or_else(|| {
            let with = |classes| asked?.with_classes(classes).ok();
            let fits = |&classes: &usize| with(classes).is_some_and(|fewer| is_enough(&fewer));
            let fewer = (1..self.classes).rfind(fits).map(|classes| format!(", or --classes {classes}"));
            anyhow!(
                "--input-buffer is {bytes} bytes, too few to be lossless: each class must store {} bytes, \
                 most of them for what a peer at 100 Gb/s may still send after a pause. Give --input-buffer {}KiB{}",
                least.lossless_words() * WORD,
                kibibytes(&least),
                fewer.unwrap_or_default()
            )
        })
    }

    /// The cores that are asked for, at these sizes.
    pub(crate) fn export(&self) -> anyhow::Result<Export> {
        let mut export = Export::new();
        self.add_cores(&mut export, |_| false)?;
        Ok(export)
    }

    /// Adds those cores to `export`, without the outputs that `is_left_out` picks. A bad size is refused even if
    /// its core is not asked for.
    pub(crate) fn add_cores(
        &self,
        export: &mut Export,
        is_left_out: impl Fn(&str) -> bool + Send,
    ) -> anyhow::Result<Vec<Top>> {
        on_large_stack(|| self.build_cores(export, is_left_out))?
    }

    fn build_cores(&self, export: &mut Export, is_left_out: impl Fn(&str) -> bool) -> anyhow::Result<Vec<Top>> {
        Nic::check(self.qps)?;
        let (capacity, buffer, mut tops) = (self.capacity()?, self.buffer()?, Vec::new());
        for core in self.cores() {
            let top = core.top(export);
            tops.push(match core {
                Core::Nic => {
                    export.add_without(&top, &Nic::with_algorithms(self.qps, self.algorithms())?, &is_left_out)?
                }
                Core::Inline => {
                    export.add_without(&top, &Inline::new(self.qps, self.algorithms(), buffer)?, &is_left_out)?
                }
                Core::Switch => export.add_without(&top, &Switch::new(&capacity), &is_left_out)?,
            });
            if core == Core::Switch && capacity.is_for_simulation_only() {
                let (ports, kib) = (self.ports, kibibytes(&capacity));
                terminal::say(
                    "warning",
                    format!(
                        "{ports} ports with {kib}KiB an input outgrow real FPGAs, so the switch is for simulation only"
                    ),
                );
            }
        }
        Ok(tops)
    }
}
