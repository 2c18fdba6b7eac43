//! The model of the whole switch, held against the hardware in every cycle.
//!
//! It is told which frames come in and when. From the hardware it takes only the order of the data classes at an output,
//! and when frames move from their inputs to their outputs.
//!
//! It computes each fate, port, detour, mark, pause, notice and output byte, and the cycle of each. The order of the classes
//! must be fair, and an output that idles while it may send is a mismatch.

use std::collections::VecDeque;

use weir_fabric::Holdings;
use weir_model::classify::{Integrity, Kind};
use weir_model::frame::{Lid, Notice, Roce};
use weir_model::switch::registers::PortCounters;
use weir_model::switch::{Audience, Capacity, Pool, Settings, classify};
use weir_model::units::{Bytes, Cycles, Time};

use super::crossbar::Crossbar;
use super::deflection::Deflection;
use super::input::{ADMISSION, Class, Held, Input, route};
use super::output::{Output, Read};
use super::probe::{Decision, NoticeFate, Receiving, Sending};
use super::queue::{GAUGED_LENGTH_AGE, LENGTH_AGE};
use super::{DUE, Detour, Event, Fate, Notifier, pop_if};
use crate::checker::Checker;
use crate::{Error, Trace};

/// How old the pool is, in cycles, that an admission sees.
const ADMISSION_AGE: u64 = 6;
/// And a decision to pause or resume.
const PAUSE_AGE: u64 = 3;
/// From a frame's first read to its release at its input.
const RELEASE: u64 = 5;

/// A data frame that an output has begun to read.
struct Departure {
    due: u64,
    input: usize,
    class: usize,
    bytes: Bytes,
}

/// What happens to an account in one cycle.
#[derive(Clone, Copy, Default)]
struct Change {
    admitted: bool,
    released: Bytes,
}

pub(super) struct Lockstep {
    pub checker: Checker,
    pub counters: Vec<PortCounters>,
    pub settings: Settings,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    crossbar: Crossbar,
    pub notifier: Option<Notifier>,
    pub deflection: Option<Deflection>,
    pool: Pool,
    /// The pool at the start of each recent cycle.
    history: [Pool; 8],
    departures: VecDeque<Departure>,
    /// By input and class; `changed` has a bit for each input that has any.
    changes: Vec<[Change; 8]>,
    changed: u32,
    /// A bit for each input and each output that may have something to do. The others must only be silent.
    busy_inputs: u32,
    busy_outputs: u32,
    spare: Vec<Vec<u8>>,
}

impl Lockstep {
    /// The model of a switch that forwards from the cycle `start`.
    pub(super) fn new(name: &str, capacity: &Capacity, settings: &Settings, start: Cycles) -> Result<Self, Error> {
        let (ports, pool) = (settings.ports.len(), settings.pool()?);
        Ok(Self {
            checker: Checker::new(name),
            counters: vec![PortCounters::default(); ports],
            settings: settings.clone(),
            inputs: (0..ports).map(|port| Input::new(capacity, settings, port)).collect(),
            outputs: (0..ports).map(|port| Output::new(capacity, settings, port)).collect(),
            crossbar: Crossbar::new(capacity, settings),
            notifier: Notifier::new(capacity, settings, start.0),
            deflection: Deflection::new(settings, start.0),
            pool,
            history: [pool; 8],
            departures: VecDeque::new(),
            changes: vec![Default::default(); ports],
            changed: 0,
            busy_inputs: 0,
            busy_outputs: 0,
            spare: Vec::new(),
        })
    }

    pub(super) fn longest_queue(&self, port: usize) -> Bytes {
        self.outputs[port].longest_queue()
    }

    pub(super) fn peak_queue(&self, port: usize) -> Bytes {
        self.outputs[port].peak
    }

    #[inline]
    pub(super) fn is_input_busy(&self, port: usize) -> bool {
        (self.busy_inputs | self.changed) >> port & 1 == 1
    }

    #[inline]
    pub(super) fn is_output_busy(&self, port: usize) -> bool {
        self.busy_outputs >> port & 1 == 1
    }

    /// Whether it holds no frame and no pause, and its gauges have forgotten all traffic.
    pub(super) fn is_idle(&self, now: u64) -> bool {
        self.busy_inputs | self.busy_outputs == 0
            && self.departures.is_empty()
            && self.inputs.iter().all(|input| input.coming.is_empty() && now >= input.store.free_at)
            && self.outputs.iter().all(|output| output.pauses.have_ended(now))
            && self.notifier.as_ref().is_none_or(Notifier::is_at_rest)
    }

    /// The accounts and queues of the lossless classes, each under its lowest priority.
    pub(super) fn holdings(&self, time_of: impl Fn(Cycles) -> Time) -> Holdings {
        let mut holdings = Holdings::new(self.pool);
        for ((port, input), output) in (0..).zip(&self.inputs).zip(&self.outputs) {
            for (index, class) in input.classes.iter().enumerate().filter(|(_, class)| class.pausable != 0) {
                let priority = class.pausable.trailing_zeros() as u8;
                holdings.add_account(
                    port,
                    priority,
                    class.account,
                    class.allowance,
                    input.turned_at.map_or(Time(0), &time_of),
                );
                output.queues[index]
                    .frames()
                    .for_each(|frame| holdings.add_queued(port, priority, frame.input as u16, frame.len()));
            }
        }
        holdings
    }

    /// A port's MAC has been given a frame.
    pub(super) fn expect(&mut self, port: usize, frame: &[u8], flagged: bool) {
        let mut bytes = self.spare.pop().unwrap_or_default();
        frame.clone_into(&mut bytes);
        self.inputs[port].coming.push_back((bytes, flagged));
    }

    /// A beat of the oldest such frame came in.
    pub(super) fn take_beat(&mut self, port: usize, is_last: bool) {
        let extent = self.inputs[port].store.write(self.checker.cycle.0, is_last);
        let Some((bytes, flagged)) = pop_if(&mut self.inputs[port].coming, |_| is_last) else { return };
        let (now, headers) = (self.checker.cycle.0, classify(&bytes, flagged, &self.settings));
        if (headers.summary.integrity, headers.summary.kind) == (Integrity::Good, Kind::Pause) {
            self.outputs[port].pauses.receive(now, &headers);
            self.busy_outputs |= 1 << port;
        }
        self.inputs[port].parsed.push_back((Held { bytes, input: port, cycle: now + ADMISSION }, headers, extent));
        self.busy_inputs |= 1 << port;
    }

    /// Starts a cycle. Next check the inputs that are busy or not silent, then such outputs, and
    /// then [`end`](Self::end) it.
    #[inline]
    pub(super) fn begin(&mut self, now: Cycles) {
        self.checker.cycle = now;
        self.history[now.0 as usize % 8] = self.pool;
        while let Some(&Departure { input, class, bytes, .. }) =
            self.departures.front().filter(|next| next.due == now.0)
        {
            self.departures.pop_front();
            self.changes[input][class].released += bytes;
            self.changed |= 1 << input;
        }
    }

    #[inline]
    pub(super) fn end(&mut self) {
        let now = self.checker.cycle.0;
        if let Some(notifier) = &mut self.notifier {
            notifier.end(now, |output, class| self.outputs[output].queues[class].known_length(now, GAUGED_LENGTH_AGE));
        }
    }

    /// Checks an input's commits and takes its step.
    #[inline]
    pub(super) fn check_input(
        &mut self,
        port: usize,
        seen: Receiving,
        trace: &mut Trace,
        report: &mut impl FnMut(Event),
    ) -> Result<(), Error> {
        let now = self.checker.cycle.0;
        let expected = self.inputs[port].decided.take();
        if expected.is_some() || seen.decision.is_some() {
            let subject = format_args!("port {port}, the received frame's fate");
            self.checker.same(subject, expected.map(|(decision, _)| decision), seen.decision)?;
            if self.deflection.is_some() || seen.detour != Ok(Detour::Untaken) {
                self.check_detour(port, seen.detour, trace, report)?;
            }
            if let Some(fate) = expected.and_then(|(decision, bytes)| self.record(port, decision, bytes, trace)) {
                report(Event::Dropped { port, fate });
            }
            if let Some((Decision::Forward { port: output, class }, _)) = expected
                && let Some(frame) = self.inputs[port].admitted.take()
            {
                self.sight(&frame, output, class);
                self.outputs[output].enqueue(class, Held { cycle: now, ..frame });
                self.crossbar.expect(port, output);
                self.busy_outputs |= 1 << output;
            }
        }
        if let Some(extent) = self.inputs[port].dropped.take() {
            self.inputs[port].store.drop(now, extent);
        }
        self.crossbar.check_move(&mut self.checker, (port, &mut self.inputs[port]), &mut self.outputs, seen.moved)?;
        if seen.notice.is_some() || !self.inputs[port].due.is_empty() {
            self.check_notice(port, seen.notice, trace, report)?;
        }
        if self.inputs[port].parsed.front().is_some_and(|(frame, ..)| frame.cycle == now) {
            self.decide(port);
        }
        if self.changed >> port & 1 == 1 {
            self.settle_accounts(port);
        }
        self.busy_inputs &= !(u32::from(self.inputs[port].is_idle()) << port);
        Ok(())
    }

    /// Checks an output's commit and `tvalid`, and takes its step.
    #[inline]
    pub(super) fn check_output(&mut self, port: usize, seen: Sending, trace: &mut Trace) -> Result<(), Error> {
        self.busy_outputs &= !(u32::from(self.outputs[port].is_idle()) << port);
        self.crossbar.check_waits(&mut self.checker, &self.inputs, (port, &mut self.outputs[port]))?;
        let Some(read) = self.outputs[port].step(&mut self.checker, seen, &mut self.spare)? else { return Ok(()) };
        let (Checker { cycle, node, .. }, counters) = (&self.checker, &mut self.counters[port]);
        if let (Some(notifier), Read::Stored { bytes, .. } | Read::Notice(bytes)) = (&mut self.notifier, &read) {
            notifier.send(cycle.0, port, *bytes);
        }
        match read {
            Read::Stored { input, class, bytes, queue, marked } => {
                self.departures.extend((class != 0).then_some(Departure {
                    due: cycle.0 + RELEASE,
                    input,
                    class,
                    bytes,
                }));
                count(&mut counters.tx_packets_phy);
                if marked {
                    count(&mut counters.tx_ecn_marked);
                }
                let (verb, Bytes(bytes), Bytes(queue)) = (if marked { "mark" } else { "send" }, bytes, queue);
                let line = format_args!("{verb} port={port} bytes={bytes} from={input} class={class} queue={queue}");
                trace.line(*cycle, node, line);
            }
            Read::Notice(_) => {
                count(&mut counters.tx_packets_phy);
                count(&mut counters.tx_notices);
                trace.line(*cycle, node, format_args!("send port={port} notice"));
            }
            Read::Pfc(pfc) => {
                count(&mut counters.tx_packets_phy);
                count(&mut counters.tx_pause_ctrl_phy);
                for (priority, quanta) in pfc.pauses() {
                    let verb = if quanta == 0 { "resume" } else { "pause" };
                    trace.line(*cycle, node, format_args!("{verb} port={port} priority={priority}"));
                }
            }
        }
        Ok(())
    }

    /// Checks every byte of a frame whose last beat has left.
    pub(super) fn check_frame(&mut self, port: usize, sent: &[u8]) -> Result<(), Error> {
        let expected = self.outputs[port].leaving.pop_front().map(|(_, frame)| frame.bytes).unwrap_or_default();
        self.checker.same(format_args!("port {port}, the sent frame's length"), expected.len(), sent.len())?;
        if expected != sent {
            for (at, (expected, sent)) in expected.iter().zip(sent).enumerate() {
                self.checker.same(format_args!("port {port}, byte {at} of the sent frame"), expected, sent)?;
            }
        }
        self.spare.push(expected);
        Ok(())
    }

    fn pool_of(&self, cycles_ago: u64) -> Pool {
        self.history[self.checker.cycle.0.wrapping_sub(cycles_ago) as usize % 8]
    }

    fn decide(&mut self, port: usize) {
        let (was, input) = (self.pool_of(ADMISSION_AGE), &mut self.inputs[port]);
        let Some((mut frame, headers, extent)) = input.parsed.pop_front() else { return };
        input.summary = headers.summary;
        let admitted = route(&self.settings, port, &headers).and_then(|(usual, class)| {
            let detour =
                self.deflection.as_mut().filter(|_| headers.audience == Audience::Host).and_then(|deflection| {
                    let switch = (&self.settings, &self.outputs[..]);
                    deflection.steer(self.checker.cycle.0, switch, (&mut frame, &headers.summary), (usual, class))
                });
            input.detour = detour.map(|detour| (usual, detour));
            let output = detour.map_or(usual, |detour| detour.port.into());
            let queue = self.outputs[output].queues[class].known_length(self.checker.cycle.0, LENGTH_AGE);
            let is_short = detour.is_none() && self.settings.ports[output].allowance.is_short(queue);
            input.admit((&frame, extent), class, is_short, &was, &mut self.pool).map(|()| (output, class))
        });
        match admitted {
            Ok((output, class)) => {
                input.decided = Some((Decision::Forward { port: output, class }, frame.len()));
                input.admitted = Some(frame);
                self.changes[port][class].admitted = true;
                self.changed |= 1 << port;
            }
            Err(fate) => {
                input.decided = Some((Decision::End(fate), frame.len()));
                input.dropped = Some(extent);
                self.spare.push(frame.bytes);
            }
        }
    }

    /// Checks, counts and traces the detour of the frame that was decided in the cycle before, or that it has none.
    fn check_detour(
        &mut self,
        port: usize,
        seen: Result<Detour, u64>,
        trace: &mut Trace,
        report: &mut impl FnMut(Event),
    ) -> Result<(), Error> {
        let (input, counters) = (&mut self.inputs[port], &mut self.counters[port]);
        let taken = input.detour.take();
        let expected =
            taken.map_or(Detour::Untaken, |(_, detour)| if detour.is_new { Detour::Begun } else { Detour::Followed });
        self.checker.same(format_args!("port {port}, the received frame's detour"), Ok(expected), seen)?;
        let Some((usual, detour)) = taken else { return Ok(()) };
        count(&mut counters.rx_deflected_packets);
        if detour.is_new {
            count(&mut counters.rx_deflected_messages);
            report(Event::Deflected { port });
        }
        let verb = if detour.is_new { "deflect" } else { "follow" };
        let (lid, qpn, to) = (input.summary.destination as u16, input.summary.qpn, detour.port);
        let line = format_args!("{verb} port={port} lid={lid} qpn={qpn} usual={usual} to={to}");
        trace.line(self.checker.cycle, &self.checker.node, line);
        Ok(())
    }

    /// Shows the notifier the frame that was admitted in the cycle before.
    fn sight(&mut self, frame: &Held, output: usize, class: usize) {
        let (now, port) = (self.checker.cycle.0, frame.input);
        let (Some(notifier), Input { summary, due, .. }) = (&mut self.notifier, &mut self.inputs[port]) else { return };
        let last_beat = now - ADMISSION - 1;
        due.extend(
            notifier.sight(now, port, (output, class), summary, &frame.bytes).map(|notice| (last_beat + DUE, notice)),
        );
    }

    /// Checks, counts and traces what becomes of the notice that is due now, if one is.
    fn check_notice(
        &mut self,
        port: usize,
        seen: Option<NoticeFate>,
        trace: &mut Trace,
        report: &mut impl FnMut(Event),
    ) -> Result<(), Error> {
        let (cycle, due) = (self.checker.cycle, &mut self.inputs[port].due);
        let notice = due.front().filter(|(due, _)| *due == cycle.0).map(|(_, notice)| *notice);
        let begun = notice.map(|notice| self.outputs[port].notices.begin(cycle.0, notice));
        let expected = begun.map(|begun| if begun { NoticeFate::Begun } else { NoticeFate::Dropped });
        self.checker.same(format_args!("port {port}, the notice"), expected, seen)?;
        let Some(Roce { path, bth, notice: Notice { load, share, .. }, .. }) = notice else { return Ok(()) };
        due.pop_front();
        let verb = if begun == Some(true) {
            self.busy_outputs |= 1 << port;
            report(Event::Noticed { port });
            "notice"
        } else {
            count(&mut self.counters[port].tx_notice_discards);
            "surplus"
        };
        let (Lid(lid), qpn, mbps) = (Lid::of(path.dest_ip), bth.psn.value(), share.0 >> 4);
        trace.line(
            cycle,
            &self.checker.node,
            format_args!("{verb} port={port} lid={lid} qpn={qpn} load={load} mbps={mbps}"),
        );
        Ok(())
    }

    /// After a cycle's admission: its releases, and then the pause decisions.
    fn settle_accounts(&mut self, port: usize) {
        let (was, input) = (self.pool_of(PAUSE_AGE), &mut self.inputs[port]);
        let mut turned = false;
        for (Class { account, allowance, .. }, change) in input.classes.iter_mut().zip(&mut self.changes[port]).skip(1)
        {
            let Change { admitted, released } = std::mem::take(change);
            account.release(released, allowance, &mut self.pool);
            turned |= admitted && account.pause(was.threshold(allowance), allowance);
            turned |= released != Bytes(0) && account.resume(was.threshold(allowance), allowance);
        }
        self.changed &= !(1 << port);
        if turned {
            input.turned_at = Some(self.checker.cycle);
            self.outputs[port].pauses.want(self.checker.cycle.0, input.pausing());
            self.busy_outputs |= 1 << port;
        }
    }

    /// Counts and traces a decision, and gives its cause if it is a drop.
    fn record(&mut self, port: usize, decision: Decision, Bytes(bytes): Bytes, trace: &mut Trace) -> Option<Fate> {
        let (Checker { cycle, node, .. }, counters) = (&self.checker, &mut self.counters[port]);
        count(&mut counters.rx_packets_phy);
        if let Decision::Forward { port: to, class } = decision {
            trace.line(*cycle, node, format_args!("queue port={port} bytes={bytes} to={to} class={class}"));
        }
        let Decision::End(fate) = decision else { return None };
        count(match fate {
            Fate::Pause => &mut counters.rx_pause_ctrl_phy,
            Fate::Errored => &mut counters.rx_crc_errors_phy,
            Fate::Oversized => &mut counters.rx_oversize_pkts_phy,
            Fate::Truncated => &mut counters.rx_undersize_pkts_phy,
            Fate::NotIp => &mut counters.rx_not_ip,
            Fate::Unroutable => &mut counters.rx_unroutable,
            Fate::BufferFull => &mut counters.rx_discards_phy,
            Fate::StorageFull => &mut counters.rx_storage_discards,
            _ => return None,
        });
        if fate == Fate::Pause {
            trace.line(*cycle, node, format_args!("pfc port={port}"));
            return None;
        }
        trace.line(*cycle, node, format_args!("drop port={port} bytes={bytes} cause={fate:?}"));
        Some(fate)
    }
}

fn count(counter: &mut u32) {
    *counter = counter.wrapping_add(1);
}
