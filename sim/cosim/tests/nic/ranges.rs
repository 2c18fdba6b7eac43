//! What the registers refuse, and what they hold without a reset. These tests have no model beside the core.

use weir_bench::{AxiLite, Backend, Bench, FrameSource};
use weir_cosim::nic::{design_with, least_slack};
use weir_law::Algorithms;
use weir_model::nic::{Algorithm, MAX_QPS, address_of};

/// A core whose clock began only after its reset had ended.
struct Core {
    bench: Bench,
    bus: AxiLite,
}

impl Core {
    fn new(qps: usize, algorithms: Algorithms) -> Self {
        let bench = design_with(qps, algorithms).unwrap().bench(Backend::Compiled).unwrap();
        Self { bus: AxiLite::new(&bench, "s_axil").unwrap(), bench }
    }

    fn read(&mut self, name: &str) -> u32 {
        self.bus.read(&mut self.bench, address_of(name)).unwrap()
    }

    fn write(&mut self, values: &[(&str, u32)]) {
        for (name, value) in values {
            self.bus.write(&mut self.bench, address_of(name), *value).unwrap();
        }
    }

    fn refuses(&mut self, name: &str, value: u32) {
        let before = self.read(name);
        let refusal = self.bus.write(&mut self.bench, address_of(name), value).expect_err(name).to_string();
        assert!(refusal.ends_with("the error 2") && self.read(name) == before, "{name} = {value}: {refusal}");
    }

    fn set(&mut self, port: &str, value: u64) {
        self.bench.set(self.bench.port(port).unwrap(), value);
    }

    /// Runs until the port `valid` is high, and returns the value of `port` then.
    fn next(&mut self, valid: &str, port: &str) -> u64 {
        let [valid, port] = [valid, port].map(|name| self.bench.port(name).unwrap());
        let is_valid = |_| self.bench.tick().is_ok() && self.bench.get_bit(valid);
        assert!((0..100).any(is_valid), "nothing comes");
        self.bench.get(port)
    }
}

#[test]
fn a_value_that_cannot_be_honoured_is_refused() {
    let mut core = Core::new(64, Algorithms::of([Algorithm::Dcqcn]));
    let refused: [(&str, &[u32]); _] = [
        ("clock_period", &[0, 322, 3103, 1 << 26]),
        ("line_rate", &[0, 200_000, 400_000]),
        ("qp_count", &[65, 5000]),
        ("max_frame", &[0, 59, 16_321]),
        ("watch_qp", &[64]),
        ("grant_cap", &[0, 1024]),
        ("rpg_time_reset", &[0]),
        ("rpg_gd", &[9, 12]),
        ("rpg_min_dec_fac", &[101]),
        ("rpg_min_rate", &[0]),
        ("dce_tcp_rtt", &[0]),
        ("rate_reduce_monitor_period", &[0]),
        ("dart_round_trip", &[0]),
        ("dart_ageing", &[0]),
        ("dart_probe", &[0]),
        ("dart_drain_shift", &[0]),
        ("qp_algorithm", &[4, 5, 6, 8, 16]),
        ("qp_rate", &[400_000]),
        ("qp_window", &[1 << 24]),
        ("qp_mtu", &[4097, 5000, 8192]),
        ("qp_priority", &[8]),
        ("qp_peer_index", &[64]),
        ("qp_load", &[64, 0x100]),
        ("qp_update", &[64]),
        ("qp_flush", &[64]),
    ];
    for (name, values) in refused {
        values.iter().for_each(|value| core.refuses(name, *value));
    }
    core.write(&[("qp_count", 64), ("qp_mtu", 4096), ("qp_algorithm", 3), ("qp_load", 63), ("watch_qp", 63)]);
    assert_eq!(core.read("watch_effective_rate"), 100_000 * 16);
}

#[test]
fn an_ipv6_qp_under_encc_needs_no_dcqcn() {
    let mut core = Core::new(64, Algorithms::of([Algorithm::Encc]));
    core.write(&[("qp_count", 2), ("qp_algorithm", 4), ("qp_ipv6", 1)]);
    for (command, qp) in [("qp_load", 0), ("qp_update", 1)] {
        core.write(&[("qp_peer_qpn", qp), (command, qp), ("watch_qp", qp)]);
        assert_eq!(core.read("watch_window"), 62_501, "ENCC sets the window");
    }
}

#[test]
fn the_core_sends_though_no_clock_edge_saw_its_reset() {
    let mut core = Core::new(64, Algorithms::default());
    assert_eq!([core.read("ready"), core.read("line_rate"), core.read("grant_cap")], [0, 100_000, 128]);
    core.write(&[("qp_count", 1), ("qp_algorithm", 3), ("qp_load", 0)]);
    assert!((0..100).any(|_| core.read("ready") == 1));

    [("s_axis_doorbell_tdata", 1024), ("s_axis_doorbell_tvalid", 1)].iter().for_each(|(it, to)| core.set(it, *to));
    assert_eq!(core.next("m_axis_grant_tvalid", "m_axis_grant_tdata"), 1024);
    let mut frames = FrameSource::new(&core.bench, "s_axis_tx").unwrap();
    frames.push(&[7; 64]).user(1024 << 1);
    frames.drive(&mut core.bench);
    assert_eq!(core.next("m_axis_tx_tvalid", "m_axis_tx_tkeep"), u64::MAX);
}

#[test]
fn the_slack_after_reset_covers_all_qps_of_an_export() {
    for (qps, slack) in [(64, 8), (4096, 8), (8192, 15), (MAX_QPS, 28)] {
        assert_eq!(Core::new(qps, Algorithms::of([])).read("pacer_slack"), slack);
        assert!(slack >= least_slack(qps));
    }
}
