//! LIDs for ports that each need several: what each packing wastes of the forwarding tables.

use std::fmt::{self, Display, Formatter};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_input::Error;
use weir_lab::batch::in_parallel;
use weir_report::plot::Level;
use weir_routing::{LidMap, Packing};

use super::Study;
use super::bench::Bench;
use super::evidence::{Cell, Column, Evidence, Finding, Row, Section, Table};
use super::lines::Rows;

pub(super) const STUDY: Study = Study {
    name: "lids",
    question: "How much of a forwarding table do ports' aligned blocks of LIDs waste?",
    paper: "López, Flich and Robles, Euro-Par 2003, doi:10.1007/978-3-540-45209-6_131",
    claim: "Two ways to map LIDs reduce the tables' fragmentation. The first wastes nothing when counts are powers of \
            two, and under 20% in all the paper's cases. The second wastes almost nothing. The packings, distributions \
            and definition of waste that test this here are Weir's own.",
    seeds: 3,
    gather,
};

const PORTS: usize = 256;
/// The percentages that stand for the claim's "nothing", its bound, and its "almost nothing". No port has LID 0, so a
/// few after it may always be lost.
const NOTHING: f64 = 0.5;
const BOUND: f64 = 20.0;
const ALMOST_NOTHING: f64 = 1.0;

const PACKINGS: [(Packing, &str); 3] = [
    (Packing::ArrivalOrder, "Arrival order"),
    (Packing::SortedBlocks, "Sorted blocks"),
    (Packing::SharedWindows, "Shared windows"),
];

/// How many LIDs ports need.
#[derive(Clone, Copy, Debug)]
enum Counts {
    /// Each power of two up to this is as likely.
    Powers(u32),
    /// One, and then each further one with a chance of a half.
    Geometric,
    /// Each count up to this is as likely.
    Uniform(u32),
    All(u32),
}

impl Counts {
    fn draw(self, random: &mut Pcg64) -> usize {
        (match self {
            Self::Powers(most) => 1 << random.random_range(0..=most.ilog2()),
            Self::Geometric => 1 + random.random::<u64>().trailing_ones(),
            Self::Uniform(most) => random.random_range(1..=most),
            Self::All(count) => count,
        }) as usize
    }
}

impl Display for Counts {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Powers(most) => write!(out, "2^n to {most}"),
            Self::Geometric => write!(out, "geometric"),
            Self::Uniform(most) => write!(out, "1 to {most}"),
            Self::All(count) => write!(out, "all {count}"),
        }
    }
}

const MIXES: [Counts; 5] = [Counts::Powers(8), Counts::Powers(128), Counts::Geometric, Counts::All(5), Counts::All(65)];
const UNIFORM_TO: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// Means over a seed's draws.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    waste: f64,
    blocks: f64,
}

/// A seed gives every packing the same counts.
fn cost(packing: Packing, counts: Counts, seed: u64, draws: u32) -> Result<Cost, Error> {
    let (random, mut cost) = (&mut Pcg64::seed_from_u64(seed), Cost::default());
    for _ in 0..draws {
        let map = LidMap::new(&[(); PORTS].map(|()| counts.draw(random)), packing);
        let map = map.map_err(|error| Error::Input(error.to_string()))?;
        cost.waste += 100.0 * map.fragmentation();
        cost.blocks += map.table_blocks() as f64;
    }
    Ok(Cost { waste: cost.waste / f64::from(draws), blocks: cost.blocks / f64::from(draws) })
}

/// The waste and the blocks, with a row for each packing and a column for each distribution.
fn tables(bench: &Bench, name: &str, distributions: &[Counts], draws: u32) -> Result<[Table; 2], Error> {
    let cases = PACKINGS.iter().flat_map(|&(packing, _)| distributions.iter().map(move |&counts| (packing, counts)));
    let costs = in_parallel(bench.options.jobs, cases.collect(), |(packing, counts)| {
        bench.seeds.iter().map(|&seed| cost(packing, counts, seed, draws)).collect::<Result<Vec<_>, _>>()
    })?;
    let table = |part: &str, title: &str, figure: fn(&Cost) -> f64| {
        let rows = PACKINGS.iter().zip(costs.chunks(distributions.len())).map(|(&(_, label), costs)| Row {
            label: label.into(),
            command: None,
            commands: Vec::new(),
            cells: costs.iter().map(|seeds| Cell::of(seeds.iter().map(figure).collect())).collect(),
        });
        let columns = distributions.iter().map(|it| Column { label: it.to_string(), decimals: 1, flags: None });
        Table { name: format!("{name}-{part}"), title: title.into(), columns: columns.collect(), rows: rows.collect() }
    };
    Ok([table("waste", "Fragmentation (%)", |it| it.waste), table("blocks", "Table blocks", |it| it.blocks)])
}

/// Each distribution's name, and its cell under a packing.
fn cells<'a>(tables: &[&'a Table], packing: Packing) -> Vec<(&'a str, &'a Cell)> {
    let row = PACKINGS.iter().position(|it| it.0 == packing).expect("every packing has a row");
    let of = |table: &&'a Table| table.columns.iter().map(|it| it.label.as_str()).zip(&table.rows[row].cells);
    tables.iter().flat_map(of).collect()
}

fn wastes_under(most: f64, subject: &str, when: &str, cells: &[(&str, &Cell)]) -> Finding {
    let case = |(counts, cell): &(&str, &Cell)| (cell.mean() < Some(most), format!("for {counts} ({}%)", cell.show(1)));
    Finding::of(format!("{subject} waste under {most}% {when}."), cells.iter().map(case))
}

fn gather(bench: &Bench) -> Result<Evidence, Error> {
    let draws = bench.either(50, 3);
    let uniform = tables(bench, "uniform", &UNIFORM_TO.map(Counts::Uniform), draws)?;
    let mixes = tables(bench, "mixes", &MIXES, draws)?;

    let waste = |packing| cells(&[&mixes[0], &uniform[0]], packing);
    let sorted = waste(Packing::SortedBlocks);
    let powers = MIXES.iter().take_while(|counts| matches!(counts, Counts::Powers(_))).count();
    let findings = vec![
        wastes_under(NOTHING, "Sorted blocks", "when counts are powers of two", &sorted[..powers]),
        wastes_under(BOUND, "Sorted blocks", "of other counts", &sorted[powers..]),
        wastes_under(ALMOST_NOTHING, "Shared windows", "of any counts", &waste(Packing::SharedWindows)),
    ];

    let mut plot =
        uniform[0].plot("Waste by packing", "LIDs of a port", UNIFORM_TO.into_iter().map(f64::from), Rows::Apart);
    plot.levels.push(Level { label: format!("{BOUND}%: the claim for sorted blocks"), y: BOUND });
    let method = format!(
        "Each of {PORTS} ports needs a number of LIDs that is drawn evenly from a range. Fragmentation is the share of \
         the LIDs up to the highest in use that no port needs. A switch's table is written in blocks of 64 entries. A \
         seed's figure is the mean of {draws} draws. Sorted blocks stand for the paper's first strategy, and shared \
         windows, which stock InfiniBand cannot use, for its second."
    );
    let others =
        "The same, with counts that are powers of two, each as likely; geometric, with a mean of 2; or all alike.";
    let sections = vec![
        Section { title: "Uniform counts".into(), method, tables: uniform.into(), plots: vec![plot] },
        Section { title: "Other counts".into(), method: others.into(), tables: mixes.into(), plots: Vec::new() },
    ];
    Ok(Evidence { findings, sections })
}
