//! Wave files, and their writing under rust-hdl's simulator.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use rust_hdl_core::prelude::*;
use rust_hdl_core::vcd_probe::VCDProbe;
use verilator_bindgen::WaveFormat;

use crate::Error;

/// A wave file to write.
#[derive(Clone, Debug)]
pub struct Waves {
    pub(crate) path: PathBuf,
    pub(crate) period: u64,
}

impl Waves {
    /// Waves in FST if `path` ends in `.fst`, which rust-hdl's simulator cannot write, and otherwise in VCD.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), period: 1000 }
    }

    /// Sets the length of a cycle in picoseconds. The default is 1000.
    pub fn period(self, picoseconds: u64) -> Self {
        Self { period: picoseconds.max(2), ..self }
    }

    pub(crate) fn format(&self) -> WaveFormat {
        let is_fst = self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fst"));
        if is_fst { WaveFormat::Fst } else { WaveFormat::Vcd }
    }
}

/// Writes a VCD file, a half cycle at a time.
pub(crate) struct VcdWriter {
    probe: Option<VCDProbe<Reporting>>,
    failures: mpsc::Receiver<io::Error>,
    path: PathBuf,
    period: u64,
    half_cycles: u64,
}

impl VcdWriter {
    pub(crate) fn new(waves: &Waves, block: &dyn Block) -> Result<Self, Error> {
        let path = waves.path.clone();
        let file = File::create(&path).map_err(|cause| Error::File { path: path.clone(), cause })?;
        let (report, failures) = mpsc::channel();
        let probe = Some(write_vcd_header(Reporting(BufWriter::new(file), report), block));
        Ok(Self { probe, failures, path, period: waves.period, half_cycles: 0 })
    }

    pub(crate) fn write(&mut self, block: &dyn Block) -> Result<(), Error> {
        let mut written = Ok(());
        self.probe = self.probe.take().map(|mut probe| {
            written = probe.timestamp(self.half_cycles * self.period / 2);
            write_vcd_change(probe, block)
        });
        self.half_cycles += 1;
        self.failures.try_recv().map_or(written, Err).map_err(|cause| Error::File { path: self.path.clone(), cause })
    }
}

/// Passes write errors on by a channel, since rust-hdl would panic on them.
struct Reporting(BufWriter<File>, mpsc::Sender<io::Error>);

impl Write for Reporting {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(failure) = self.0.write_all(bytes) {
            let _ = self.1.send(failure);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
