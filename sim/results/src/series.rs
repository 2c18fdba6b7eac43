//! Raw series, written as the run goes: `queues.csv`, `rates.csv` and `pfc.txt`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use weir_fabric::{Fabric, PfcEvent, Plan, View};
use weir_folder::{create, finish};
use weir_input::Error;
use weir_model::units::{Bytes, Time};
use weir_scenario::measure::{MAX_ROWS, Measure, priorities};

use super::ns;
use super::window::bits_per_second;

/// A file of rows of numbers.
struct Sheet {
    path: PathBuf,
    /// After an error nothing more is written, and `finish` reports it.
    writer: io::Result<BufWriter<File>>,
    rows_left: u64,
    /// The first instant that did not fit.
    cut_at: Option<Time>,
}

impl Sheet {
    fn create(path: PathBuf, header: &str) -> Result<Self, Error> {
        let mut file = create(&path)?;
        Ok(Self { writer: file.write_all(header.as_bytes()).map(|()| file), path, rows_left: MAX_ROWS, cut_at: None })
    }

    /// Writes the rows of one instant, all or none. An instant without any still counts as one.
    fn write(&mut self, now: Time, rows: usize, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        let (None, Ok(writer)) = (self.cut_at, &mut self.writer) else { return };
        let Some(rows_left) = self.rows_left.checked_sub(rows.max(1) as u64) else {
            self.cut_at = Some(now);
            return;
        };
        self.rows_left = rows_left;
        if let Err(error) = write(writer) {
            self.writer = Err(error);
        }
    }

    /// Gives a warning if the file was cut short.
    fn finish(self) -> Result<Option<String>, Error> {
        self.writer.and_then(finish).map_err(Error::file(&self.path))?;
        let name = self.path.file_name().unwrap_or_default().display();
        Ok(self.cut_at.map(|time| format!("{name} ends before {time}, at the limit of {MAX_ROWS} rows")))
    }
}

/// The series of one run.
pub(crate) struct Series<'a> {
    plan: &'a Plan,
    measure: &'a Measure,
    queues: Option<Sheet>,
    rates: Option<Sheet>,
    pfc: Option<Sheet>,
}

impl<'a> Series<'a> {
    pub(crate) fn create(plan: &'a Plan, measure: &'a Measure, folder: &Path) -> Result<Self, Error> {
        let sheet =
            |count: usize, name, header| (count > 0).then(|| Sheet::create(folder.join(name), header)).transpose();
        Ok(Self {
            plan,
            measure,
            queues: sheet(measure.queues.len(), "queues.csv", "time_ns,switch,port,peer,priority,bytes\n")?,
            rates: sheet(measure.rates.len(), "rates.csv", "time_ns,flow,acked_bytes,rate_bps,goodput_bps\n")?,
            pfc: sheet(measure.pfc.len(), "pfc.txt", "")?,
        })
    }

    pub(crate) fn watch<'f>(&'f mut self, mut fabric: Fabric<'f>) -> Fabric<'f> {
        let (plan, measure) = (self.plan, self.measure);
        let times = measure.times(plan);
        if let Some(sheet) = &mut self.queues {
            let priorities = priorities(plan);
            fabric = fabric.sample(times.clone(), move |view| record_queues(sheet, plan, measure, &priorities, view));
        }
        if let Some(sheet) = &mut self.rates {
            let mut rates = Rates::new(plan, measure);
            fabric = fabric.sample(times, move |view| rates.record(sheet, view));
        }
        if let Some(sheet) = &mut self.pfc {
            fabric = fabric.observe_pfc(move |event| record_pfc(sheet, plan, measure, event));
        }
        fabric
    }

    /// Gives a warning for each file that was cut short.
    pub(crate) fn finish(self) -> Result<Vec<String>, Error> {
        [self.queues, self.rates, self.pfc]
            .into_iter()
            .flatten()
            .filter_map(|sheet| sheet.finish().transpose())
            .collect()
    }
}

fn record_queues(sheet: &mut Sheet, plan: &Plan, measure: &Measure, priorities: &BTreeSet<u8>, view: &View) {
    sheet.write(view.now(), measure.queues.len() * priorities.len(), |out| {
        for &(node, port) in &measure.queues {
            let (now, peer) = (ns(view.now()), plan.topology().ports(node)[usize::from(port)].peer);
            for &priority in priorities {
                let Bytes(bytes) = view.queue(node, port, priority).expect("only the model's switches can be chosen");
                writeln!(out, "{now},{node},{port},{peer},{priority},{bytes}")?;
            }
        }
        Ok(())
    });
}

/// ns-3's format, in which ports count from 1.
fn record_pfc(sheet: &mut Sheet, plan: &Plan, measure: &Measure, event: &PfcEvent) {
    let &PfcEvent { time, node, port, paused, .. } = event;
    if measure.pfc.binary_search(&(node, port)).is_ok() {
        let (kind, paused) = (u8::from(plan.topology().is_switch(node)), u8::from(paused));
        sheet.write(time, 1, |out| writeln!(out, "{} {node} {kind} {} {paused}", ns(time), port + 1));
    }
}

/// Follows the chosen flows, each only while it runs.
struct Rates<'a> {
    measure: &'a Measure,
    /// Those that are not due yet, the next at the end.
    later: Vec<(Time, u32)>,
    /// Those that are due, in order, and what each had acknowledged at the last sample.
    due: Vec<(u32, Bytes)>,
}

impl<'a> Rates<'a> {
    fn new(plan: &Plan, measure: &'a Measure) -> Self {
        let mut later: Vec<_> =
            measure.rates.iter().map(|&flow| (plan.setup().flows[flow as usize].start, flow)).collect();
        later.sort_unstable_by_key(|&flow| Reverse(flow));
        Self { measure, later, due: Vec::new() }
    }

    fn record(&mut self, sheet: &mut Sheet, view: &View) {
        let (now, is_first) = (view.now(), view.now() == self.measure.from);
        if sheet.cut_at.is_some() {
            return;
        }
        while let Some((_, flow)) = self.later.pop_if(|(start, _)| *start < now) {
            self.due.push((flow, Bytes(0)));
        }
        self.due.sort();
        let mut rows = Vec::new();
        self.due.retain_mut(|(flow, before)| {
            let outcome = view.flow(*flow as usize);
            let gained = outcome.acked - std::mem::replace(before, outcome.acked);
            if outcome.start.is_some() && !is_first {
                rows.push((*flow, outcome.acked, bits_per_second(gained, self.measure.every).unwrap_or_default()));
            }
            outcome.finish.is_none() && outcome.failure.is_none()
        });
        sheet.write(now, rows.len(), |out| {
            rows.into_iter().try_for_each(|(flow, Bytes(acked), goodput)| {
                let rate = view.rate(flow as usize).map_or(String::new(), |rate| rate.0.to_string());
                writeln!(out, "{},{flow},{acked},{rate},{goodput}", ns(now))
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_file_ends_on_a_whole_instant_and_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let mut sheet = Sheet { rows_left: 5, ..Sheet::create(folder.path().join("a.csv"), "us\n").unwrap() };
        for (us, rows) in [(1, 2), (2, 2), (3, 2), (4, 1)] {
            sheet.write(Time::us(us), rows, |out| (0..rows).try_for_each(|_| writeln!(out, "{us}")));
        }
        assert!(sheet.finish().unwrap().unwrap().starts_with("a.csv ends before 3 us"));
        assert_eq!(std::fs::read_to_string(folder.path().join("a.csv")).unwrap(), "us\n1\n1\n2\n2\n");
    }
}
