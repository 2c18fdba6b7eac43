//! A study's report.

use weir_report::page::{Finding, NO_HARDWARE, Page, Section, Tone};

use super::Report;
use super::evidence::Conclusion;

impl Report {
    pub(super) fn page(&self) -> Page {
        let mut findings = vec![Finding::new("Claim", Tone::Plain, self.claim)];
        findings.extend(self.evidence.findings.iter().map(|finding| {
            let tone = match finding.verdict {
                Conclusion::Holds => Tone::Good,
                Conclusion::HoldsInPart => Tone::Doubtful,
                Conclusion::Fails => Tone::Bad,
                Conclusion::Untested => Tone::Plain,
            };
            Finding::new(finding.verdict.word(), tone, format!("{}\n{}", finding.statement, finding.result))
        }));
        findings.push(Finding::new("Lockstep", Tone::Plain, NO_HARDWARE));

        let sections = self.evidence.sections.iter().map(|source| {
            let section = source.plots.iter().fold(Section::new(&source.title).text(&source.method), Section::plot);
            let section = source.tables.iter().fold(section, |section, it| section.text(&it.title).table(it.text()));
            match source.commands() {
                Some((advice, commands)) => section.text(&advice).code(&commands.join("\n")),
                None => section,
            }
        });
        let (first, seeds, quick) = (self.seeds[0], self.seeds.len(), if self.quick { " --quick" } else { "" });
        let command = format!("weir study {}{quick} --seed {first} --seeds {seeds}", self.study);
        let preamble: Vec<_> = self.preamble().iter().map(|(heading, text)| format!("{heading}: {text}")).collect();
        let sections = sections.chain([Section::reproduction(&command)]).collect();
        Page { title: self.question.into(), subtitle: preamble.join("\n"), findings, sections }
    }
}
