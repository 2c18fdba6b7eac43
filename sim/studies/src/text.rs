//! A study for people: as plain text, and as a Markdown page.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use weir_report::layout::{WIDTH, paragraph, write_aligned};

use super::Report;
use super::evidence::{Conclusion, Finding, Section, Table};

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        paragraph(out, "Study", &format!("{}: {}", self.study, self.question))?;
        self.preamble().iter().try_for_each(|(heading, text)| paragraph(out, heading, text))?;
        for section in &self.evidence.sections {
            writeln!(out, "\n== {} ==", section.title)?;
            writeln!(out, "{}", textwrap::fill(&section.method, WIDTH))?;
            for table in &section.tables {
                writeln!(out, "\n{}", table.title)?;
                write_aligned(out, &table.text())?;
            }
            if let Some((advice, commands)) = section.commands() {
                writeln!(out, "\n{advice}\n  {}", commands.join("\n  "))?;
            }
        }
        writeln!(out, "\n== Findings ==")?;
        paragraph(out, "Claim", self.claim)?;
        for Finding { statement, verdict, result } in &self.evidence.findings {
            paragraph(out, verdict.word(), &format!("{statement}\n{result}"))?;
        }
        writeln!(out)
    }
}

/// A report as `study.md`.
pub(super) struct Markdown<'a>(pub &'a Report);

impl Display for Markdown<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self(report) = self;
        writeln!(out, "# {}\n", report.question)?;
        report.preamble().iter().try_for_each(|(heading, text)| writeln!(out, "- **{heading}.** {text}"))?;
        writeln!(out, "\n## Findings\n\nThe claim: {}\n", report.claim)?;
        let findings = report.evidence.findings.iter();
        let findings = findings.map(|it| vec![it.statement.clone(), it.verdict.word().into(), it.result.clone()]);
        let heads = ["Statement", "Conclusion", "Result"].map(String::from).into();
        write_markdown(out, &[heads].into_iter().chain(findings).collect::<Vec<_>>())?;
        for section in &report.evidence.sections {
            writeln!(out, "\n## {}\n\n{}", section.title, section.method)?;
            for plot in &section.plots {
                writeln!(out, "\n![{}]({})", plot.title, report.file(&plot.name, "svg"))?;
            }
            for table in &section.tables {
                writeln!(out, "\n{} ([CSV]({})):\n", table.title, report.file(&table.name, "csv"))?;
                write_markdown(out, &table.text())?;
            }
            if let Some((advice, commands)) = section.commands() {
                writeln!(out, "\n{advice}\n\n    {}", commands.join("\n    "))?;
            }
        }
        Ok(())
    }
}

fn write_markdown(out: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    writeln!(out, "| {} |\n|{}", rows[0].join(" | "), "---|".repeat(rows[0].len()))?;
    rows[1..].iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
}

impl Report {
    pub(super) fn preamble(&self) -> Vec<(&'static str, String)> {
        let seeds = match self.seeds[..] {
            [first, .., last] => format!("{first} to {last}. Figures are their mean, and whiskers their extremes."),
            _ => self.seeds[0].to_string(),
        };
        let quick = "The runs are few and cut short, so these findings do not test the claim.";
        let quick = self.quick.then(|| ("Quick", quick.into()));
        [("Paper", self.paper.into()), ("Seeds", seeds)].into_iter().chain(quick).collect()
    }
}

impl Conclusion {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Holds => "Holds",
            Self::HoldsInPart => "In part",
            Self::Fails => "Fails",
            Self::Untested => "Untested",
        }
    }
}

impl Section {
    /// How to make its runs again, and the commands of its rows, each once.
    pub(super) fn commands(&self) -> Option<(String, Vec<&str>)> {
        let rows = self.tables.iter().flat_map(|table| &table.rows);
        let commands = rows.clone().flat_map(|row| row.command.iter().chain(&row.commands)).map(String::as_str);
        let commands: Vec<_> = commands.unique().collect();
        let flags = self.tables.iter().flat_map(|table| &table.columns).find_map(|column| column.flags.as_ref());
        let flags = flags.map(|flags| format!("a column's flags, such as `{flags}`"));
        let seed = rows.clone().any(|row| row.command.is_some()).then(|| "`--seed N`".into());
        let advice = format!("The rows' commands, in order. Add {}:", seed.into_iter().chain(flags).format(" and "));
        (!commands.is_empty()).then_some((advice, commands))
    }
}

impl Table {
    /// Its heads, and then its rows.
    pub(super) fn text(&self) -> Vec<Vec<String>> {
        let heads = [String::new()].into_iter().chain(self.columns.iter().map(|column| column.label.clone()));
        let rows = self.rows.iter().map(|row| {
            let cells = row.cells.iter().zip(&self.columns).map(|(cell, column)| cell.show(column.decimals));
            [row.label.clone()].into_iter().chain(cells).collect()
        });
        [heads.collect()].into_iter().chain(rows).collect()
    }
}
