//! `weir synth`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use weir_export::{Export, Route};
use weir_folder::{Claim, Maker, Staging};
use weir_lab::Registry;
use weir_law::AnyLaw;
use weir_law::hardware::LawPipeline;

use crate::export::{Core, Sizes};
use crate::terminal::{self, Terminal};

const ECP5_FLOW: [(&str, &str); 2] = [
    ("route.sh", include_str!("../constraints/ecp5/route.sh")),
    ("comparisons.v", include_str!("../constraints/ecp5/comparisons.v")),
];

/// What the flow leaves.
const ROUTED: [&str; 7] =
    ["design.v", "comparisons.v", "synth.ys", "yosys.log", "netlist.json", "nextpnr.log", "report.json"];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    sizes: Sizes,
    /// Measure the depth of logic only, which is quicker
    #[arg(long)]
    depth_only: bool,
    /// How many of the deepest paths to name
    #[arg(long, value_name = "N", default_value_t = 1)]
    paths: usize,
    /// Place and route for an ECP5-85F instead, and leave the tools' logs and netlist in this folder
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "weir-out")]
    #[arg(conflicts_with_all = ["depth_only", "paths"])]
    route: Option<PathBuf>,
    /// The placer's seed
    #[arg(long, value_name = "N", default_value_t = 1, requires = "route")]
    seed: u32,
}

pub(crate) fn run(mut args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    args.sizes.find_algorithms(registry)?;
    let export = args.sizes.export()?;
    let cores: Vec<_> = args.sizes.cores().collect();
    ensure!(args.route.is_none() || cores.len() == 1, "--route takes one core: add --core nic");
    let (mut text, mut results) = (String::new(), Vec::new());
    for core in cores {
        let (top, size) = (&core.top(&export), args.sizes.of(core));
        let (part, (figures, json)) = if let Some(folder) = &args.route {
            terminal::begin(format!("Placing and routing {top}, which takes about a quarter of an hour"));
            ("an ECP5-85F, speed grade 8", routed(&export, top, folder, args.seed)?)
        } else {
            terminal::begin(format!("Synthesizing {top} with Yosys, which takes minutes"));
            ("UltraScale+", figures(&export, top, &args)?)
        };
        let has_laws = core != Core::Switch && args.route.is_none();
        let laws = args.sizes.algorithms().laws().filter(|_| has_laws).map(|law| law_alone(law, args.depth_only));
        let (rows, laws): (String, Vec<_>) = laws.collect::<anyhow::Result<_>>()?;
        writeln!(text, "{top}, {size}, on {part}\n{figures}{rows}")?;
        results.push(json!({ "top": top, "size": size, "part": part, "figures": json, "laws": laws }));
    }
    terminal.print(text, &results).map(|()| ExitCode::SUCCESS)
}

fn figures(export: &Export, top: &str, args: &Args) -> anyhow::Result<(String, Value)> {
    let (mut area, mut text) = (None, String::new());
    let depth = std::thread::scope(|scope| {
        scope.spawn(|| area = (!args.depth_only).then(|| export.area(top)));
        export.depth(top)
    })?;
    let area = area.transpose()?;
    if let Some(area) = &area {
        writeln!(text, "  LUTs          {} ({} as RAM or shift registers)", area.luts, area.memory_luts)?;
        writeln!(text, "  Flip-flops    {}", area.flip_flops)?;
        writeln!(text, "  Block RAMs    {} of 36 kb", area.block_rams)?;
        if area.ultra_rams > 0 {
            writeln!(text, "  UltraRAMs     {}", area.ultra_rams)?;
        }
        writeln!(text, "  DSPs          {}", area.dsps)?;
    }
    writeln!(text, "  Deepest path  {} levels", depth.levels)?;
    for path in depth.paths.iter().take(args.paths) {
        writeln!(text, "    {}: {path}", path.levels.len())?;
    }
    Ok((text, json!({ "area": area, "levels": depth.levels })))
}

/// A law's pipeline without the shell and the RAM, and with nothing shared.
fn law_alone(law: AnyLaw, depth_only: bool) -> anyhow::Result<(String, Value)> {
    let (mut export, pipeline, name) = (Export::new(), LawPipeline::new(&[law]), law.name());
    let (stages, bits) = (pipeline.shape().latencies.pace, pipeline.shape().state_bits);
    let top = export.add("weir_law", &pipeline)?;
    let (luts, dsps) = (!depth_only).then(|| export.area(&top.name)).transpose()?.map(|it| (it.luts, it.dsps)).unzip();
    let area = luts.zip(dsps).map(|(luts, dsps)| format!(" {luts} LUTs, {dsps} DSPs,")).unwrap_or_default();
    let text = format!("  Law {name:<9} {stages} stages,{area} {bits} bits for each QP\n");
    Ok((text, json!({ "name": name, "stages": stages, "luts": luts, "dsps": dsps, "bits_per_qp": bits })))
}

fn routed(export: &Export, top: &str, results: &Path, seed: u32) -> anyhow::Result<(String, Value)> {
    let staging = Staging::new(results, Claim::new(Maker::Synth, ROUTED))?;
    let folder = tempfile::tempdir()?;
    let verilog = folder.path().join("verilog");
    export.write(&verilog)?;
    ECP5_FLOW.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
    let mut flow = Command::new("sh");
    flow.arg(folder.path().join("route.sh")).arg(top).arg(verilog).arg(std::path::absolute(staging.path())?);
    let status = flow.arg(seed.to_string()).stdout(Stdio::null()).status().context("cannot run sh")?;
    // The logs tell why a tool failed, but one that is missing leaves none.
    if staging.path().join("yosys.log").exists() {
        staging.publish()?;
    }
    ensure!(status.success(), "{top} was not routed ({status})");

    let route = Route::read(top, &results.join("netlist.json"), &results.join("report.json"))?;
    let mut text = String::new();
    for (kind, (used, available)) in &route.cells {
        writeln!(text, "  {kind:<13} {used} of {available}")?;
    }
    writeln!(text, "  Clock         {:.1} MHz\n  Critical path", route.megahertz)?;
    for step in &route.critical_path {
        writeln!(text, "    {:5.2} ns  {}", step.nanoseconds, step.name)?;
    }
    Ok((text, json!(route)))
}
