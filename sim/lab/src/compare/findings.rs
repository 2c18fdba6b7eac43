//! Which of several choices did best, and what sets it apart.

use std::cmp::Ordering;

use itertools::Itertools;
use weir_report::Spread;
use weir_report::page::{Finding, NO_HARDWARE, Tone};

use super::figures::GOODPUT;
use super::ranking::{self, SLOWDOWN};
use super::{Contender, Criteria, Figure, Rank};

/// The most choices that a finding names.
const NAMED: usize = 5;

/// A choice, by its name, with one of its figures.
type Entry<'a> = (&'a str, &'a Figure, Spread);

/// Only the choices that have a place in the ranking can be best at anything.
pub(crate) fn of(contenders: &[Contender], criteria: &Criteria) -> Vec<Finding> {
    let mut findings = left_out(contenders, criteria);
    let placed: Vec<_> = contenders.iter().filter(|contender| contender.rank.is_place()).collect();
    let (Some(first), measure) = (placed.first(), ranking::measure(contenders, criteria)) else { return findings };
    let classes: Vec<_> = first.runs[0].summary.measured.by_size.iter().filter(|class| class.flows > 0).collect();
    let mut questions = vec![("All flows", "The mean slowdown".into(), SLOWDOWN.into())];
    if let [short, .., long] = classes[..] {
        let [tail, mean] = [("p99", short), ("mean", long)].map(|(name, class)| Figure::slowdown_name(name, class));
        questions.push(("Short flows", format!("The 99th percentile of the slowdown ({short})"), tail));
        questions.push(("Long flows", format!("The mean slowdown ({long})"), mean));
    }
    questions.push(("Last flow", "The time to the last completion in us".into(), "last_completion_ns".into()));
    questions.push(("Goodput", "Goodput in Gb/s".into(), GOODPUT.into()));
    let deciding = match questions.iter().position(|question| question.2 == measure) {
        Some(usual) => questions.remove(usual),
        None => ("Ranking", first.figure(measure).map_or(measure, Figure::title).into(), measure.into()),
    };
    for (label, what, name) in [deciding].into_iter().chain(questions) {
        let entries = ranked(&placed, &name);
        let each = if entries.len() == contenders.len() { "each" } else { "each that is ranked" };
        findings.extend(standing(&what, &entries, each).map(|text| Finding::new(label, Tone::Plain, text)));
    }
    findings.extend(gentlest(&placed).map(|text| Finding::new("No pauses", Tone::Plain, text)));
    findings.extend(contrast(&placed, measure).map(|text| Finding::new("Why", Tone::Plain, text)));
    findings
}

/// Which choices have no place, and why.
fn left_out(contenders: &[Contender], criteria: &Criteria) -> Vec<Finding> {
    let fastest = ranking::fastest(contenders).map(|(it, bps)| format!("the {:.2} Gb/s of {}", bps / 1e9, it.cc));
    let missed = criteria
        .require
        .iter()
        .filter(|bound| contenders.iter().any(|it| it.rank == Rank::Unmet && !bound.is_met_by(it)));
    let reasons = [
        (Rank::Failed, "Failed", Tone::Bad, "runs failed".into()),
        (Rank::Unmet, "Unmet", Tone::Doubtful, format!("runs do not meet {}", missed.format(" or "))),
        (
            Rank::LowGoodput,
            "Low goodput",
            Tone::Doubtful,
            format!("they have under half of {}", fastest.unwrap_or_default()),
        ),
        (
            Rank::NoFigure,
            "No figure",
            Tone::Doubtful,
            format!("they have no {}", ranking::measure(contenders, criteria)),
        ),
    ];
    let finding = |(rank, label, tone, reason): (Rank, &str, Tone, String)| {
        let all: Vec<_> = contenders.iter().filter(|contender| contender.rank == rank).map(|it| &it.cc).collect();
        let names = all.iter().take(NAMED).join("; ");
        let more = if all.len() > NAMED { format!("; and {} more", all.len() - NAMED) } else { String::new() };
        (!all.is_empty())
            .then(|| Finding::new(label, tone, format!("These are not ranked, as {reason}: {names}{more}.")))
    };
    reasons.into_iter().filter_map(finding).collect()
}

/// Those that have the figure, the best first.
fn ranked<'a>(contenders: &[&'a Contender], name: &str) -> Vec<Entry<'a>> {
    let entry = |contender: &&'a Contender| {
        let figure = contender.figure(name)?;
        Some((figure.cost()?, (contender.cc.as_str(), figure, figure.spread?)))
    };
    contenders.iter().filter_map(entry).sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, entry)| entry).collect()
}

/// Its mean, as far as it is shown. Choices that look the same are tied.
fn value((_, figure, spread): &Entry) -> String {
    figure.show(spread.mean)
}

fn names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    match names.len() {
        ..=NAMED => names.format(" or ").to_string(),
        count => format!("{} or {} others", names.take(1).format(""), count - 1),
    }
}

/// `each` stands for all the entries.
fn standing(what: &str, entries: &[Entry], each: &str) -> Option<String> {
    let ranks: Vec<_> = entries.chunk_by(|a, b| value(a) == value(b)).collect();
    let show = |tied: &&[Entry]| format!("{} with {}", value(&tied[0]), names(tied.iter().map(|entry| entry.0)));
    let (best, others) = ranks.split_first()?;
    let others = match others {
        [] if best.len() > 1 => return Some(format!("{what} is {} with {each}.", value(&best[0]))),
        [] => return Some(format!("{what} is {}.", show(best))),
        [next, .., last] if entries.len() > NAMED => format!("{}, and at worst {}", show(next), show(last)),
        others => others.iter().map(show).join(", "),
    };
    let (first, second) = (best[0].2, ranks[1][0].2);
    let overlap = first.min < first.max && first.min <= second.max && second.min <= first.max;
    let doubt = if overlap { " The seeds' ranges of the first two overlap." } else { "" };
    Some(format!("{what} is best at {}. Then {others}.{doubt}", show(best)))
}

/// The best of the choices that neither pause nor drop, if the best of all does.
fn gentlest(contenders: &[&Contender]) -> Option<String> {
    let is_gentle = |contender: &&Contender| {
        contender.runs.iter().all(|trial| trial.summary.pause_frames + trial.summary.drops == 0)
    };
    let gentle: Vec<_> = contenders.iter().copied().filter(is_gentle).collect();
    let (all, gentle) = (ranked(contenders, SLOWDOWN), ranked(&gentle, SLOWDOWN));
    let best = gentle.first().filter(|best| value(best) != value(&all[0]))?;
    let tied =
        names(gentle.iter().filter(|entry| value(entry) == value(best)).map(|it| it.0).collect_vec().into_iter());
    Some(format!("Of those that neither pause nor drop, the mean slowdown is best at {} with {tied}.", value(best)))
}

/// What speaks for the first choice against the last.
fn contrast(contenders: &[&Contender], measure: &str) -> Option<String> {
    let entries = ranked(contenders, measure);
    let (best, worst) = entries.first().zip(entries.last()).filter(|(best, worst)| value(best) != value(worst))?;
    let causes = [
        ("peak_queue_bytes", Ordering::Less, "the longest queue is", " KB"),
        ("busiest_link_load", Ordering::Greater, "the busiest link's load is", "%"),
        ("pause_time_ns", Ordering::Less, "links are paused for", " us"),
        ("drops", Ordering::Less, "drops number", ""),
    ];
    let difference = |(name, better, what, unit): (&str, Ordering, &str, &str)| {
        let entries = ranked(contenders, name);
        let [own, other] = [best, worst].map(|choice| entries.iter().find(|entry| entry.0 == choice.0));
        let (own, other) = own.zip(other).filter(|(own, other)| own.2.mean.total_cmp(&other.2.mean) == better)?;
        (value(own) != value(other)).then(|| format!("{what} {}{unit} against {}{unit}", value(own), value(other)))
    };
    let differences = causes.into_iter().filter_map(difference).join("; ");
    (!differences.is_empty()).then(|| format!("With {} against {}, {differences}.", best.0, worst.0))
}

pub(crate) fn lockstep(contenders: &[Contender]) -> Finding {
    let runs = contenders.iter().flat_map(|contender| &contender.runs).filter_map(|trial| trial.summary.rtl.as_ref());
    let checks: u64 = runs.clone().map(|rtl| rtl.checks).sum();
    let (tone, text) = match runs.filter(|rtl| rtl.mismatches > 0).count() {
        0 if checks == 0 => (Tone::Plain, NO_HARDWARE.into()),
        0 => (Tone::Good, format!("The hardware agreed with the model in all {checks} checks.")),
        runs => (Tone::Bad, format!("The hardware differed from the model in {runs} of the runs.")),
    };
    Finding::new("Lockstep", tone, text)
}
