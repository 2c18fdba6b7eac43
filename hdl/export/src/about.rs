//! What a block that derives `weir_derive::Module` says of itself: a name for its module, and its comments.

use std::collections::HashMap;

use rust_hdl_core::prelude::{Block, Probe};

use crate::names;

/// Tools take a comment that begins with one of these for a directive.
const DIRECTIVES: [&str; 6] = ["verilator", "synthesis", "synopsys", "pragma", "cadence", "ambit"];

/// A block's notes, by the keys that `weir_derive` lists. `#stub` marks a block of which only the ports are kept.
#[derive(Default)]
pub(crate) struct About(HashMap<String, String>);

impl About {
    /// It is empty for a block that derives `LogicBlock`.
    pub(crate) fn of(block: &dyn Block) -> Self {
        let mut listener = Listener::default();
        block.accept("///", &mut listener);
        if listener.is_plain { Self::default() } else { listener.about }
    }

    /// The module's name, without the export's prefix: the folders that hold the type, its name, and a suffix.
    pub(crate) fn name(&self) -> Option<String> {
        let kind = self.0.get("#type")?;
        let (path, arguments) = kind.split_once('<').unwrap_or((kind, ""));
        let segments: Vec<_> = path.split("::").collect();
        let folders = segments.get(1..segments.len().saturating_sub(2)).unwrap_or_default();
        let mut words = vec![qualified(folders, segments.last()?)];
        match self.0.get("#suffix") {
            Some(suffix) => words.push(suffix.clone()),
            None => words.extend(argument_names(arguments)),
        }
        words.extend(self.is_stub().then(|| "stub".into()));
        Some(names::flat(&words.join("_")))
    }

    pub(crate) fn is_stub(&self) -> bool {
        self.0.contains_key("#stub")
    }

    /// The lines of comment above the module.
    pub(crate) fn comment(&self) -> Vec<String> {
        if self.is_stub() {
            return comment("Stands in for a block that this export leaves out. Its outputs are 0.");
        }
        self.comment_on("#doc")
    }

    /// The lines of comment on a field, or on `field$member`.
    pub(crate) fn comment_on(&self, key: &str) -> Vec<String> {
        self.0.get(key).map_or_else(Vec::new, |doc| comment(doc))
    }

    /// The lines of comment above each of the ports with these paths. What several share stands above the first.
    pub(crate) fn port_comments<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Vec<Vec<String>> {
        let mut said = names::Names::default();
        let above = |path: &str| {
            let fields: Vec<_> = path.split('$').filter(|part| !names::is_index(part)).collect();
            let keys = (1..=fields.len()).map(|depth| fields[..depth].join("$"));
            let comments = keys.filter(|key| said.take(key)).map(|key| self.comment_on(&key));
            comments.filter(|lines| !lines.is_empty()).collect::<Vec<_>>().join(&"//".to_string())
        };
        paths.map(above).collect()
    }
}

/// A type's name in snake case, after those of the Rust modules above it that add to it.
fn qualified(above: &[&str], name: &str) -> String {
    let name = names::constant(name).to_lowercase();
    let adds = |word: &&str| *word != "common" && !format!("{name}_").starts_with(&format!("{word}_"));
    above.iter().copied().filter(adds).chain([name.as_str()]).collect::<Vec<_>>().join("_")
}

/// A word for each of a type's arguments: `ledger_account` for `nic::ledger::Account`, and `16bit` for `Bits<16>`.
fn argument_names(arguments: &str) -> Vec<String> {
    let mut paths = arguments.split(['<', '>', ',', ' ']).filter(|path| !path.is_empty());
    let mut words = Vec::new();
    while let Some(path) = paths.next() {
        words.push(match path.split("::").collect::<Vec<_>>()[..] {
            [.., "Bits"] => format!("{}bit", paths.next().unwrap_or_default()),
            [_, .., file, name] => qualified(&[file], name),
            [.., name] => qualified(&[], name),
            [] => continue,
        });
    }
    words
}

/// A doc comment as lines of Verilog.
pub(crate) fn comment(doc: &str) -> Vec<String> {
    let lines = doc.trim().lines().filter(|line| !line.trim_start().starts_with("```")).map(|line| {
        let text = without_links(line.strip_prefix(' ').unwrap_or(line));
        let is_directive = DIRECTIVES.iter().any(|word| text.trim_start().to_lowercase().starts_with(word));
        format!("{} {text}", if is_directive { "///" } else { "//" }).trim_end().into()
    });
    lines.collect()
}

/// Leaves the text of each of rustdoc's links. An index, as in `lanes[2]`, stays.
fn without_links(line: &str) -> String {
    let Some((before, (text, after))) =
        line.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)))
    else {
        return line.into();
    };
    let is_index = before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
    let after_target = after.strip_prefix('(').and_then(|target| Some(target.split_once(')')?.1));
    match after_target {
        Some(rest) if !is_index => format!("{before}{text}{}", without_links(rest)),
        _ if text.starts_with('`') => format!("{before}{text}{}", without_links(after)),
        _ => format!("{before}[{text}]{}", without_links(after)),
    }
}

#[derive(Default)]
struct Listener {
    about: About,
    key: String,
    /// The block showed its signals, as it does not know the request.
    is_plain: bool,
}

impl Probe for Listener {
    fn visit_start_scope(&mut self, _: &str, _: &dyn Block) {
        self.is_plain = true;
    }

    fn visit_start_namespace(&mut self, key: &str, _: &dyn Block) {
        self.key = key.into();
    }

    fn visit_end_namespace(&mut self, text: &str, _: &dyn Block) {
        self.about.0.insert(std::mem::take(&mut self.key), text.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_made_of_folders_type_and_arguments() {
        for (kind, name) in [
            ("cores::nic::pacer::Pacer", "nic_pacer"),
            ("cores::nic::pacer::ready::ReadyQueues", "nic_pacer_ready_queues"),
            ("cores::nic::registers::NicStatus", "nic_status"),
            ("cores::nic::ipv6::Ipv6Parser", "nic_ipv6_parser"),
            ("cores::common::fifo::Fifo<hdl::bits::Bits<16>>", "fifo_16bit"),
            ("cores::common::table::Table<cores::nic::ledger::Account>", "table_ledger_account"),
            ("cores::common::icrc::Parities<80, bool>", "parities_80_bool"),
            ("mine::Blinker", "blinker"),
        ] {
            assert_eq!(About([("#type".into(), kind.into())].into()).name().unwrap(), name);
        }
    }

    #[test]
    fn a_comment_loses_its_links_and_is_never_a_directive() {
        assert_eq!(
            comment(
                " A [`Fifo`], [`pop`](Self::pop) or [the manual](x.md), of `lanes[2]` in [0, 1].\n\n Verilator too.\n"
            ),
            ["// A `Fifo`, `pop` or the manual, of `lanes[2]` in [0, 1].", "//", "/// Verilator too."]
        );
    }
}
