//! A picture of the switches for Graphviz.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::subnet::updown::ranks;
use crate::subnet::{Order, Subnet};

const STYLE: &str = "  graph [ranksep=0.8, nodesep=0.4]
  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=11]
  edge [color=gray40, arrowsize=0.7, fontname=Helvetica, fontsize=9]";

/// Graphviz would read backslashes as escapes, and ampersands as entities.
fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

impl Subnet {
    /// The switches and their cables in the DOT language. Arrows point up under `order`, and its root is shaded.
    pub fn picture(&self, order: &Order) -> String {
        let order = self.order(order, &self.remoteness());
        let ranks = ranks(&order);
        // Rows by rank would make a depth-first order one long column.
        let rows = self.distances([order[0]]);
        let mut text = format!("digraph subnet {{\n{STYLE}\n");
        for (place, switch) in self.switches.iter().enumerate() {
            let hosts = match self.senders[place] {
                0 => String::new(),
                1 => ", 1 host".into(),
                count => format!(", {count} hosts"),
            };
            let shade = if rows[place] == 0 { ", fillcolor=lightblue" } else { "" };
            let (name, lid) = (escaped(&switch.name), switch.lids.start);
            let _ = writeln!(text, "  s{place} [label=\"{name}\\nLID {lid}{hosts}\"{shade}]");
        }
        let mut bundles = BTreeMap::<_, usize>::new();
        for cable in
            self.channels.iter().filter(|it| (rows[it.from], it.from, it.port) <= (rows[it.to], it.to, it.peer_port))
        {
            *bundles.entry((cable.from, cable.to)).or_default() += 1;
        }
        for ((from, to), cables) in bundles {
            let arrow = match ranks[from].cmp(&ranks[to]) {
                std::cmp::Ordering::Less => "back",
                std::cmp::Ordering::Equal => "none",
                std::cmp::Ordering::Greater => "forward",
            };
            let level = if rows[from] == rows[to] { ", constraint=false" } else { "" };
            let count = if cables > 1 { format!(", label=\" {cables}\", penwidth=2") } else { String::new() };
            let _ = writeln!(text, "  s{from} -> s{to} [dir={arrow}{level}{count}]");
        }
        text + "}\n"
    }
}
