//! A capture, through the hardware NIC.
//!
//! ```text
//! file --> records --> frames --> the NIC's addresses and QPs --> the core, in lockstep --> log
//! ```

mod capture;
mod host;
mod log;
mod restore;

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use weir_cosim::Trace;
use weir_cosim::nic::{NicNode, design};
use weir_model::frame::len::WIRE_OVERHEAD;
use weir_model::units::{Bytes, Rate, Time};

use crate::{Backend, Error, layout};
use capture::{Capture, Record};
use host::{Host, Seen};
pub use log::ReplayLog;
use restore::{Change, Restored};

/// The core's last CNP has left this long after the last frame.
const SETTLING: Time = Time::us(3);

/// How a capture is replayed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// The NIC's addresses, at most one of each version. If there is none, they are taken from the capture.
    pub nic: Vec<IpAddr>,
    /// The NIC's link.
    pub line_rate: Rate,
    /// A longer wait between two frames is cut to this. The run goes on for as long after the last.
    pub max_gap: Time,
    /// Frames that would come later are left out. The default depends on the back end.
    pub max_time: Option<Time>,
    /// What simulates the hardware.
    pub backend: Backend,
    /// Called with a core's name before Verilator compiles it.
    pub on_compile: fn(&str),
    /// Called with the frames that the core has parsed, and the frames in all.
    pub on_progress: fn(u64, u64),
}

impl Default for ReplayOptions {
    fn default() -> Self {
        let (line_rate, max_gap) = (Rate::gbps(100), Time::us(100));
        Self {
            nic: Vec::new(),
            line_rate,
            max_gap,
            max_time: None,
            backend: Backend::Auto,
            on_compile: |_| (),
            on_progress: |_, _| (),
        }
    }
}

/// A capture that has been read, and is ready to run.
pub struct Replay {
    options: ReplayOptions,
    backend: weir_cosim::Backend,
    host: Host,
    /// The time of the capture's first frame.
    origin: Duration,
    /// The records that are replayed, each with its simulated time.
    schedule: Vec<(Time, Record)>,
    /// The simulated time at which the run ends.
    end: Time,
    warnings: Vec<String>,
}

/// What planning needs of a record's frame. The frame itself is restored again when it is due: filled up, a capture
/// of headers alone would take hundreds of times its size.
struct Outline {
    record: Record,
    length: usize,
    changes: Vec<Change>,
    seen: Option<Box<Seen>>,
}

impl Outline {
    /// The error is a record of another kind of link.
    fn of(record: Record) -> Result<Self, Record> {
        let Some(frame) = Restored::of(&record) else { return Err(record) };
        Ok(Self { record, length: frame.bytes.len(), seen: Seen::of(&frame).map(Box::new), changes: frame.changes })
    }
}

impl Replay {
    /// Reads a pcap or pcapng file, and learns the NIC and its QPs from it.
    pub fn load(path: &Path, options: ReplayOptions) -> Result<Self, Error> {
        let refuse = |why: String| Error::Input(format!("{}: {why}", path.display()));
        let Rate(rate) = options.line_rate;
        if !(Rate::gbps(1).0..=Rate::gbps(100).0).contains(&rate) || !rate.is_multiple_of(Rate::mbps(1).0) {
            return Err(Error::Input(format!("--line-rate is {}, not whole Mb/s from 1 to 100 Gb/s", Rate(rate))));
        }
        if options.max_gap.max(options.max_time.unwrap_or_default()) > Time::us(60_000_000) {
            return Err(Error::Input("--max-gap and --max-time can be at most 60 s".into()));
        }
        let Capture { records, is_cut_short } = Capture::read(path)?;
        let cut_short = is_cut_short.then(|| format!("the file ends in the middle of frame {}", records.len() + 1));
        let origin = records.first().map_or(Duration::ZERO, |record| record.time);
        let mut foreign = Vec::new();
        let outline = |record| Outline::of(record).map_err(|record| foreign.push(record)).ok();
        let outlines: Vec<_> = records.into_iter().filter_map(outline).collect();
        let foreign = foreign.first().map(|Record { link, number, .. }| {
            let frames = layout::count(foreign.len(), "frame", "frames");
            format!("{frames} left out, from frame {number} on: its link type is {link:?}, and it is no Ethernet frame")
        });
        let warnings: Vec<_> = cut_short.into_iter().chain(foreign).collect();

        let seen: Vec<_> = outlines.iter().filter_map(|outline| outline.seen.as_deref()).collect();
        if seen.is_empty() {
            let snapped = outlines.iter().any(|Outline { record, .. }| record.length > record.bytes.len());
            let snapped =
                snapped.then(|| "frames are cut by the snap length, so capture 128 bytes or more".to_string());
            let none = format!(
                "it has {}, and no whole one of RoCEv2",
                layout::count(outlines.len(), "Ethernet frame", "Ethernet frames")
            );
            return Err(refuse([none].into_iter().chain(warnings).chain(snapped).collect::<Vec<_>>().join("; ")));
        }
        let host = Host::learn(&seen, &options.nic).map_err(refuse)?;
        let backend = options.backend.resolve();
        let mut replay = Self { options, backend, host, origin, schedule: Vec::new(), end: Time(0), warnings };
        replay.plan(outlines);
        Ok(replay)
    }

    /// Gives each record its time, and warns of all that will differ from the capture.
    fn plan(&mut self, outlines: Vec<Outline>) {
        let ReplayOptions { line_rate, max_gap, max_time, .. } = self.options;
        let is_native = self.backend == weir_cosim::Backend::Native;
        let max_time = max_time.unwrap_or(Time::us(if is_native { 1000 } else { 100_000 }));
        let (total, mut latest) = (outlines.len(), outlines[0].record.time);
        let (mut due, mut link_free, mut shortened, mut changes) = (Time(0), Time(0), 0, BTreeMap::new());
        let (mut backwards, mut most_late) = (0, Time(0));
        for Outline { record, length, changes: own, seen } in outlines {
            let gap = Time(u64::try_from(record.time.saturating_sub(latest).as_nanos() * 1000).unwrap_or(u64::MAX));
            due += gap.min(max_gap);
            let start = due.max(link_free);
            if start > max_time {
                let (left, first) = (layout::count(total - self.schedule.len(), "frame", "frames"), record.number);
                self.warnings.push(format!("{left} left out, from frame {first} on: --max-time is {max_time}"));
                break;
            }
            shortened += usize::from(gap > max_gap);
            backwards += usize::from(record.time < latest);
            (latest, most_late) = (latest.max(record.time), most_late.max(start - due));
            let renumbered = seen.and_then(|seen| self.host.new_number(&seen.summary)).map(|_| Change::Renumbered);
            own.into_iter().chain(renumbered).for_each(|change| *changes.entry(change).or_insert(0) += 1);
            link_free = start + line_rate.time_for(Bytes((length + WIRE_OVERHEAD) as u64));
            self.schedule.push((start, record));
        }
        self.end = (link_free + max_gap).min(max_time).max(link_free + SETTLING);
        for (change, count) in changes {
            let (word, meaning) = change.words();
            self.warnings.push(format!("{} marked `{word}`: {meaning}", layout::count(count, "frame", "frames")));
        }
        if shortened > 0 {
            let gaps = layout::count(shortened, "gap", "gaps");
            self.warnings.push(format!("{gaps} cut to {max_gap}, so rates have less time to recover; see --max-gap"));
        }
        if backwards > 0 {
            let frames = layout::count(backwards, "frame", "frames");
            self.warnings.push(format!("{frames} stamped before an earlier one, and replayed in the file's order"));
        }
        if most_late > Time::us(1) {
            self.warnings.push(format!("frames come faster than {line_rate}, and wait for up to {most_late}"));
        }
    }

    fn frame(&self, record: &Record) -> Restored {
        let mut frame = Restored::of(record).expect("other links' records were left out");
        if let Some(summary) = frame.roce()
            && let Some(qpn) = self.host.new_number(&summary)
        {
            frame.renumber(&summary, qpn);
        }
        frame
    }

    /// All that makes the run differ from the capture.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Runs the frames through the core. A mismatch with the model is no error: it ends the log.
    pub fn run(&self) -> Result<ReplayLog<'_>, Error> {
        let design = design(self.host.capacity())?.on_compile(self.options.on_compile);
        let bench = design.bench(self.backend).map_err(weir_cosim::Error::from)?;
        let line_mbps = (self.options.line_rate.0 / Rate::mbps(1).0) as u32;
        let mut log = ReplayLog::new(self);
        let played = NicNode::new(bench, "nic", &self.host.setup(line_mbps)).and_then(|mut node| {
            let played = self.play(&mut node, &mut log);
            (log.cycles, log.checks) = (node.cycle().0, node.checks());
            played
        });
        match played {
            Err(weir_cosim::Error::Mismatch(mismatch)) => log.mismatch = Some(mismatch.to_string()),
            played => played?,
        }
        Ok(log)
    }

    fn play(&self, node: &mut NicNode, log: &mut ReplayLog) -> Result<(), weir_cosim::Error> {
        let (first_cycle, mut trace) = (node.cycle(), Trace::default());
        let (mut coming, mut unparsed) = (self.schedule.iter().peekable(), VecDeque::new());
        // When the latest frame came, in the run and in the capture.
        let mut latest = (Time(0), Duration::ZERO);
        loop {
            let now = (node.cycle() - first_cycle).time();
            while let Some((start, record)) = coming.next_if(|(start, _)| *start <= now) {
                let frame = self.frame(record);
                node.receive(&frame.bytes, frame.flagged);
                latest = (*start, latest.1.max(record.time.saturating_sub(self.origin)));
                unparsed.push_back((record, frame));
            }
            if now > self.end && unparsed.is_empty() {
                return node.counters().map(|counters| log.counted(counters));
            }
            let time = latest.1 + Duration::from_nanos((now - latest.0).0 / 1000);
            let step = node.step(&mut trace)?;
            trace.clear();
            step.sent.inspect(|(frame, _)| log.sent(time, frame));
            step.rate.inspect(|(index, rate)| log.paced(time, *index, *rate));
            if let Some(parsed) = node.parsed() {
                let (record, frame) = unparsed.pop_front().expect("lockstep allows no commit without a frame");
                log.parsed(record, &frame, parsed);
                let total = self.schedule.len();
                (self.options.on_progress)((total - coming.len() - unparsed.len()) as u64, total as u64);
            }
        }
    }
}
