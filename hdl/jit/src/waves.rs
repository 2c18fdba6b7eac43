//! Wave files, in VCD and in FST.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use fst_writer::{FstBodyWriter, FstFileType, FstInfo, FstScopeType, FstSignalId, FstSignalType};
use fst_writer::{FstVarDirection, FstVarType, FstWriteError};
use rustc_hash::FxHashMap;
use verilator_bindgen::WaveFormat;

use crate::Error;
use crate::graph::Slot;

/// How much of an FST file is gathered before it is compressed and written.
const FST_BLOCK_BYTES: usize = 16 << 20;

/// A step through the hierarchy.
pub(crate) enum Item {
    Enter(String),
    /// A clock has no slots.
    Signal {
        name: String,
        width: usize,
        slots: Vec<Slot>,
    },
    Leave,
}

/// What all the signals with one value share.
struct Trace {
    width: usize,
    slots: Vec<Slot>,
    words: Vec<u64>,
}

/// A file, and what it calls each trace.
enum Format {
    Vcd(BufWriter<File>),
    Fst(Option<Box<FstBodyWriter<BufWriter<File>>>>, Vec<FstSignalId>),
}

pub(crate) struct Waves {
    path: PathBuf,
    format: Format,
    traces: Vec<Trace>,
    period: u64,
    cycles: u64,
}

impl Waves {
    pub(crate) fn create(path: &Path, format: WaveFormat, period: u64, items: &[Item]) -> Result<Self, Error> {
        let (mut traces, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |width: usize, slots: &[Slot]| {
            *numbers.entry((width, slots.to_vec())).or_insert_with(|| {
                traces.push(Trace { width, slots: slots.into(), words: vec![0; slots.len().max(1)] });
                traces.len() - 1
            })
        };
        let format = File::create(path).map(BufWriter::new).and_then(|file| match format {
            WaveFormat::Fst => Format::fst(file, items, &mut number).map_err(from_fst),
            _ => Format::vcd(file, items, &mut number),
        });
        let format = format.map_err(|cause| Error::File { path: path.into(), cause })?;
        Ok(Self { path: path.into(), format, traces, period, cycles: 0 })
    }

    /// Adds a cycle. The clock rises at the start of each but the first.
    pub(crate) fn cycle(&mut self, get: impl Fn(Slot) -> u64) -> Result<(), Error> {
        self.write(get).map_err(|cause| Error::File { path: self.path.clone(), cause })
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.format.finish().map_err(|cause| Error::File { path: self.path, cause })
    }

    fn write(&mut self, get: impl Fn(Slot) -> u64) -> io::Result<()> {
        let (start, is_first) = (self.cycles * self.period, self.cycles == 0);
        self.cycles += 1;
        self.format.time(start)?;
        for (number, trace) in self.traces.iter_mut().enumerate() {
            let mut has_changed = is_first;
            for (word, &slot) in trace.words.iter_mut().zip(&trace.slots) {
                has_changed |= std::mem::replace(word, get(slot)) != *word;
            }
            if trace.slots.is_empty() {
                self.format.change(number, 1, &[u64::from(!is_first)])?;
            } else if has_changed {
                self.format.change(number, trace.width, &trace.words)?;
            }
        }
        self.format.time(start + self.period / 2)?;
        let clock = self.traces.iter().position(|trace| trace.slots.is_empty());
        clock.map_or(Ok(()), |clock| self.format.change(clock, 1, &[0]))
    }
}

type Number<'a> = &'a mut dyn FnMut(usize, &[Slot]) -> usize;

impl Format {
    fn vcd(mut file: BufWriter<File>, items: &[Item], number: Number) -> io::Result<Self> {
        let mut writer = vcd::Writer::new(&mut file);
        writer.timescale(1, vcd::TimescaleUnit::PS)?;
        for item in items {
            match item {
                Item::Enter(name) => writer.add_module(name)?,
                Item::Signal { name, width, slots } => {
                    let code = (number(*width, slots) as u64).into();
                    writer.var_def(vcd::VarType::Wire, *width as u32, code, name, None)?
                }
                Item::Leave => writer.upscope()?,
            }
        }
        writer.enddefinitions().map(|()| Self::Vcd(file))
    }

    fn fst(file: BufWriter<File>, items: &[Item], number: Number) -> Result<Self, FstWriteError> {
        let (version, date, file_type) = ("Weir".into(), String::new(), FstFileType::Verilog);
        let info = FstInfo { start_time: 0, timescale_exponent: -12, version, date, file_type };
        let (mut header, mut signals) = (fst_writer::FstHeaderWriter::new(file, &info)?, Vec::new());
        for item in items {
            match item {
                Item::Enter(name) => header.scope(name, "", FstScopeType::Module)?,
                Item::Signal { name, width, slots } => {
                    let (alias, bits) =
                        (signals.get(number(*width, slots)).copied(), FstSignalType::bit_vec(*width as u32));
                    let signal = header.var(name, bits, FstVarType::Wire, FstVarDirection::Implicit, alias)?;
                    signals.extend(alias.is_none().then_some(signal));
                }
                Item::Leave => header.up_scope()?,
            }
        }
        Ok(Self::Fst(Some(Box::new(header.finish()?)), signals))
    }

    fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Vcd(file) => file.flush(),
            Self::Fst(body, _) => body.take().map_or(Ok(()), |body| body.finish().map_err(from_fst)?.flush()),
        }
    }

    fn time(&mut self, time: u64) -> io::Result<()> {
        match self {
            Self::Vcd(file) => vcd::Writer::new(file).timestamp(time),
            Self::Fst(body, _) => body.iter_mut().try_for_each(|body| {
                if body.size() > FST_BLOCK_BYTES {
                    body.flush().map_err(from_fst)?;
                }
                body.time_change(time).map_err(from_fst)
            }),
        }
    }

    fn change(&mut self, trace: usize, width: usize, words: &[u64]) -> io::Result<()> {
        let mut bits = (0..width).rev().map(|bit| words[bit / 64] >> (bit % 64) & 1 == 1);
        match self {
            Self::Vcd(file) if width == 1 => {
                vcd::Writer::new(file).change_scalar((trace as u64).into(), bits.all(|bit| bit))
            }
            Self::Vcd(file) => {
                vcd::Writer::new(file).change_vector((trace as u64).into(), &Vec::from_iter(bits.map(Into::into)))
            }
            Self::Fst(body, signals) => {
                let digits: Vec<_> = bits.map(|bit| b'0' + u8::from(bit)).collect();
                body.iter_mut().try_for_each(|body| body.signal_change(signals[trace], &digits).map_err(from_fst))
            }
        }
    }
}

impl Drop for Format {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

fn from_fst(error: FstWriteError) -> io::Error {
    if let FstWriteError::Io(cause) = error { cause } else { io::Error::other(error) }
}
