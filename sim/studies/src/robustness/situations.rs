//! The situations: a built-in scenario each, whose sizes and rates the seed draws.

use std::ops::RangeInclusive;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::bench::Case;

pub(super) const ALL_TO_ALL: &str = "All-to-all";
pub(super) const LONG_HAUL: &str = "A long-haul flow";
pub(super) const IDLE: [&str; 2] = ["An idle far host", "An idle long link"];
const SLOW_SENDERS: &str = "Slow senders";
const READS: &str = "Incast of READs";

/// Those of the quick study, which are enough for every finding but that on falling back.
pub(super) const QUICK: [&str; 5] = [SLOW_SENDERS, IDLE[1], LONG_HAUL, ALL_TO_ALL, READS];

pub(super) struct Situation {
    pub label: &'static str,
    pub scenario: &'static str,
    /// The keys that it sets.
    keys: fn(&mut Draw) -> String,
    /// More keys, which take away something that should make no difference to the other flows.
    pub twin: Option<&'static str>,
}

impl Situation {
    const fn new(label: &'static str, scenario: &'static str, keys: fn(&mut Draw) -> String) -> Self {
        Self { label, scenario, keys, twin: None }
    }

    const fn against(self, twin: &'static str) -> Self {
        Self { twin: Some(twin), ..self }
    }

    pub(super) fn case(&self, seed: u64) -> Case {
        // With a stream for each label, situations do not draw large or small values in step.
        let stream = self.label.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let mut draw = Draw(Pcg64::seed_from_u64(seed ^ stream));
        Case::new(self.scenario).set(&(self.keys)(&mut draw)).set("measure.queues=all")
    }
}

struct Draw(Pcg64);

impl Draw {
    /// A key with a value in this range and unit. Each doubling is as likely as another.
    fn scale(&mut self, key: &str, range: RangeInclusive<u32>, unit: &str) -> String {
        let [least, most] = [*range.start(), *range.end()].map(f64::from);
        format!("{key}={:.0}{unit} ", least * (most / least).powf(self.0.random()))
    }

    /// A key with one of these rates, in Gb/s.
    fn rate(&mut self, key: &str, rates: &[u32]) -> String {
        format!("{key}={}G ", self.one_of(rates))
    }

    /// A key with the hosts from `first` to one in `last`.
    fn hosts(&mut self, key: &str, first: u32, last: RangeInclusive<u32>) -> String {
        format!("{key}={first}-{} ", self.0.random_range(last))
    }

    fn one_of(&mut self, values: &[u32]) -> u32 {
        values[self.0.random_range(0..values.len() as u32) as usize]
    }
}

const LARGE_MTU: &str = "transport.mtu=4096 ";

#[rustfmt::skip]
pub(super) static ALL: [Situation; 25] = [
    Situation::new("Small messages", "small-messages", |draw| [
        draw.scale("traffic.0.size", 128..=2048, ""),
        draw.scale("traffic.0.load", 10..=30, "e-4"),
    ].concat()),
    Situation::new("Small messages, 400G", "small-messages", |draw| [
        format!("topology.rate=400G {LARGE_MTU} flows.0.count=2 "),
        draw.scale("traffic.0.size", 512..=8192, ""),
        draw.scale("traffic.0.load", 10..=30, "e-4"),
    ].concat()),
    Situation::new("Light streams", "light-streams", |draw| [
        draw.scale("traffic.0.size", 4..=64, "KB"),
        draw.scale("traffic.0.load", 10..=40, "e-3"),
    ].concat()),
    Situation::new(SLOW_SENDERS, "slow-senders", |draw| {
        (2..=4).map(|host| draw.rate(&format!("topology.links.{host}.rate"), &[1, 5, 10, 25])).collect()
    }),
    Situation::new("Rate-limited flows", "rate-limited", |draw| [
        draw.hosts("flows.1.from", 2, 8..=21),
        draw.scale("flows.1.rate", 200..=2000, "Mbps"),
    ].concat()),
    Situation::new("A slow uplink", "slow-uplink", |draw| [
        draw.rate("topology.uplink_rate", &[10, 25, 40]),
        draw.hosts("flows.1.from", 8, 10..=15),
    ].concat()),
    Situation::new("Dead senders", "dead-senders", |draw| [
        draw.hosts("flows.1.from", 8, 10..=15),
        draw.scale("faults.0.at", 500..=1500, "us"),
    ].concat()),
    Situation::new("A burst on an uplink", "uplink-burst", |draw| [
        draw.scale("flows.0.size", 300..=600, "MB"),
        draw.hosts("traffic.0.from", 1, 6..=15),
        draw.scale("traffic.0.size", 2000..=10_000, "KB"),
    ].concat()),
    Situation::new(IDLE[0], "far-host", |draw| [
        draw.scale("traffic.0.load", 30..=60, "%"),
        draw.scale("topology.links.9.delay", 50..=400, "us"),
        draw.rate("topology.links.9.rate", &[1, 10, 100]),
    ].concat()).against("topology.links.9.delay=1us topology.links.9.rate=100G"),
    Situation::new(IDLE[1], "long-link", |draw| [
        draw.scale("flows.0.size", 1000..=8000, "KB"),
        draw.scale("topology.uplink_delay", 100..=400, "us"),
        draw.rate("topology.uplink_rate", &[10, 100]),
    ].concat()).against("topology.uplink_delay=1us topology.uplink_rate=100G"),
    Situation::new(LONG_HAUL, "long-haul", |draw| [
        draw.rate("topology.uplink_rate", &[40, 100]),
        draw.scale("traffic.0.load", 30..=50, "%"),
    ].concat()).against("flows=[]"),
    Situation::new("Random loss", "random-loss", |draw| [
        draw.scale("flows.0.size", 20..=50, "MB"),
        draw.scale("faults.0.probability", 10..=100, "e-5"),
    ].concat()),
    Situation::new("Mixed rates", "mixed-rates", |draw| [
        draw.rate("topology.links.1.rate", &[10, 25, 40]),
        draw.rate("topology.links.2.rate", &[25, 40, 50]),
        draw.rate("topology.links.4.rate", &[200, 400]),
    ].concat()),
    Situation::new("Mixed round trips", "mixed-delays", |draw| [
        draw.scale("topology.links.2.delay", 2..=5, "us"),
        draw.scale("topology.links.3.delay", 8..=20, "us"),
        draw.scale("topology.links.4.delay", 30..=60, "us"),
    ].concat()),
    Situation::new("Traffic both ways", "both-ways", |draw| [
        draw.rate("topology.uplink_rate", &[50, 100, 200]),
        draw.hosts("traffic.0.from", 0, 1..=3),
        draw.hosts("traffic.1.from", 4, 5..=7),
    ].concat()),
    Situation::new("Many QPs", "many-qps", |draw| draw.scale("flows.1.count", 16..=128, "")),
    Situation::new("Departures, 200G", "departures", |draw| [
        draw.scale("flows.0.size", 2000..=4000, "KB"),
        draw.scale("flows.1.size", 10..=20, "MB"),
        draw.scale("flows.2.size", 50..=100, "MB"),
    ].concat()),
    Situation::new(ALL_TO_ALL, "all-to-all", |draw| draw.scale("traffic.0.size", 64..=256, "KB")),
    Situation::new("Oversubscription, 25G", "oversubscribed", |draw| draw.rate("topology.uplink_rate", &[25, 40, 50])),
    Situation::new("Web search", "websearch-32", |draw| [
        format!("topology.hosts_per_leaf=4 topology.spines=2 topology.uplink_rate=200G {LARGE_MTU}"),
        "traffic.0.duration=6ms measure.to=6ms stop=1s ".into(),
        draw.scale("traffic.0.load", 40..=70, "%"),
    ].concat()),
    Situation::new("A failed link", "failed-link", |draw| [
        draw.rate("topology.uplink_rate", &[100, 200]),
        draw.scale("faults.0.reroute_after", 20..=200, "us"),
    ].concat()),
    Situation::new("Incast, 25G", "fan-in", |draw| [
        "topology.rate=25G ".into(),
        draw.scale("traffic.0.fan_in", 16..=64, ""),
        draw.scale("traffic.0.size", 100..=1000, "KB"),
    ].concat()),
    Situation::new("Incast, 800G", "fan-in", |draw| [
        format!("topology.rate=800G {LARGE_MTU}"),
        draw.scale("traffic.0.fan_in", 16..=64, ""),
        draw.scale("traffic.0.size", 1000..=8000, "KB"),
    ].concat()),
    Situation::new(READS, "fan-in", |draw| [
        "traffic.0.verb=read ".into(),
        draw.scale("traffic.0.fan_in", 4..=16, ""),
        draw.scale("traffic.0.size", 500..=4000, "KB"),
    ].concat()),
    Situation::new("A parking lot", "parking-lot", |draw| {
        // The scenario states DCQCN's steps and floor for 100 Gb/s.
        let gbps = draw.one_of(&[50, 100, 200]);
        let [step, hyper, floor] = [gbps / 5, gbps * 2, gbps * 10];
        let counts: String = (1..=4).map(|flow| draw.scale(&format!("flows.{flow}.count"), 1..=3, "")).collect();
        format!(
            "topology.rate={gbps}G {LARGE_MTU} stop=10ms measure.from=3ms {counts} \
             dcqcn.rpg_ai_rate={step} dcqcn.rpg_hai_rate={hyper} dcqcn.rpg_min_rate={floor}"
        )
    }),
];
