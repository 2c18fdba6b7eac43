//! When each record of a capture reaches the core.

use std::collections::{BTreeMap, HashMap};

use weir_model::frame::len::WIRE_OVERHEAD;
use weir_model::frame::{Mac, Opcode};
use weir_model::nic::DcqcnSettings;
use weir_model::units::{Bytes, Time};
use weir_report::layout;

use super::ReplayOptions;
use super::host::{Host, Seen};
use super::record::Record;
use super::restore::{Change, Restored};

/// The core's last CNP has left this long after the last frame.
const SETTLING: Time = Time::us(3);

/// How long a run goes on after the last frame, unless `max_gap` is given.
const TAIL: Time = Time::us(100);

/// A longer gap is cut to this, without a word: every rate has recovered within a second.
pub(super) const LONGEST_GAP: Time = Time::us(3_600_000_000);

/// Five days, which cycles and picoseconds can both count.
pub(super) const LONGEST_RUN: Time = Time(120 * LONGEST_GAP.0);

/// What planning needs of a record's frame. The frame itself is restored again when it is due: filled up, a capture
/// of headers alone would take hundreds of times its size.
pub(super) struct Outline {
    pub record: Record,
    length: usize,
    changes: Vec<Change>,
    /// The sender of a PAUSE frame to the reserved address.
    pauser: Option<Mac>,
    pub seen: Option<Box<Seen>>,
}

impl Outline {
    /// The error is a record of another kind of link.
    pub(crate) fn of(record: Record) -> Result<Self, Record> {
        let Some(frame) = Restored::of(&record) else { return Err(record) };
        let seen = Seen::of(&frame).map(Box::new);
        let pauser = frame.is_global_pause().then(|| frame.macs()[1]);
        Ok(Self { record, length: frame.bytes.len(), changes: frame.changes, pauser, seen })
    }
}

/// A record, in simulated time.
pub(super) struct Arrival {
    pub record: Record,
    pub start: Time,
    /// When it has left the wire.
    pub end: Time,
    /// For a CNP: its own cut, or else the QP's next CNP if that comes while alpha lasts.
    pub alpha_matters_until: Time,
    /// It has made way for the NIC's own frames, so its start says nothing of the capture's time.
    pub is_put_off: bool,
}

pub(super) struct Schedule {
    pub arrivals: Vec<Arrival>,
    /// The simulated time at which the run ends.
    pub end: Time,
}

impl Schedule {
    /// Gives each record its time, and warns of all that will differ from the capture. There must be one.
    pub(crate) fn plan(
        mut outlines: Vec<Outline>,
        host: &Host,
        options: &ReplayOptions,
        warnings: &mut Vec<String>,
    ) -> Self {
        let own_pauses = outlines.extract_if(.., |outline| outline.pauser == Some(host.mac)).count();
        if own_pauses > 0 {
            let frames = layout::count(own_pauses, "PAUSE frame", "PAUSE frames");
            warnings.push(format!("{frames} from the NIC left out, as the core would obey them"));
        }
        let ReplayOptions { line_rate, max_gap, .. } = *options;
        let (max_time, dcqcn) = (options.max_time.unwrap_or(LONGEST_RUN), DcqcnSettings::default());
        let (cut_delay, lifetime) = (Time::us(u64::from(dcqcn.rate_reduce_monitor_period) + 1), alpha_lifetime(&dcqcn));
        let (total, mut latest) = (outlines.len(), outlines[0].record.time);
        let (mut due, mut end, mut shortened, mut changes) = (Time(0), Time(0), 0, BTreeMap::new());
        let (mut backwards, mut most_late) = (0, Time(0));
        let (mut arrivals, mut others, mut last_cnps) = (Vec::<Arrival>::new(), Vec::new(), HashMap::new());
        for Outline { record, length, changes: own, pauser, seen } in outlines {
            let gap = Time(u64::try_from(record.time.saturating_sub(latest).as_nanos() * 1000).unwrap_or(u64::MAX));
            due += gap.min(max_gap.unwrap_or(LONGEST_GAP));
            let summary = seen.map(|seen| seen.summary).filter(|it| host.addresses.contains(&it.addresses()[1]));
            let is_for_nic = summary.is_some() || pauser.is_some();
            let start = if is_for_nic { due.max(end) } else { due };
            if start > max_time {
                let left = layout::count(total - arrivals.len() - others.len(), "frame", "frames");
                warnings.push(format!("{left} left out, from frame {} on: --max-time is {max_time}", record.number));
                break;
            }
            shortened += usize::from(max_gap.is_some_and(|most| gap > most));
            backwards += usize::from(record.time < latest);
            (latest, most_late) = (latest.max(record.time), most_late.max(start - due));
            let renumbered = summary.and_then(|summary| host.new_number(&summary)).map(|_| Change::Renumbered);
            own.into_iter().chain(renumbered).for_each(|change| *changes.entry(change).or_insert(0) += 1);
            let wire = line_rate.time_for(Bytes((length + WIRE_OVERHEAD) as u64));
            let arrival = Arrival { record, start, end: start + wire, alpha_matters_until: Time(0), is_put_off: false };
            if !is_for_nic {
                others.push(arrival);
                continue;
            }
            end = arrival.end;

            let cnp = summary.filter(|it| it.opcode == Opcode::CNP.0);
            let previous = cnp.and_then(|cnp| last_cnps.insert(cnp.qpn, arrivals.len())).map(|at| &mut arrivals[at]);
            if let Some(previous) = previous.filter(|previous| start < previous.end + lifetime) {
                previous.alpha_matters_until = previous.alpha_matters_until.max(start);
            }
            arrivals.push(Arrival { alpha_matters_until: cnp.map_or(Time(0), |_| end + cut_delay), ..arrival });
        }
        for (change, count) in changes {
            let (word, meaning) = change.words();
            warnings.push(format!("{} marked `{word}`: {meaning}", layout::count(count, "frame", "frames")));
        }
        if let (1.., Some(max_gap)) = (shortened, max_gap) {
            let gaps = layout::count(shortened, "gap", "gaps");
            warnings.push(format!("{gaps} cut to {max_gap}, so rates have less time to recover; see --max-gap"));
        }
        if backwards > 0 {
            let frames = layout::count(backwards, "frame", "frames");
            warnings.push(format!("{frames} stamped before an earlier one, and replayed in the file's order"));
        }
        if most_late > Time::us(1) {
            warnings.push(format!("the NIC's frames come faster than {line_rate}, and wait for up to {most_late}"));
        }
        let arrivals = interleave(arrivals, others);
        let end = arrivals.last().map_or(end, |last| last.end);
        Self { arrivals, end: (end + max_gap.unwrap_or(TAIL)).min(max_time).max(end + SETTLING) }
    }
}

/// Fits the frames that the NIC does not act on into the gaps between its `own`. A capture of both directions, or of
/// many links, would otherwise delay those.
fn interleave(own: Vec<Arrival>, others: Vec<Arrival>) -> Vec<Arrival> {
    let (mut all, mut own) = (Vec::<Arrival>::new(), own.into_iter().peekable());
    for other in others {
        let start_after = |all: &[Arrival]| all.last().map_or(other.start, |last| last.end.max(other.start));
        let wire = other.end - other.start;
        while let Some(first) = own.next_if(|first| first.start < start_after(&all) + wire) {
            all.push(first);
        }
        let start = start_after(&all);
        all.push(Arrival { start, end: start + wire, is_put_off: start > other.start, ..other });
    }
    all.extend(own);
    all
}

/// Alpha is 0 this long after a CNP, in whatever steps it has decayed. Until then, its last bits depend on the steps.
fn alpha_lifetime(dcqcn: &DcqcnSettings) -> Time {
    let periods = f64::from(u16::MAX).ln() / (1024.0 / f64::from(dcqcn.dce_tcp_g)).ln();
    Time::us((periods as u64 + 8) * u64::from(dcqcn.dce_tcp_rtt))
}
