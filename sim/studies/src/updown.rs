//! Up*/down* for tables that see only the destination: whether the correction is needed, and what it costs.

use weir_input::Error;
use weir_report::plot::{Axis, Plot};
use weir_results::Results;
use weir_routing::subnet::{Audit, Order, Rule, Subnet};

use super::Study;
use super::bench::{Bench, Case, SEED};
use super::evidence::{Cell, Column, Evidence, Finding, Row, Section, Table};
use super::lines::Rows;

pub(super) const STUDY: Study = Study {
    name: "updown",
    question: "Can up*/down* be kept free of deadlock when tables see only the destination?",
    paper: "Sancho, Robles and Duato, Effective Strategy to Compute Forwarding Tables for InfiniBand Networks, ICPP \
            2001, doi:10.1109/ICPP.2001.952046",
    claim: "Up*/down* can deadlock when a table sees only the destination. A simple way to fill the tables prevents \
            that, however the routes were derived, at minimal cost in performance. The correction, fabrics and \
            thresholds that test this here are Weir's own.",
    seeds: 5,
    gather,
};

/// The cost is minimal if hops grow by at most this percentage, and the next of the throughput is kept.
const ADDED_HOPS: f64 = 1.0;
const KEPT: f64 = 95.0;
/// A message has this many KB over the number of switches, so that a host sends about as much at every size.
const KB_TIMES_SWITCHES: u32 = 256;
/// Enough for all that waits at a switch, so that no link is paused.
const DEEP_BUFFER: &str = "switch.buffer=256MiB";

const THROUGHPUT: &str = "Throughput of a host (Gb/s)";

type Ordering = fn(&Subnet) -> Order;

/// Each order's name in a scenario, and what that stands for.
const ORDERS: [(&str, Ordering); 4] = [
    ("breadth-first", |_| Order::BreadthFirst(0)),
    ("depth-first", |_| Order::DepthFirst(0)),
    ("least-load", Subnet::least_load_order),
    ("best", Subnet::best_order),
];

/// A way to fill the tables.
struct Method {
    label: String,
    case: Case,
    order: Ordering,
    rule: Rule,
}

/// Each order without and with the correction, and then shortest paths.
fn methods() -> Vec<Method> {
    let method = |label, (name, order), (rule_name, rule)| {
        let keys = format!("topology.seed={SEED} routing.order={name} routing.rule={rule_name}");
        Method { label, case: Case::new("irregular").set(&keys), order, rule }
    };
    let rules = [("uncorrected", Rule::Uncorrected), ("forced", Rule::Forced)];
    let pairs =
        ORDERS.iter().flat_map(|&order| rules.map(|rule| method(format!("{}, {}", order.0, rule.0), order, rule)));
    pairs.chain([method("shortest paths".into(), ORDERS[0], ("unrestricted", Rule::Unrestricted))]).collect()
}

/// What is kept of one method on one fabric.
struct Trial {
    tables: Audit,
    deadlocks: bool,
    /// In Gb/s for each host, if every flow ended.
    goodput: Option<f64>,
    /// The same with deep buffers.
    unpaused_goodput: Option<f64>,
}

fn goodput(results: &Results) -> Option<f64> {
    let bps = results.summary().measured.goodput_bps.filter(|_| results.failures().is_empty())?;
    Some(bps as f64 / 1e9 / results.setup().topology.hosts().count() as f64)
}

impl Trial {
    fn of(method: &Method, results: &Results) -> Result<Self, Error> {
        let subnet = Subnet::of(&results.setup().topology).map_err(|error| Error::Input(error.to_string()))?;
        let lfts = subnet.up_down(&(method.order)(&subnet), method.rule);
        let deadlocks = results.summary().deadlock.is_some();
        Ok(Self { tables: subnet.check(&lfts), deadlocks, goodput: goodput(results), unpaused_goodput: None })
    }
}

type Figure = fn(&Trial) -> Option<f64>;

fn percent(is_so: bool) -> f64 {
    if is_so { 100.0 } else { 0.0 }
}

fn resize(switches: u32) -> String {
    format!("topology.switches={switches} traffic.0.size={}KB", KB_TIMES_SWITCHES / switches)
}

struct Trials<'a> {
    methods: &'a [Method],
    sizes: &'a [u32],
    /// By method, size and seed.
    trials: Vec<Vec<Vec<Trial>>>,
}

impl<'a> Trials<'a> {
    fn run(bench: &Bench, methods: &'a [Method], sizes: &'a [u32]) -> Result<Self, Error> {
        let trials = methods.iter().map(|method| {
            let cases: Vec<_> = sizes.iter().map(|&switches| method.case.set(&resize(switches))).collect();
            let mut trials = bench.run_all(&cases, |results, _| Trial::of(method, results))?;
            let deep: Vec<_> = cases.iter().map(|case| case.set(DEEP_BUFFER)).collect();
            let unpaused = bench.run_all(&deep, |results, _| Ok(goodput(results)))?.concat();
            trials.iter_mut().flatten().zip(unpaused).for_each(|(trial, goodput)| trial.unpaused_goodput = goodput);
            Ok(trials)
        });
        Ok(Self { methods, sizes, trials: trials.collect::<Result<_, Error>>()? })
    }

    /// A row for each method, and a column for each size.
    fn table(&self, name: &str, title: &str, decimals: usize, figure: fn(&Trial) -> f64) -> Table {
        let rows = self.methods.iter().zip(&self.trials).map(|(method, sizes)| Row {
            label: method.label.clone(),
            command: Some(method.case.to_string()),
            commands: Vec::new(),
            cells: sizes.iter().map(|seeds| Cell::of(seeds.iter().map(figure).collect())).collect(),
        });
        let columns = self
            .sizes
            .iter()
            .map(|&switches| Column::setting(format!("{switches} switches"), decimals, &resize(switches)));
        Table { name: name.into(), title: title.into(), columns: columns.collect(), rows: rows.collect() }
    }

    fn plot(&self, title: &str, table: &Table) -> Plot {
        table.plot(title, "Size of the fabric", self.sizes.iter().copied().map(f64::from), Rows::Paired)
    }

    /// Each order's name, and its trials by size and seed: uncorrected, and forced.
    fn pairs(&self) -> impl Iterator<Item = (&'static str, &[Vec<Trial>], &[Vec<Trial>])> {
        ORDERS.iter().zip(self.trials.chunks(2)).map(|(order, pair)| (order.0, &pair[0][..], &pair[1][..]))
    }

    /// Judges each order by how many of its trials are faulty.
    fn faults(&self, statement: &str, rule: Rule, is_faulty: fn(&Trial) -> bool) -> Finding {
        let cases = self.pairs().map(|(order, uncorrected, forced)| {
            let trials = if rule == Rule::Forced { forced } else { uncorrected }.iter().flatten();
            let (faulty, all) = (trials.clone().filter(|it| is_faulty(it)).count(), trials.count());
            ((faulty == 0) == (rule == Rule::Forced), format!("for {order} ({faulty} of {all} fabrics)"))
        });
        Finding::of(statement.into(), cases)
    }

    /// At each size, the mean of a figure as a percentage of a baseline's, over the fabrics on which that has one.
    fn shares(&self, parts: &[Vec<Trial>], wholes: &[Vec<Trial>], figure: Figure) -> Vec<(u32, f64)> {
        let share =
            |(part, whole): (&Trial, &Trial)| figure(whole).map(|whole| 100.0 * figure(part).unwrap_or(0.0) / whole);
        let mean = |(&size, (parts, wholes)): (&u32, (&Vec<Trial>, &Vec<Trial>))| {
            Some((size, Cell::of(parts.iter().zip(wholes).filter_map(share).collect()).mean()?))
        };
        self.sizes.iter().zip(parts.iter().zip(wholes)).filter_map(mean).collect()
    }

    /// Judges each order at each size by its forced figure against its uncorrected one.
    fn cost(&self, statement: String, figure: Figure, holds: fn(f64) -> bool) -> Finding {
        let cases = self.pairs().flat_map(|(order, uncorrected, forced)| {
            let shares = self.shares(forced, uncorrected, figure).into_iter();
            shares.map(move |(size, share)| (holds(share), format!("for {order} at {size} ({share:.1}%)")))
        });
        Finding::of(statement, cases)
    }

    /// Judges at each size whether the search pays, under the forced rule.
    fn gain(&self, when: &str, figure: Figure) -> Finding {
        let forced: Vec<_> = self.pairs().map(|(.., forced)| forced).collect();
        let shares = self.shares(forced[ORDERS.len() - 1], forced[0], figure).into_iter();
        let statement = format!("{when}, the best order carries at least as much as the breadth-first one.");
        Finding::of(statement, shares.map(|(size, share)| (share >= 100.0, format!("at {size} ({share:.0}%)"))))
    }

    fn findings(&self) -> Vec<Finding> {
        let (is_cyclic, deadlocks) = (|it: &Trial| !it.tables.cycle.is_empty(), |it: &Trial| it.deadlocks);
        let fails = |it: &Trial| !it.tables.is_sound() || it.goodput.is_none();
        let hops = format!("Forced routes average at most {}% of the hops of uncorrected ones.", 100.0 + ADDED_HOPS);
        let kept = format!("With deep buffers, forced tables keep at least {KEPT}% of uncorrected ones' throughput.");
        vec![
            self.faults("Some uncorrected tables have a cycle.", Rule::Uncorrected, is_cyclic),
            self.faults("Some runs on uncorrected tables deadlock.", Rule::Uncorrected, deadlocks),
            self.faults("No forced tables have a cycle, lose a route or leave a flow unfinished.", Rule::Forced, fails),
            self.cost(hops, |it| Some(it.tables.mean_hops), |share| share <= 100.0 + ADDED_HOPS),
            self.cost(kept, |it| it.unpaused_goodput, |share| share >= KEPT),
            self.gain("With deep buffers", |it| it.unpaused_goodput),
            self.gain("Overloaded under PFC", |it| it.goodput),
        ]
    }

    fn tables(&self) -> Section {
        let mut tables = vec![
            self.table("cyclic", "Tables with a cycle (%)", 0, |it| percent(!it.tables.cycle.is_empty())),
            self.table("hops", "Mean hops between switches", 3, |it| it.tables.mean_hops),
            self.table("load", "Pairs of hosts on the busiest channel", 0, |it| it.tables.max_load as f64),
        ];
        // These figures are the checker's, which no run prints.
        tables.iter_mut().flat_map(|table| &mut table.rows).for_each(|row| row.command = None);
        let load = Plot { y: Axis::logarithmic(&tables[2].title), ..self.plot("The busiest channel", &tables[2]) };
        let method = "Each seed gives one fabric of each size. A switch has 4 hosts, and up to 4 cables to others that \
                      are chosen at random. Breadth-first and depth-first orders begin at the first switch. \
                      The other two are searched for, and the best is the default of `weir route`. Every method \
                      balances load among its shortest paths, and gives a switch one port for each host.";
        let plots = vec![self.plot("Length of routes", &tables[1]), load];
        Section { title: "Tables".into(), method: method.into(), tables, plots }
    }

    fn unpaused(&self) -> Section {
        let mut table = self.table("unpaused", THROUGHPUT, 1, |it| it.unpaused_goodput.unwrap_or(0.0));
        for (row, method) in table.rows.iter_mut().zip(self.methods) {
            row.command = Some(method.case.set(DEEP_BUFFER).to_string());
        }
        let method = "On the same tables, every host writes about 1 MB, in equal parts to every other and all at once, at \
                      100 Gb/s with no congestion control. Throughput is a host's payload over the time until the last \
                      flow ends. Buffers hold all that waits, so this is what the routes can carry.";
        let plots = vec![self.plot("All-to-all with deep buffers", &table)];
        Section { title: "Deep buffers".into(), method: method.into(), tables: vec![table], plots }
    }

    fn paused(&self) -> Section {
        let tables = vec![
            self.table("deadlocks", "Runs that deadlock (%)", 0, |it| percent(it.deadlocks)),
            self.table("paused", THROUGHPUT, 1, |it| it.goodput.unwrap_or(0.0)),
        ];
        let method = "The same with buffers of 1 MiB, so that PFC pauses links. A run that deadlocks counts as 0.";
        let plots = vec![self.plot("All-to-all, overloaded under PFC", &tables[1])];
        Section { title: "Overloaded under PFC".into(), method: method.into(), tables, plots }
    }
}

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let (methods, sizes) = (methods(), bench.either(&[8, 16, 32, 64][..], &[8, 16]));
    let trials = Trials::run(bench, &methods, sizes)?;
    Ok(Evidence { findings: trials.findings(), sections: vec![trials.tables(), trials.unpaused(), trials.paused()] })
}
