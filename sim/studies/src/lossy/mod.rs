//! RoCE without PFC: lossless against lossy fabrics, over sizes of buffer.

mod bounds;
mod features;
mod measures;
mod sweep;

use weir_input::Error;
use weir_report::plot::{Axis, Level, Plot};

use self::bounds::Bound;
use self::measures::{CULPRITS, GOODPUT, LOSS, SHORT_TAIL, SLOWDOWN, TIMEOUTS, VICTIM};
use self::sweep::{Buffer, Sweep, plot};
use super::Study;
use super::bench::{Bench, Case};
use super::evidence::{Cell, Conclusion, Evidence, Finding, Row, Table};
use super::lines::Rows;

pub(super) const STUDY: Study = Study {
    name: "lossy",
    question: "Does RoCE keep its performance without PFC?",
    paper: "Shpiner et al., RoCE Rocks without PFC, KBNets 2017, doi:10.1145/3098583.3098588",
    claim: "RoCEv2's congestion control throttles senders, so the fabric need not be lossless: loss stays small and \
            performance holds. The workloads and thresholds that test this here are Weir's own.",
    seeds: 3,
    gather,
};

/// The buffer that the scenarios have.
const USUAL: Buffer = Buffer(1024);
/// Performance holds if this percentage of PFC's is kept.
const KEPT: f64 = 95.0;
/// Loss is small up to this percentage of the data packets.
const SMALL_LOSS: f64 = 1.0;
/// A victim is stalled with this percentage of its goodput alone, and spared with the next.
const STALLED: f64 = 50.0;
const SPARED: f64 = 90.0;
/// The least that go-back-N under congestion control loses without PFC in IRN's simulations, as a percentage.
const IRN_PENALTY: f64 = 135.0;

/// What the hosts run. A sweep has two rows for each: with PFC, and then without.
#[derive(Clone, Copy, Debug)]
enum Hosts {
    /// The paper's.
    Dcqcn,
    DcqcnSelective,
    Bare,
    BareSelective,
}

impl Hosts {
    const ALL: [Self; 4] = [Self::Dcqcn, Self::DcqcnSelective, Self::Bare, Self::BareSelective];
    const WITH_DCQCN: [Self; 2] = [Self::Dcqcn, Self::DcqcnSelective];

    fn cases(self, workload: &Case) -> [(String, Case); 2] {
        let selective = "recovery.kind=selective-repeat";
        let case = match self {
            Self::Dcqcn => workload.clone(),
            Self::DcqcnSelective => workload.set(selective),
            Self::Bare => workload.cc("none"),
            Self::BareSelective => workload.cc("none").set(selective),
        };
        [(format!("PFC, {}", self.label()), case.set("switch.pfc=true")), (format!("Lossy, {}", self.label()), case)]
    }

    fn label(self) -> &'static str {
        match self {
            Self::Dcqcn => "DCQCN, go-back-N",
            Self::DcqcnSelective => "DCQCN, selective repeat",
            Self::Bare => "no control, go-back-N",
            Self::BareSelective => "no control, selective repeat",
        }
    }

    fn lossless(self, table: &Table) -> &[Cell] {
        &table.rows[2 * self as usize].cells
    }

    fn lossy(self, table: &Table) -> &[Cell] {
        &table.rows[2 * self as usize + 1].cells
    }

    /// The lossy fabric's figure as a percentage of the lossless one's.
    fn kept(self, table: &Table) -> Vec<Cell> {
        percent(self.lossy(table), self.lossless(table))
    }
}

fn percent(parts: &[Cell], wholes: &[Cell]) -> Vec<Cell> {
    parts.iter().zip(wholes).map(|(part, whole)| part.percent_of(whole)).collect()
}

/// The study as far as it has got.
struct Lossy<'a> {
    bench: &'a Bench<'a>,
    buffers: &'a [Buffer],
    evidence: Evidence,
    /// How much of PFC's performance each workload keeps.
    kept: Vec<Row>,
}

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let kib = bench.either(&[256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768][..], &[256, 1024, 32_768]);
    let buffers: Vec<_> = kib.iter().copied().map(Buffer).collect();
    let workload = |name, shortened| Case::new(name).set(bench.either("", shortened));
    let incast = workload("lossy-incast", "flows.0.size=250KB");
    let victim = workload("lossy-victim", "stop=500us");
    let web_search = workload("lossy-websearch", "traffic.0.duration=100us");

    let mut study = Lossy { bench, buffers: &buffers, evidence: Evidence::default(), kept: Vec::new() };
    study.incast(&incast)?;
    study.evidence.sections.push(features::section(bench, &incast)?);
    study.victim(&victim)?;
    study.timeouts(&victim)?;
    study.web_search(&web_search)?;
    study.thresholds(&incast, &web_search)?;
    Ok(study.finish())
}

impl<'a> Lossy<'a> {
    fn incast(&mut self, workload: &Case) -> Result<(), Error> {
        let sweep = self.sweep("incast", workload, &Hosts::ALL)?;
        let (goodput, loss) = (sweep.table(GOODPUT), sweep.table(LOSS));
        self.headline(&goodput, &loss);
        self.performance("Incast", "goodput", |hosts| hosts.kept(&goodput));
        let subject = "Incast, no control, go-back-N: the lossy fabric keeps";
        self.check(subject, Bound::AtLeast(KEPT), "of PFC's goodput", &Hosts::Bare.kept(&goodput));
        self.loss("Incast", &loss);
        let method = "16 hosts write to one, all at once. Goodput is their payload over the time until the last ends. \
                      PFC runs with its own defaults. \"No room\" means that its headroom exceeds the buffer, and \
                      \"flows fail\" that some did not finish under one seed or more.";
        let plots = vec![self.plot("Incast: goodput", &goodput), self.plot("Incast: loss", &loss)];
        self.evidence.section("Incast", method, vec![goodput, loss], plots);
        Ok(())
    }

    /// The incast as its scenario has it.
    fn headline(&mut self, goodput: &Table, loss: &Table) {
        let column = self.buffers.iter().position(|buffer| *buffer == USUAL).expect("every sweep has the usual buffer");
        let describe = |hosts: Hosts| {
            let [lossy, lossless] = [hosts.lossy(goodput), hosts.lossless(goodput)].map(|row| row[column].show(1));
            let (kept, loss) = (hosts.kept(goodput)[column].show(1), hosts.lossy(loss)[column].show(1));
            match hosts.lossy(goodput)[column].missing {
                Some(why) => why.into(),
                None => format!("it drops {loss}% and keeps {kept}% ({lossy} of {lossless} Gb/s)"),
            }
        };
        let drops = Hosts::Dcqcn.lossy(loss)[column].mean() > Some(0.0);
        self.evidence.findings.push(Finding {
            statement: format!(
                "Incast at {USUAL}, DCQCN, go-back-N: the lossy fabric drops packets, yet keeps at least {KEPT}% of \
                 PFC's goodput."
            ),
            verdict: Conclusion::of([drops && Hosts::Dcqcn.kept(goodput)[column].mean() >= Some(KEPT)]),
            result: format!("With DCQCN {}. With no control {}.", describe(Hosts::Dcqcn), describe(Hosts::Bare)),
        });
    }

    fn victim(&mut self, workload: &Case) -> Result<(), Error> {
        let apart = self.sweep("victim", workload, &Hosts::ALL)?;
        let near =
            self.sweep("near-victim", &workload.set("flows.0.to=9 traffic.0.from=1-3,10-11"), &Hosts::WITH_DCQCN)?;
        let (mut goodput, incasts, near) = (apart.table(VICTIM), apart.table(CULPRITS), near.table(VICTIM));
        let idle = vec![("Alone on the idle fabric".into(), workload.set("traffic.0.start=1s"))];
        let alone = Sweep::run(self.bench, "alone", self.buffers, idle)?.table(VICTIM).rows.remove(0);

        let tests = [
            ("Victim, DCQCN, go-back-N: PFC leaves it", Bound::AtMost(STALLED), Hosts::Dcqcn.lossless(&goodput)),
            ("Victim, DCQCN, go-back-N: without PFC it keeps", Bound::AtLeast(SPARED), Hosts::Dcqcn.lossy(&goodput)),
            ("Near victim, DCQCN, go-back-N: PFC leaves it", Bound::AtMost(STALLED), Hosts::Dcqcn.lossless(&near)),
            ("Near victim, DCQCN, go-back-N: without PFC it keeps", Bound::AtLeast(SPARED), Hosts::Dcqcn.lossy(&near)),
        ];
        for (subject, bound, cells) in tests {
            self.check(subject, bound, "of its goodput alone", &percent(cells, &alone.cells));
        }
        self.performance("Repeated incasts", "goodput", |hosts| hosts.kept(&incasts));

        let plots = vec![
            self.plot("A victim that shares an uplink with incasts", &goodput),
            self.plot("The incasts beside that victim", &incasts),
        ];
        goodput.rows.push(alone);
        let method = "Every 500 us, six hosts write 800 KB each to one, on new QPs. The victim is flow 0, which is \
                      endless. It shares its rack's uplink with three of them, and no link of its path is \
                      oversubscribed. Every goodput is over the same interval, from 0 to the stop time.";
        self.evidence.section("Victim", method, vec![goodput, incasts], plots);
        let method = "The same, but the victim's receiver is in the rack of the incasts' receiver, in place of one of \
                      their senders. It enters the congested switch by an input that they fill. PFC pauses that \
                      whole input. Without PFC the switch spares the packets of a short queue.";
        let plots = vec![self.plot("A victim that shares the congested switch's input", &near)];
        self.evidence.section("Near victim", method, vec![near], plots);
        Ok(())
    }

    fn timeouts(&mut self, workload: &Case) -> Result<(), Error> {
        let cases = [
            ("Adaptive, from the default floor", ""),
            ("Adaptive, from 65 us", "recovery.min_timeout=65us"),
            ("Adaptive, from 500 us", "recovery.min_timeout=500us"),
            ("Fixed at 10 ms, beyond the run", "recovery.adaptive_timeout=false"),
        ];
        let cases = cases.map(|(label, change)| (label.into(), workload.set(change))).into();
        let sweep = Sweep::run(self.bench, "timeout", self.buffers, cases)?;
        let tables = [CULPRITS, TIMEOUTS].map(|measure| sweep.table(measure));
        let plots = vec![plot("Repeated incasts without PFC, by timeout", &tables[0], self.buffers, Rows::Apart)];
        let method = "The victim's scenario without PFC, under DCQCN and go-back-N. A short timeout mends the loss of \
                      a message's end soon, but sends packets again that only wait in a long queue.";
        self.evidence.section("The timeout", method, tables.into(), plots);
        Ok(())
    }

    fn web_search(&mut self, workload: &Case) -> Result<(), Error> {
        let sweep = self.sweep("websearch", workload, &Hosts::ALL)?;
        let [slowdown, tail, loss] = [SLOWDOWN, SHORT_TAIL, LOSS].map(|measure| sweep.table(measure));
        let speed = |hosts: Hosts| {
            let pairs = hosts.lossy(&slowdown).iter().zip(hosts.lossless(&slowdown));
            pairs.map(|(lossy, lossless)| lossy.against(lossless, |lossy, lossless| 100.0 * lossless / lossy)).collect()
        };
        self.performance("Web search", "speed, which is 1 over the mean slowdown", speed);
        self.loss("Web search", &loss);
        let subject = "IRN's counter-claim (SIGCOMM 2018), on web search under DCQCN and go-back-N: the \
                       lossy fabric's mean slowdown is";
        self.check(subject, Bound::AtLeast(IRN_PENALTY), "of PFC's", &Hosts::Dcqcn.kept(&slowdown));

        let logarithmic = |title, table: &Table| Plot { y: Axis::logarithmic(&table.title), ..self.plot(title, table) };
        let plots =
            vec![logarithmic("Web search: all flows", &slowdown), logarithmic("Web search: short flows", &tail)];
        let method = "Poisson arrivals at 50% load on a leaf-spine of 32 hosts. A flow's slowdown is its completion \
                      time over what it would take alone.";
        self.evidence.section("Web search", method, vec![slowdown, tail, loss], plots);
        Ok(())
    }

    fn thresholds(&mut self, incast: &Case, web_search: &Case) -> Result<(), Error> {
        let (mut tables, mut plots) = (Vec::new(), Vec::new());
        let workloads =
            [("ecn-incast", "Incast", incast, GOODPUT), ("ecn-websearch", "Web search", web_search, SLOWDOWN)];
        for (name, title, workload, measure) in workloads {
            let cases = [(5, 20), (25, 100), (100, 400), (400, 1600)].map(|(kmin, kmax)| {
                let case = workload.set(&format!("switch.kmin={kmin}KB switch.kmax={kmax}KB"));
                (format!("Kmin {kmin} KB, Kmax {kmax} KB"), case)
            });
            let sweep = Sweep::run(self.bench, name, self.buffers, cases.into())?;
            let both = [measure, LOSS].map(|measure| sweep.table(measure));
            plots.push(plot(&format!("{title} without PFC, by ECN's thresholds"), &both[0], self.buffers, Rows::Apart));
            tables.extend(both.map(|table| Table { title: format!("{title}. {}", table.title), ..table }));
        }
        let method = "Without PFC, under DCQCN and go-back-N. Every other table has a Kmin of 100 KB and a Kmax of \
                      400 KB.";
        self.evidence.section("ECN's thresholds", method, tables, plots);
        Ok(())
    }

    /// Puts the overview first.
    fn finish(mut self) -> Evidence {
        let (title, columns) = ("Share of PFC's performance (%)".into(), sweep::columns(self.buffers, 1));
        let table = Table { name: "kept".into(), title, columns, rows: std::mem::take(&mut self.kept) };
        let mut plot = self.plot("What DCQCN keeps without PFC", &table);
        plot.levels.push(Level { label: format!("{KEPT}%: the claim holds above this"), y: KEPT });
        let method = "Each lossy run against the run with PFC that has the same hosts, buffer and seed, under DCQCN. \
                      Performance is the incasts' goodput, and for web search 1 over the mean slowdown.";
        self.evidence.section("Overview", method, vec![table], vec![plot]);
        self.evidence.sections.rotate_right(1);
        self.evidence
    }

    fn sweep(&self, name: &'static str, workload: &Case, hosts: &[Hosts]) -> Result<Sweep<'a>, Error> {
        Sweep::run(self.bench, name, self.buffers, hosts.iter().flat_map(|hosts| hosts.cases(workload)).collect())
    }

    /// Checks whether a workload's performance holds under DCQCN, with each kind of recovery.
    fn performance(&mut self, workload: &str, figure: &str, kept: impl Fn(Hosts) -> Vec<Cell>) {
        for hosts in Hosts::WITH_DCQCN {
            let (label, cells) = (format!("{workload}, {}", hosts.label()), kept(hosts));
            let subject = format!("{label}: the lossy fabric keeps");
            self.check(&subject, Bound::AtLeast(KEPT), &format!("of PFC's {figure}"), &cells);
            self.kept.push(Row { label, command: None, commands: Vec::new(), cells });
        }
    }

    fn loss(&mut self, workload: &str, loss: &Table) {
        let subject = format!("{workload}, {}: the lossy fabric drops", Hosts::Dcqcn.label());
        self.check(&subject, Bound::AtMost(SMALL_LOSS), "of the data packets", Hosts::Dcqcn.lossy(loss));
    }

    fn check(&mut self, subject: &str, bound: Bound, whole: &str, percents: &[Cell]) {
        self.evidence.findings.push(bounds::check(subject, bound, whole, self.buffers, percents));
    }

    fn plot(&self, title: &str, table: &Table) -> Plot {
        plot(title, table, self.buffers, Rows::Paired)
    }
}
