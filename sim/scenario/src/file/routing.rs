//! A scenario's `[routing]`.

use serde::Deserialize;
use weir_fabric::Setup;
use weir_input::names::choose;
use weir_routing::subnet::{Audit, Lfts, Order, Rule, Subnet};
use weir_routing::{NodeId, Packing, Routing, Topology};

use super::keys::{Built, need, refuse_unused};
use crate::folder::Folder;

const MOST_LMC: u8 = 7;

const KINDS: [(&str, Kind); 4] = [
    ("deadlock-free", Kind::Ecmp(Routing::DeadlockFree)),
    ("shortest-paths", Kind::Ecmp(Routing::ShortestPaths)),
    ("up-down", Kind::UpDown),
    ("file", Kind::File),
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ecmp(Routing),
    UpDown,
    File,
}

#[derive(Clone, Copy)]
enum OrderName {
    Rooted(fn(usize) -> Order),
    Unrooted(fn(&Subnet) -> Order),
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Keys {
    kind: Option<String>,
    order: Option<String>,
    root: Option<u32>,
    rule: Option<String>,
    path: Option<String>,
    lmc: Option<u8>,
    lid_counts: Option<Vec<usize>>,
    packing: Option<String>,
}

impl Keys {
    /// Gives `setup` its LIDs and tables. The `subnet` is the one that its topology was read from, if any.
    pub(super) fn apply(&self, setup: &mut Setup, subnet: Option<Subnet>, folder: &mut Folder) -> Built<()> {
        let mut keys = self.clone();
        keys.take(setup, subnet, folder)?;
        Ok(refuse_unused!(keys: order root rule path)?)
    }

    /// The keys that its kind has a default for, with those.
    pub(super) fn defaults(&self) -> Vec<(&'static str, toml::Value)> {
        let mut keys = vec![("routing.kind", KINDS[0].0.into())];
        if self.kind.as_ref().is_some_and(|name| choose(name, "kind", &KINDS) == Ok(Kind::UpDown)) {
            keys.extend([("routing.order", "best".into()), ("routing.rule", "forced".into())]);
        }
        keys
    }

    fn take(&mut self, setup: &mut Setup, subnet: Option<Subnet>, folder: &mut Folder) -> Built<()> {
        let kind = self.kind.as_ref().map_or(Ok(Kind::Ecmp(setup.routing)), |name| choose(name, "kind", &KINDS))?;
        setup.routing = if let Kind::Ecmp(routing) = kind { routing } else { Routing::DeadlockFree };
        let (topology, counts) = (&mut setup.topology, self.counts());
        let mut subnet = match subnet {
            Some(subnet) => subnet,
            None if matches!(kind, Kind::Ecmp(_)) && counts == Ok(None) => return Ok(()),
            None => Subnet::of(topology)?,
        };
        let keeps_lids =
            |subnet: &mut Subnet| self.packing.is_none() && self.lmc.is_some_and(|lmc| subnet.try_lmc(lmc));
        if let Some((counts, packing)) = counts?.filter(|_| !keeps_lids(&mut subnet)) {
            let counts = if self.lmc.is_some() { counts.repeat(subnet.host_count()) } else { counts };
            subnet.readdress(&counts, packing)?;
        } else {
            if kind == Kind::File {
                subnet
                    .verify_lids()
                    .map_err(|why| format!("{why}; if Weir made the tables, use the subnet.topo beside them"))?;
            }
            if let count @ 1.. = subnet.mend_lids()? {
                folder.warn(format!("ports whose LIDs were missing, clashed or were misaligned got new ones: {count}"));
            }
        }
        subnet.address(topology)?;
        let lfts = match kind {
            Kind::Ecmp(_) => return Ok(()),
            Kind::UpDown => self.up_down(&subnet, topology)?,
            Kind::File => folder.read(&need!(self.path)?, |text| {
                Lfts::parse(&subnet, text).map(|lfts| (lfts, None)).map_err(|error| error.to_string())
            })?,
        };
        match subnet.check(&lfts) {
            Audit { lost_routes: lost @ 1.., .. } => return Err(format!("the tables lose {lost} routes").into()),
            verdict if !verdict.is_sound() && setup.switch.pfc => {
                folder.warn("the tables can deadlock under PFC".into())
            }
            _ => {}
        }
        setup.tables = Some(subnet.tables(&lfts, topology)?);
        Ok(())
    }

    /// The hosts' counts of LIDs, or the one that all have, if they are to get new ones.
    fn counts(&self) -> Result<Option<(Vec<usize>, Packing)>, String> {
        let counts = match (self.lmc, &self.lid_counts) {
            (Some(_), Some(_)) => return Err("give `lmc` or `lid_counts`, not both".into()),
            (Some(lmc @ ..=MOST_LMC), None) => vec![1 << lmc],
            (Some(lmc), None) => return Err(format!("`lmc` is {lmc}, but must be from 0 to {MOST_LMC}")),
            (None, Some(counts)) => counts.clone(),
            (None, None) if self.packing.is_some() => return Err("`packing` needs `lmc` or `lid_counts`".into()),
            (None, None) => return Ok(None),
        };
        let packings = [
            ("arrival-order", Packing::ArrivalOrder),
            ("sorted-blocks", Packing::SortedBlocks),
            ("shared-windows", Packing::SharedWindows),
        ];
        let packing = self.packing.as_ref().map(|name| choose(name, "packing", &packings)).transpose()?;
        Ok(Some((counts, packing.unwrap_or_default())))
    }

    fn up_down(&mut self, subnet: &Subnet, topology: &Topology) -> Result<Lfts, String> {
        let rules =
            [("forced", Rule::Forced), ("uncorrected", Rule::Uncorrected), ("unrestricted", Rule::Unrestricted)];
        let rule = self.rule.take().map_or(Ok(Rule::Forced), |name| choose(&name, "rule", &rules))?;
        let place = |root| topology.switches().position(|node| node == NodeId(root)).ok_or(root);
        let root = self.root.map_or(Ok(0), place).map_err(|root| format!("the root, node {root}, is no switch"))?;
        let orders = [
            ("best", OrderName::Unrooted(Subnet::best_order)),
            ("least-load", OrderName::Unrooted(Subnet::least_load_order)),
            ("breadth-first", OrderName::Rooted(Order::BreadthFirst)),
            ("depth-first", OrderName::Rooted(Order::DepthFirst)),
            ("tiers", OrderName::Unrooted(|_| Order::Tiers)),
        ];
        let name = self.order.take().map_or(Ok(orders[0].1), |name| choose(&name, "order", &orders))?;
        let order = match (name, self.root.take()) {
            (OrderName::Rooted(from), _) => from(root),
            (OrderName::Unrooted(of), None) => of(subnet),
            (OrderName::Unrooted(_), Some(_)) => {
                return Err("`root` needs a breadth-first or depth-first `order`".into());
            }
        };
        Ok(subnet.up_down(&order, rule))
    }
}
