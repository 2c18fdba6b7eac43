//! Reads the result of a place and route.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::json::{Module, Netlist, read};
use crate::Error;

/// What nextpnr made of a design with one clock.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The fastest clock that its paths between registers allow, in MHz.
    pub megahertz: f64,
    /// For each kind of cell that it uses: how many, and how many the part has.
    pub cells: BTreeMap<String, (u64, u64)>,
    /// The slowest of those paths: its start, the signals on the way that still have a name, and its end.
    pub critical_path: Vec<RouteStep>,
}

/// A place on a routed path.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RouteStep {
    /// The fields that lead to it from the top block, such as `pacer.ledger.orders_grant`.
    pub name: String,
    /// The time since the clock's edge, in ns.
    pub nanoseconds: f64,
}

#[derive(Deserialize)]
struct Report {
    fmax: BTreeMap<String, Frequency>,
    utilization: BTreeMap<String, Use>,
    critical_paths: Vec<TimedPath>,
}

#[derive(Deserialize)]
struct Frequency {
    achieved: f64,
}

#[derive(Deserialize)]
struct Use {
    used: u64,
    available: u64,
}

#[derive(Deserialize)]
struct TimedPath {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    delay: f64,
    to: Pin,
    net: Option<String>,
}

#[derive(Deserialize)]
struct Pin {
    cell: String,
}

impl Route {
    /// Reads nextpnr's `report` on the module `top`, and finds the names in the `netlist` that it was given.
    pub fn read(top: &str, netlist: &Path, report: &Path) -> Result<Self, Error> {
        let (netlist, report): (Netlist, Report) = (read(netlist)?, read(report)?);
        let module = netlist.modules.get(top).ok_or_else(|| Error::Yosys(format!("left no module `{top}`")))?;
        let clocked = report.critical_paths.iter().find(|path| path.from == path.to && path.from.contains("edge"));
        let (frequency, path) = report.fmax.values().next().zip(clocked).ok_or(Error::NoClockedPath)?;
        let used = report.utilization.into_iter().filter(|(_, cells)| cells.used > 0);
        Ok(Self {
            megahertz: frequency.achieved,
            cells: used.map(|(kind, cells)| (kind, (cells.used, cells.available))).collect(),
            critical_path: steps(module, &path.path),
        })
    }
}

fn steps(module: &Module, segments: &[Segment]) -> Vec<RouteStep> {
    let names = module.names();
    let of_net = |net: &str| {
        let (wire, index) = net.strip_suffix(']').and_then(|net| net.rsplit_once('[')).unwrap_or((net, "0"));
        names.get(module.netnames.get(wire)?.bits.get(index.parse::<usize>().ok()?)?).copied()
    };
    let of_register = |cell: &str| names.get(module.cells.get(cell)?.connections.get("Q")?.first()?).copied();

    let (mut steps, mut nanoseconds) = (Vec::<RouteStep>::new(), 0.0);
    for (index, segment) in segments.iter().enumerate() {
        nanoseconds += segment.delay;
        let (cell, is_end) = (&segment.to.cell, index == 0 || index + 1 == segments.len());
        let name = if is_end { of_register(cell).or(Some(cell)) } else { segment.net.as_deref().and_then(of_net) };
        if let Some(name) = name.map(in_rust)
            && (is_end || steps.last().is_none_or(|last| last.name != name))
        {
            steps.push(RouteStep { name, nanoseconds });
        }
    }
    steps
}

/// Drops the prefix of instances, and what the tools append to the parts of a memory.
fn in_rust(name: &str) -> String {
    let fields = name.split('.').take_while(|field| !field.starts_with(|first: char| first.is_ascii_digit()));
    fields.map(|field| field.strip_prefix("u_").unwrap_or(field)).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn route(critical_paths: Value) -> Result<Route, Error> {
        let netlist = json!({"modules": {"top": {
            "ports": {},
            "cells": {"$ff": {"type": "TRELLIS_FF", "port_directions": {"Q": "output"}, "connections": {"Q": [3]}}},
            "netnames": {
                "u_pacer.u_ledger.orders": {"bits": [2, 3], "attributes": {"register": "1"}},
                "u_pacer.u_meter.u_readings.alias": {"bits": [3]},
                "u_pacer.sum": {"bits": [4, 5]},
                "$abc$7": {"bits": [6]},
            },
        }}});
        let report = json!({
            "fmax": {"clock": {"achieved": 200.0}},
            "utilization": {"DP16KD": {"used": 1, "available": 208}, "DCCA": {"used": 0, "available": 56}},
            "critical_paths": critical_paths,
        });
        let folder = tempfile::tempdir().unwrap();
        let [netlist, report] = [("netlist", netlist), ("report", report)].map(|(name, content)| {
            std::fs::write(folder.path().join(name), content.to_string()).unwrap();
            folder.path().join(name)
        });
        Route::read("top", &netlist, &report)
    }

    #[test]
    fn the_critical_path_has_the_names_of_the_blocks() {
        let route = route(json!([
            {"from": "<async>", "to": "posedge clock", "path": []},
            {"from": "posedge clock", "to": "posedge clock", "path": [
                {"delay": 0.5, "to": {"cell": "$ff"}},
                {"delay": 1.0, "to": {"cell": "$lut"}, "net": "u_pacer.u_meter.u_readings.alias"},
                {"delay": 1.0, "to": {"cell": "$lut"}, "net": "$abc$7"},
                {"delay": 2.0, "to": {"cell": "u_pacer.u_table.words.0.1"}, "net": "u_pacer.sum[1]"},
                {"delay": 0.5, "to": {"cell": "u_pacer.u_table.words.0.1"}},
            ]},
        ]))
        .unwrap();
        let steps: Vec<_> = route.critical_path.iter().map(|step| (step.name.as_str(), step.nanoseconds)).collect();
        assert_eq!(steps, [("pacer.ledger.orders", 0.5), ("pacer.sum", 4.5), ("pacer.table.words", 5.0)]);
        assert_eq!((route.megahertz, route.cells), (200.0, [("DP16KD".into(), (1, 208))].into()));
    }

    #[test]
    fn a_design_without_a_clocked_path_has_no_frequency() {
        assert!(matches!(route(json!([])), Err(Error::NoClockedPath)));
    }
}
