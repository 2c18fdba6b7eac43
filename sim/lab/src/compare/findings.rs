//! Which of several choices did best, and what sets it apart.

use itertools::Itertools;

use super::{Contender, Figure, Spread};
use crate::page::{Finding, NO_HARDWARE, Tone};

/// The most choices that a finding names.
const NAMED: usize = 5;

/// A choice, by its name, with one of its figures.
type Entry<'a> = (&'a str, &'a Figure, Spread);

/// Ranks the choices whose runs all passed their checks.
pub(crate) fn of(contenders: &[Contender]) -> Vec<Finding> {
    let (sound, failed): (Vec<_>, Vec<_>) = contenders.iter().partition(|contender| !contender.has_failed());
    let mut findings = Vec::new();
    if !failed.is_empty() {
        let names = failed.iter().take(NAMED).map(|contender| &contender.cc).join("; ");
        let more = if failed.len() > NAMED { format!("; and {} more", failed.len() - NAMED) } else { String::new() };
        findings.push(Finding::new(
            "Failed",
            Tone::Bad,
            format!("These are not ranked, as runs failed: {names}{more}."),
        ));
    }
    let Some(first) = sound.first() else { return findings };
    let classes: Vec<_> = first.runs[0].summary.measured.by_size.iter().filter(|class| class.flows > 0).collect();
    let mut questions = vec![("All flows", "The mean slowdown".into(), "slowdown_mean".into())];
    if let [short, .., long] = classes[..] {
        let [tail, mean] = [("p99", short), ("mean", long)].map(|(name, class)| Figure::slowdown_name(name, class));
        questions.push(("Short flows", format!("The 99th percentile of the slowdown {short}"), tail));
        questions.push(("Long flows", format!("The mean slowdown {long}"), mean));
    }
    questions.push(("Goodput", "Goodput in Gb/s".into(), "goodput_bps".into()));
    for (label, what, name) in questions {
        let mut entries = ranked(&sound, &name);
        if name == "goodput_bps" {
            entries.reverse();
        }
        findings.extend(standing(&what, &entries).map(|text| Finding::new(label, Tone::Plain, text)));
    }
    findings.extend(gentlest(&sound).map(|text| Finding::new("No pauses", Tone::Plain, text)));
    findings.extend(contrast(&sound).map(|text| Finding::new("Why", Tone::Plain, text)));
    findings
}

/// Those that have the figure, the lowest first.
fn ranked<'a>(contenders: &[&'a Contender], name: &str) -> Vec<Entry<'a>> {
    let entry = |contender: &&'a Contender| {
        let figure = contender.figure(name)?;
        Some((contender.cc.as_str(), figure, figure.spread?))
    };
    contenders.iter().filter_map(entry).sorted_by(|a, b| a.2.mean.total_cmp(&b.2.mean)).collect()
}

fn standing(what: &str, entries: &[Entry]) -> Option<String> {
    let show = |(name, figure, spread): &Entry| format!("{} with {name}", figure.show(spread.mean));
    let [best, next, ..] = entries else { return entries.first().map(|only| format!("{what} is {}.", show(only))) };
    let value = |(_, figure, spread): &Entry| figure.show(spread.mean);
    if entries.iter().map(value).all_equal() {
        return Some(format!("{what} is {} with each.", value(best)));
    }
    let (others, last) = (&entries[1..], &entries[entries.len() - 1]);
    let others = if entries.len() > NAMED {
        format!("Then {}, and at worst {}", show(next), show(last))
    } else {
        format!("Then {}", others.iter().map(show).join(", "))
    };
    let overlap = best.2.min < best.2.max && best.2.min <= next.2.max && next.2.min <= best.2.max;
    let doubt = if overlap { " The seeds' ranges of the first two overlap." } else { "" };
    Some(format!("{what} is best at {}. {others}.{doubt}", show(best)))
}

/// The best of the choices that neither pause nor drop, if the best of all does.
fn gentlest(contenders: &[&Contender]) -> Option<String> {
    let is_gentle = |contender: &&Contender| {
        contender.runs.iter().all(|trial| trial.summary.pause_frames + trial.summary.drops == 0)
    };
    let gentle: Vec<_> = contenders.iter().copied().filter(is_gentle).collect();
    let (name, figure, spread) = *ranked(&gentle, "slowdown_mean").first()?;
    let text = format!(
        "Of those that neither pause nor drop, the mean slowdown is best at {} with {name}.",
        figure.show(spread.mean)
    );
    (name != ranked(contenders, "slowdown_mean")[0].0).then_some(text)
}

/// What else differs between the choices with the least and the greatest mean slowdown.
fn contrast(contenders: &[&Contender]) -> Option<String> {
    let entries = ranked(contenders, "slowdown_mean");
    let [(best, ..), .., (worst, ..)] = entries[..] else { return None };
    let causes = [
        ("peak_queue_bytes", "the longest queue is", " KB"),
        ("busiest_link_load", "the busiest link's load is", "%"),
        ("pause_time_ns", "links are paused for", " us"),
        ("drops", "drops number", ""),
    ];
    let difference = |(name, what, unit): (&str, &str, &str)| {
        let entries = ranked(contenders, name);
        let value = |of: &str| entries.iter().find(|entry| entry.0 == of).map(|(_, it, spread)| it.show(spread.mean));
        let (own, other) = (value(best)?, value(worst)?);
        (own != other).then(|| format!("{what} {own}{unit} against {other}{unit}"))
    };
    let differences = causes.into_iter().filter_map(difference).join("; ");
    (!differences.is_empty()).then(|| format!("With {best} against {worst}, {differences}."))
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
