//! Runs in which some nodes are hardware.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use weir_cosim::HardwareConfig;
use weir_fabric::{Fabric, Outcome, Plan};
use weir_folder::{create, finish};
use weir_input::Error;
use weir_results::Rtl;

use crate::Options;
use crate::batch::share_of_cores;

/// The hardware that `plan` asks for, unless it cannot be had. Nothing is built or written yet.
pub(crate) fn config<'a>(plan: &'a Plan, options: &Options) -> Result<HardwareConfig<'a>, Error> {
    let config =
        HardwareConfig::new(plan, options.backend.resolve()).map_err(Error::hardware)?.on_compile(options.on_compile);
    let config = config.threads(options.threads.unwrap_or_else(share_of_cores)).every_cycle(options.every_cycle);
    Ok(if options.waves { config.waves(options.out.join("waves"), options.vcd) } else { config })
}

/// Runs `fabric` with that hardware, and writes its decisions to `trace`. A mismatch is no error here: it goes in
/// [`Rtl::mismatch`].
pub(crate) fn run(
    plan: &Plan,
    fabric: Fabric,
    options: &Options,
    trace: Option<&Path>,
) -> Result<(Outcome, Rtl), Error> {
    let config = config(plan, options)?;
    if options.waves {
        let folder = options.out.join("waves");
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
    }
    let (hardware, path) = (config.build().map_err(Error::hardware)?, trace.unwrap_or(&options.out));
    let (mut file, mut nowhere) = (trace.map(create).transpose()?, io::sink());
    let sink: &mut dyn Write = if let Some(file) = &mut file { file } else { &mut nowhere };
    let (outcome, verdict) = hardware.run(fabric, sink).map_err(|error| match error {
        weir_cosim::Error::Trace(cause) => Error::file(path)(cause),
        error => Error::hardware(error),
    })?;
    file.map_or(Ok(()), finish).map_err(Error::file(path))?;
    let mut rtl = Rtl::default();
    (rtl.backend, rtl.cycles, rtl.checks) = (config.backend().to_string(), verdict.cycles.0, verdict.checks);
    (rtl.mismatches, rtl.mismatch) = (verdict.mismatch.is_some().into(), verdict.mismatch.map(|it| it.to_string()));
    Ok((outcome, rtl))
}
