//! A scenario as it ran: its own keys, and what the flags and the defaults made of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;
use toml::{Table, Value};
use weir_fabric::algorithm::Path;
use weir_fabric::{Headroom, Plan, Recovery, Setup};
use weir_input::names::{name_of, same};
use weir_input::text::AUTO;
use weir_model::inline::Attach;
use weir_model::nic::timeout::Timeout;
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Time};

use super::nic::ATTACHMENTS;
use super::recovery::KINDS;
use super::switch::{HEADROOMS, kinds_of_port};
use super::topology::Shape;
use super::{Document, File, ROUND_TRIPS, document, measure};
use crate::choices::framing_name;
use crate::{Algorithm, Placement};

/// The most values that a comment lists.
const LISTED: usize = 8;

impl File {
    /// TOML that gives `plan` without a flag.
    pub(crate) fn resolved(
        &self,
        document: &Document,
        plan: &Plan,
        algorithm: &Algorithm,
        placement: &Placement,
    ) -> String {
        let setup = plan.setup();
        let mut scenario = Resolved { root: document.root.clone(), comments: String::new(), plan };
        if self.has_stray_rate(algorithm) {
            scenario.remove("", &["rate"]);
        }
        scenario.set("seed", i64::try_from(setup.seed).map_or_else(|_| setup.seed.to_string().into(), Value::from));
        scenario.set("cc", algorithm.name());
        scenario.set("rtl", placement.to_string());
        scenario.set("framing", framing_name(setup.framing));
        let topology = self.topology.iter().flat_map(Shape::defaults);
        let defaults = topology.chain(self.routing.defaults()).chain(measure::Keys::defaults());
        for (key, value) in self.flow_defaults().into_iter().chain(defaults) {
            scenario.default(key, value);
        }
        scenario.switch();
        scenario.transport();
        scenario.recovery();
        scenario.nic();
        scenario.algorithms();
        scenario.deflection();
        scenario.root.as_table().map(ToString::to_string).unwrap_or_default() + &scenario.comments
    }
}

struct Resolved<'a> {
    root: Value,
    /// Of the defaults that no one value can give.
    comments: String,
    plan: &'a Plan,
}

impl<'a> Resolved<'a> {
    fn setup(&self) -> &'a Setup {
        self.plan.setup()
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        *document::entry(&mut self.root, key).expect("the scenario has been read, so its tables are tables") =
            value.into();
    }

    fn remove(&mut self, table: &str, keys: &[&str]) {
        let table = if table.is_empty() { Ok(&mut self.root) } else { document::entry(&mut self.root, table) };
        if let Ok(Value::Table(table)) = table {
            table.retain(|own, _| !keys.iter().any(|key| same(own, key)));
        }
    }

    fn default(&mut self, key: &str, value: impl Into<Value>) {
        if document::get(&self.root, key).is_none() {
            self.set(key, value);
        }
    }

    fn comment(&mut self, key: &str, values: impl IntoIterator<Item = String>) {
        let values: Vec<_> = values.into_iter().unique().take(LISTED + 1).collect();
        let more = if values.len() > LISTED { " and more" } else { "" };
        let _ = write!(self.comments, "\n# {key} comes to {}{more}.", values.iter().take(LISTED).join(", "));
    }

    /// A default that each sender takes from its own link or path. It is a key if they all agree.
    fn by_sender(&mut self, key: &str, values: impl IntoIterator<Item = String>) {
        match &values.into_iter().unique().collect::<Vec<_>>()[..] {
            [] => {}
            [only] => self.default(key, only.parse::<Value>().unwrap_or_else(|_| only.as_str().into())),
            several => self.comment(&format!("By each sender's own link or path, {key}"), several.to_vec()),
        }
    }

    fn switch(&mut self) {
        let (plan, switch) = (self.plan, &self.setup().switch);
        self.default("switch.buffer", switch.buffer.exact());
        self.default("switch.pfc", switch.pfc);
        self.default("switch.threshold_shift", switch.shift);
        self.default("switch.threshold_rate", plan.shift_rate().exact());
        let ports = || plan.topology().switches().filter_map(|node| plan.switch(node)).flat_map(|switch| &switch.ports);
        if !matches!(switch.headroom, Headroom::Fixed(_)) {
            self.default("switch.headroom", name_of(switch.headroom, &HEADROOMS));
            let sizes: BTreeSet<_> =
                ports().filter(|port| port.is_in_use).map(|port| port.allowance.headroom).collect();
            if switch.pfc && !sizes.is_empty() {
                self.comment("switch.headroom", sizes.into_iter().map(|size| size.exact()));
            }
        }
        let marks = ports().any(|port| port.ecn != Ecn::OFF);
        if ports().next().is_some() {
            self.default("switch.ecn", marks);
        }
        if marks {
            self.curves();
        }
    }

    /// One curve if it serves all ports, and else one for each rate, or for each tier and rate.
    fn curves(&mut self) {
        let (topology, of_port) = (&self.setup().topology, self.setup().curves());
        let curve = |(tier, rate)| Some((tier, rate, of_port(rate, tier).ok()?));
        let curves: Vec<_> = kinds_of_port(topology).into_iter().filter_map(curve).collect();
        let keys = |Ecn { kmin, kmax, pmax, .. }: Ecn| {
            // Five decimals tell 65,536ths apart.
            let pmax = (f64::from(pmax) / 65_536.0 * 1e5).round() / 1e5;
            [("kmin", kmin.exact().into()), ("kmax", kmax.exact().into()), ("pmax", Value::from(pmax))]
        };
        self.remove("switch", &["kmin", "kmax", "pmax", "curves"]);
        if let Ok(ecn) = curves.iter().map(|(.., ecn)| *ecn).all_equal_value() {
            return keys(ecn).into_iter().for_each(|(key, value)| self.set(&format!("switch.{key}"), value));
        }
        let by_rate: BTreeMap<_, _> = curves.iter().map(|&(_, rate, ecn)| (rate, ecn)).collect();
        let needs_tiers = curves.iter().any(|(_, rate, ecn)| by_rate[rate] != *ecn);
        let tables =
            curves.iter().unique_by(|(tier, rate, _)| (needs_tiers.then_some(tier), rate)).map(|&(tier, rate, ecn)| {
                let ports = [("rate", rate.exact().into())]
                    .into_iter()
                    .chain(needs_tiers.then(|| ("tier", (tier as i64).into())));
                ports.chain(keys(ecn)).map(|(key, value)| (key.to_owned(), value)).collect::<Table>()
            });
        self.set("switch.curves", tables.collect::<Vec<_>>());
    }

    fn transport(&mut self) {
        let (plan, setup) = (self.plan, self.setup());
        self.default("transport.mtu", setup.mtu);
        self.default("transport.retries", setup.retries.map_or("unlimited".into(), Value::from));
        self.default("transport.ack_every", setup.ack_every);
        self.default("transport.ack_delay", setup.ack_delay.exact());
        self.default("transport.round_trip", name_of(setup.round_trip, &ROUND_TRIPS));
        // Only a scenario's own key makes it a range.
        self.default("transport.fetch_latency", setup.fetch_latency.end().exact());
        self.default("transport.initial_psn", setup.initial_psn.value());
        if setup.timeout.is_none() {
            self.default("transport.timeout", AUTO);
            let timeouts: BTreeSet<_> = (0..setup.flows.len()).map(|flow| plan.timeout(flow)).collect();
            self.comment("transport.timeout", timeouts.into_iter().map(Time::exact));
        }
    }

    fn recovery(&mut self) {
        let (plan, setup @ Setup { lossy, flows, .. }) = (self.plan, self.setup());
        self.default("recovery.kind", name_of(setup.recovery, &KINDS));
        self.default("recovery.adaptive_timeout", lossy.roce_adp_retrans_en == 1);
        if lossy.roce_adp_retrans_en == 1 && setup.min_timeout.is_none() {
            self.default("recovery.min_timeout", AUTO);
            let floors: BTreeSet<_> = flows.iter().map(|flow| plan.lossy(flow.from).adp_retrans_min).collect();
            self.comment(
                "recovery.min_timeout",
                floors.into_iter().filter_map(|code| Some(Timeout(code as u8).time()?.exact())),
            );
        }
        if setup.recovery != Recovery::GoBackN && setup.selective_cap.is_none() {
            self.default("recovery.cap", AUTO);
            let caps: BTreeSet<_> = (0..flows.len()).filter_map(|flow| plan.cap(flow)).collect();
            self.comment("What recovery.cap leaves in flight", caps.into_iter().map(|cap| cap.exact()));
        }
        // Stated as on beside other algorithms, these would draw a warning.
        for (key, value) in [("slow_restart", lossy.roce_slow_restart_en), ("cnp_on_gap", lossy.cnp_on_out_of_sequence)]
        {
            if value == 0 || plan.hears_cnps() {
                self.default(&format!("recovery.{key}"), value == 1);
            }
        }
    }

    fn nic(&mut self) {
        let plan = self.plan;
        let caps = plan.line_rates_in_use().into_iter().map(|rate| plan.pacer(rate).grant_cap.to_string());
        self.by_sender("nic.grant_cap", caps);
        self.default("nic.pacer_slack", self.setup().pacer.pacer_slack);
        let inline = self.setup().inline;
        self.default("nic.attach", name_of(inline.map_or(Attach::Grants, |_| Attach::Inline), &ATTACHMENTS));
        let Some(inline) = inline else { return };
        self.default("nic.buffer", Bytes(inline.buffer.bytes() as u64).exact());
        let registers = self.setup().active_hosts().into_iter().filter_map(|host| plan.inline(host));
        self.by_sender("nic.hold_limit", registers.map(|it| Time::us(it.hold_limit.into()).exact()));
        self.default("nic.obey_hold", inline.obey_hold);
        if inline.obey_hold {
            self.default("nic.hold_threshold", inline.hold_threshold.exact());
        }
    }

    fn algorithms(&mut self) {
        let (plan, setup) = (self.plan, self.setup());
        for (own, algorithm) in plan.algorithms() {
            let falls_back =
                |control| setup.algorithm(control).is_some_and(|it| it.traits.fallback == Some(&algorithm.name));
            let flows = setup.flows.iter().positions(|flow| flow.control == own || falls_back(flow.control));
            let paths: BTreeSet<_> = if algorithm.traits.reads_path {
                flows.map(|flow| plan.told(flow)).collect()
            } else {
                plan.line_rates_in_use().into_iter().map(Path::new).collect()
            };
            self.table(&algorithm.name, paths.iter().flat_map(|path| algorithm.parameters(path)));
        }
    }

    fn deflection(&mut self) {
        let (plan, Setup { deflection, topology, .. }) = (self.plan, self.setup());
        if !plan.deflects() && plan.algorithms().all(|(_, algorithm)| !algorithm.traits.deflects) {
            return;
        }
        self.default("deflection.short", deflection.short.exact());
        self.default("deflection.tokens", deflection.tokens);
        self.default("deflection.entries", deflection.entries as i64);
        self.default("deflection.ageing", deflection.ageing.exact());
        let ports = topology.switches().filter_map(|node| plan.switch(node)).flat_map(|switch| &switch.ports);
        let thresholds = ports.map(|port| port.deflection_threshold).unique();
        self.by_sender("deflection.threshold", thresholds.map(|size| size.exact()));
    }

    /// Takes each key's value for each kind of sender.
    fn table(&mut self, name: &str, values: impl Iterator<Item = (&'static str, String)>) {
        for (key, values) in values.into_group_map().into_iter().sorted() {
            self.by_sender(&format!("{name}.{key}"), values);
        }
    }
}
