//! A capture, through the hardware NIC.
//!
//! ```text
//! file --> records --> frames --> the NIC's addresses and QPs --> the core, in lockstep --> log
//! ```

mod absence;
mod capture;
mod erf;
mod host;
mod log;
mod record;
mod restore;
mod schedule;
mod tunnel;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use weir_cosim::nic::{NicNode, design};
use weir_cosim::{Backend, Trace};
use weir_input::Error;
use weir_model::units::{Cycles, Rate, Time};
use weir_report::layout;

use capture::Capture;
use host::Host;
pub use log::ReplayLog;
use record::Record;
use restore::Restored;
use schedule::{Arrival, LONGEST_GAP, LONGEST_RUN, Outline, Schedule};

/// rust-hdl's simulator takes minutes for this many frames.
const MANY_FRAMES: usize = 2000;

/// How a capture is replayed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// The NIC's addresses, at most one of each version. If there is none, they are taken from the capture.
    pub nic: Vec<IpAddr>,
    /// The NIC's link.
    pub line_rate: Rate,
    /// A longer wait between two frames is cut to this. The run goes on for as long after the last, or else for 100 us.
    pub max_gap: Option<Time>,
    /// Frames that would come later are left out.
    pub max_time: Option<Time>,
    /// Idle cycles are simulated too, which changes only how long the run takes.
    pub every_cycle: bool,
    /// What simulates the hardware.
    pub backend: Backend,
    /// Called with a core's name before Verilator compiles it.
    pub on_compile: fn(&str),
    /// Called with the frames that the core has parsed, and the frames in all.
    pub on_progress: fn(u64, u64),
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self {
            nic: Vec::new(),
            line_rate: Rate::gbps(100),
            max_gap: None,
            max_time: None,
            every_cycle: false,
            backend: Backend::Compiled,
            on_compile: |_| (),
            on_progress: |_, _| (),
        }
    }
}

/// A capture that has been read, and is ready to run.
pub struct Replay {
    options: ReplayOptions,
    host: Host,
    /// The time of the capture's first frame.
    origin: Duration,
    schedule: Schedule,
    warnings: Vec<String>,
}

impl Replay {
    /// Reads a pcap or pcapng file, and learns the NIC and its QPs from it.
    pub fn load(path: &Path, options: ReplayOptions) -> Result<Self, Error> {
        let refuse = |why: String| Error::Input(format!("{}: {why}", path.display()));
        let Rate(rate) = options.line_rate;
        if !(Rate::gbps(1).0..=Rate::gbps(100).0).contains(&rate) || !rate.is_multiple_of(Rate::mbps(1).0) {
            return Err(Error::Input(format!("--line-rate is {}, not whole Mb/s from 1 to 100 Gb/s", Rate(rate))));
        }
        if options.max_gap > Some(LONGEST_GAP) || options.max_time > Some(LONGEST_RUN) {
            return Err(Error::Input("--max-gap can be at most an hour, and --max-time five days".into()));
        }
        let Capture { records, is_cut_short } = Capture::read(path)?;
        let cut_short = is_cut_short.then(|| format!("the file ends in the middle of frame {}", records.len() + 1));
        let origin = records.first().map_or(Duration::ZERO, |record| record.time);
        let mut foreign = Vec::new();
        let outline = |record| Outline::of(record).map_err(|record| foreign.push(record)).ok();
        let outlines: Vec<_> = records.into_iter().filter_map(outline).collect();
        let mut warnings: Vec<_> = cut_short.into_iter().chain(absence::foreign(&foreign)).collect();

        let seen: Vec<_> = outlines.iter().filter_map(|outline| outline.seen.as_deref()).collect();
        if seen.is_empty() {
            let snapped = outlines.iter().any(|Outline { record, .. }| record.length > record.bytes.len());
            let snapped =
                snapped.then(|| "frames are cut by the snap length, so capture 128 bytes or more".to_string());
            let none = format!(
                "it has {}, and no whole one of RoCEv2",
                layout::count(outlines.len(), "Ethernet frame", "Ethernet frames")
            );
            let contents = absence::contents(outlines.iter().map(|outline| &outline.record));
            return Err(refuse([none].into_iter().chain(contents).chain(warnings).chain(snapped).join("; ")));
        }
        let host = Host::learn(&seen, &options.nic).map_err(refuse)?;
        warnings.extend(host.strays(&seen));
        let schedule = Schedule::plan(outlines, &host, &options, &mut warnings);
        if options.backend == Backend::Native && schedule.arrivals.len() > MANY_FRAMES {
            let slow = "rust-hdl's simulator takes minutes for a few thousand frames";
            warnings.push(format!(
                "{slow}; the other back ends are over 100 times as fast, and --max-time replays only the first"
            ));
        }
        Ok(Self { options, host, origin, schedule, warnings })
    }

    fn frame(&self, record: &Record) -> Restored {
        let mut frame = Restored::of(record).expect("other links' records were left out");
        if let Some(summary) = frame.roce()
            && let Some(qpn) = self.host.new_number(&summary)
        {
            frame.renumber(qpn);
        }
        frame
    }

    /// All that makes the run differ from the capture.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Runs the frames through the core. A mismatch with the model is no error: it ends the log.
    pub fn run(&self) -> Result<ReplayLog<'_>, Error> {
        let design = design(self.host.capacity()).map_err(Error::hardware)?.on_compile(self.options.on_compile);
        let bench = design.bench(self.options.backend).map_err(Error::hardware)?;
        let line_mbps = (self.options.line_rate.0 / Rate::mbps(1).0) as u32;
        let mut log = ReplayLog::new(self);
        let played = NicNode::new(bench, "nic", &self.host.setup(line_mbps)).and_then(|mut node| {
            let played = self.play(&mut node, &mut log);
            (log.cycles, log.checks) = (node.cycle().0 - log.skipped_cycles, node.checks());
            played
        });
        log.sort_frames();
        match played {
            Err(weir_cosim::Error::Mismatch(mismatch)) => log.mismatch = Some(mismatch.to_string()),
            played => played.map_err(Error::hardware)?,
        }
        Ok(log)
    }

    fn play(&self, node: &mut NicNode, log: &mut ReplayLog) -> Result<(), weir_cosim::Error> {
        let (first_cycle, mut trace) = (node.cycle(), Trace::default());
        let cycle_at = |time| first_cycle + Cycles::covering(time);
        let Schedule { arrivals, end } = &self.schedule;
        let (mut coming, mut unparsed) = (arrivals.iter().peekable(), VecDeque::new());
        // When the latest frame came, in the run and in the capture.
        let mut latest = (Time(0), Duration::ZERO);
        node.only_listen(first_cycle);
        loop {
            let before = node.cycle();
            if !self.options.every_cycle && node.idle_until() > before {
                node.skip_towards(cycle_at(coming.peek().map_or(*end, |arrival| arrival.start)))?;
                log.skipped_cycles += (node.cycle() - before).0;
            }
            let now = (node.cycle() - first_cycle).time();
            while let Some(arrival @ Arrival { record, start, .. }) = coming.next_if(|arrival| arrival.start <= now) {
                let frame = self.frame(record);
                node.receive(&frame.bytes, frame.flagged);
                node.only_listen(cycle_at(arrival.alpha_matters_until));
                if !arrival.is_put_off {
                    latest = (*start, latest.1.max(record.time.saturating_sub(self.origin)));
                }
                unparsed.push_back((record, frame));
            }
            if now > *end && unparsed.is_empty() {
                return node.counters().map(|counters| log.counted(counters));
            }
            let time = latest.1 + Duration::from_nanos((now - latest.0).0 / 1000);
            let step = node.step(&mut trace)?;
            trace.clear();
            step.rate.inspect(|(index, rate)| log.paced(time, *index, *rate));
            step.sent.inspect(|(frame, _)| log.sent(time, frame));
            if let Some(parsed) = node.parsed() {
                let (record, frame) = unparsed.pop_front().expect("lockstep allows no commit without a frame");
                log.parsed(record, &frame, parsed);
                let total = arrivals.len();
                (self.options.on_progress)((total - coming.len() - unparsed.len()) as u64, total as u64);
            }
        }
    }
}
