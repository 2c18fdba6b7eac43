//! A scenario as it ran: its own keys, and what the flags and the defaults made of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;
use toml::{Table, Value};
use weir_fabric::{Control, Headroom, Plan, Recovery, Setup};
use weir_model::nic::Tick;
use weir_model::nic::timeout::Timeout;
use weir_model::switch::Ecn;
use weir_model::units::{Rate, Time};

use super::recovery::{KINDS, has_dcqcn};
use super::switch::{HEADROOMS, kinds_of_port};
use super::text::AUTO;
use super::topology::Shape;
use super::{Document, File, ROUND_TRIPS, dcqcn, document, measure};
use crate::choices::framing_name;
use crate::names::{name_of, same};
use crate::{Algorithm, Placement};

/// The most values that a comment lists.
const LISTED: usize = 8;

impl File {
    /// TOML that gives `plan` without a flag.
    pub fn resolved(&self, document: &Document, plan: &Plan, algorithm: &Algorithm, placement: &Placement) -> String {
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
        scenario.nics();
        scenario.added_algorithms();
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
        let Setup { switch, topology, .. } = self.setup();
        let curve = |(tier, rate)| Some((tier, rate, switch.marking.curve(rate, tier).ok()?));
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
        if setup.recovery != Recovery::GoBackN {
            let caps: BTreeSet<_> = (0..flows.len()).filter_map(|flow| plan.cap(flow)).collect();
            self.by_sender("recovery.cap", caps.into_iter().map(|cap| cap.exact()));
        }
        // Stated as on beside other algorithms, these would draw a warning.
        for (key, value) in [("slow_restart", lossy.roce_slow_restart_en), ("cnp_on_gap", lossy.cnp_on_out_of_sequence)]
        {
            if value == 0 || has_dcqcn(setup) {
                self.default(&format!("recovery.{key}"), value == 1);
            }
        }
    }

    /// The pacer, and those of the NIC's algorithms that run.
    fn nics(&mut self) {
        let (plan, setup) = (self.plan, self.setup());
        let hosts = setup
            .topology
            .all_ports()
            .filter(|&(node, port)| !setup.topology.is_switch(node) && plan.is_in_use(node, port));
        let rates: BTreeSet<_> =
            hosts.map(|(host, port)| setup.topology.ports(host)[usize::from(port)].link.rate).collect();
        self.by_sender("nic.grant_cap", rates.iter().map(|&rate| setup.pacer_at(rate).grant_cap.to_string()));
        self.default("nic.pacer_slack", setup.pacer.pacer_slack);
        if has_dcqcn(setup) {
            self.default("dcqcn.variant", dcqcn::variant(setup));
            let values = rates.iter().flat_map(|&rate| dcqcn::parameters(setup, rate));
            self.table("dcqcn", values.map(|(register, value)| (register.name, value.to_string())));
        }
        let runs = |control| setup.flows.iter().any(|flow| flow.control == control);
        if runs(Control::Encc) {
            self.default("encc.round_trip", plan.encc_round_trip().time().exact());
            self.default("encc.pull_shift", setup.encc.encc_pull_shift);
            self.default("encc.quiet_rounds", setup.encc.encc_quiet_rounds);
        }
        if runs(Control::Dart) {
            self.dart(&rates);
        }
        if runs(Control::Dart) || plan.deflects() {
            let deflection = &setup.deflection;
            self.default("deflection.short", deflection.short.exact());
            self.default("deflection.tokens", deflection.tokens);
            self.default("deflection.entries", deflection.entries as i64);
            self.default("deflection.ageing", deflection.ageing.exact());
            let ports = setup.topology.switches().filter_map(|node| plan.switch(node)).flat_map(|switch| &switch.ports);
            self.by_sender(
                "deflection.threshold",
                ports.map(|port| port.deflection_threshold).unique().map(|size| size.exact()),
            );
        }
    }

    fn dart(&mut self, rates: &BTreeSet<Rate>) {
        let (plan, dart) = (self.plan, &self.setup().dart);
        self.default("dart.full", dart.full);
        self.default("dart.drain_shift", dart.drain_shift);
        let times = rates.iter().filter_map(|&rate| plan.dart(rate)).flat_map(|registers| {
            let ticks = [
                ("round_trip", registers.dart_round_trip),
                ("linger", registers.dart_linger),
                ("ageing", registers.dart_ageing),
                ("spacing", registers.dart_spacing),
                ("refresh", registers.dart_refresh),
                ("probe", registers.dart_probe),
                ("hold", registers.dart_hold),
            ];
            let per_qp = Time(Time::us(registers.dart_spacing_per_qp.into()).0 / 256);
            ticks.map(|(key, ticks)| (key, Tick(ticks.into()).time())).into_iter().chain([("spacing_per_qp", per_qp)])
        });
        self.table("dart", times.map(|(key, time)| (key, time.exact())));
    }

    fn added_algorithms(&mut self) {
        let (plan, setup) = (self.plan, self.setup());
        let flows = setup.flows.iter().enumerate().filter(|(_, flow)| matches!(flow.control, Control::Plugin(_)));
        let mut algorithms = BTreeMap::new();
        for (index, flow) in flows {
            let (_, paths) =
                algorithms.entry(setup.control_name(flow.control)).or_insert((flow.control, BTreeSet::new()));
            paths.insert(plan.told(index));
        }
        for (name, (control, paths)) in algorithms {
            self.table(name, paths.iter().flat_map(|path| setup.parameters(control, path)));
        }
    }

    /// Takes each key's value for each kind of sender.
    fn table(&mut self, name: &str, values: impl Iterator<Item = (&'static str, String)>) {
        for (key, values) in values.into_group_map().into_iter().sorted() {
            self.by_sender(&format!("{name}.{key}"), values);
        }
    }
}
