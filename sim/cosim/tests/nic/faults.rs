//! Faults planted in the exported Verilog, each of which must stop the run.

use crate::rig::*;
use weir_bench::Design;
use weir_cosim::nic::design;
use weir_cosim::{Backend, Error, Mismatch};
use weir_model::frame::{Count, Notice, Opcode, Roce};
use weir_model::nic::{Algorithm, Doorbell, Gap, PacedRate, Report, ReportKind};

pub(crate) struct Fault {
    name: &'static str,
    module: &'static str,
    right: &'static str,
    wrong: &'static str,
    /// What the mismatch must be about.
    subject: &'static str,
}

pub(crate) const fn fault(name: &'static str, [module, right, wrong, subject]: [&'static str; 4]) -> Fault {
    Fault { name, module, right, wrong, subject }
}

static FAULTS: [Fault; 57] = [
    fault(
        "a wrong shift in the rate cut",
        ["rates", "taken_product[39:16]", "{1'b0, taken_product[39:17]}", "QP 0, rate"],
    ),
    fault(
        "a window one byte too wide",
        ["ledger", "{8'd0, balance_window}", "{8'd0, balance_window} + 32'd1", "QP 1, whether"],
    ),
    fault("a lost CNP", ["receiver", "is_from_peer && cuts", "1'b0", "the QP of a CNP"]),
    fault("a late grant", ["alarms", "now[35:13]", "now[35:13] - 23'd10", "QP 0, a grant: expected one within 64"]),
    fault(
        "an early grant",
        ["schedule", "booking_due[35:13]", "booking_due[35:13] - 23'd10", "QP 0, a grant: expected none"],
    ),
    fault("grants in a pause", ["pacer", "~paused", "8'hff", "expected none in a pause"]),
    fault("a priority that is never granted", ["pacer", "~paused", "8'hf7", "QP 0, a grant: expected one"]),
    fault(
        "lanes that do not take turns",
        ["merge", "candidate_lane != control_priority", "1'b0", "priority 3, a frame: expected one in its turn"],
    ),
    fault(
        "doorbells that are never taken",
        ["skid_buffer_intake_transport_events", "queue_ready && !reset", "1'b0", "a doorbell or report"],
    ),
    fault("an intake that stays stalled", ["frame_intake", "|(watched & full)", "1'b1", "the intake"]),
    fault("frames in a pause", ["merge", "~paused", "8'hff", "priority 3, a frame"]),
    fault("a timer that is never served", ["reaction", "!hold", "1'b0", "QP 0, a due timer"]),
    fault(
        "a CNP with a wrong ICRC",
        [
            "word_maker",
            "making_udp[3] && !contents_is_count",
            "1'b0",
            "a frame: expected the next of a priority, or the CNP",
        ],
    ),
    fault(
        "a loss that is not passed on",
        ["feedback_unit", "applied_event == PACER_EVENT_REWIND", "1'b0", "the reaction point: expected (2, Loss)"],
    ),
    fault("a slow restart that takes a quarter", ["rates", "16'h8000", "16'h4000", "QP 2, rate"]),
    fault("a slow restart at every loss", ["timers", "!states_1_restarting", "1'b1", "QP 2, rate"]),
    fault("a step that never comes", ["timers", "!step_lateness[23]", "1'b0", "QP 2, rate"]),
    fault("a bucket that never leaks", ["loss_buckets", "{1'b0, change_drained}", "11'd0", "the notification point"]),
    fault("a gap that is not passed on", ["feedback_unit", "applied_event == PACER_EVENT_GAP", "1'b0", "a gap's QP"]),
    fault("a gap that gives way to a mark", ["notification", "!mark_valid && !load_waits", "!load_waits", "a gap"]),
    fault(
        "a timeout that does not raise the advice",
        ["rto_estimator", "settings_adp_retrans_min + 5'd1", "5'd0", "a grant and its priority"],
    ),
    fault(
        "a round trip that is timed too long",
        ["rto_estimator", "now - trips_current_started", "16'd999", "a grant and its priority"],
    ),
    fault(
        "an early timeout that counts as a full one",
        ["counter_events", "!expiry_below_ceiling", "1'b1", "local_ack_timeout_err"],
    ),
    fault(
        "a gap's CNP that counts as a mark's",
        ["counter_events", "notification_sent && notification_for_gap", "1'b0", "roce_slow_restart_cnps"],
    ),
    fault(
        "a directory that ignores the address",
        ["way_57", "slot_key == key", "slot_key[23:0] == key[23:0]", "whether its law hears"],
    ),
    fault("a wrong pull to the share", ["law_pipeline", "parameters_1[2:0]", "3'd7", "QP 3, its limit in"]),
    fault(
        "a limit that never comes",
        ["pacer_intake", "limit_valid || turn_valid", "turn_valid", "QP 3, its limit and window"],
    ),
    fault("a window twice too wide", ["limiter", "(taken_window)", "taken_window << 1", "QP 3, whether"]),
    fault("a limit that does not slow the QP", ["meter", "term_0[21]", "1'b0", "QP 3, next packet's time"]),
    fault("a round that never ends", ["quota", "!term_0[26]", "1'b0", "an event of the pacer: expected (3, Round("]),
    fault("a bottleneck that leaves DCQCN alone", ["reaction", "(excuse_restarts)", "1'b0", "a notice restarts"]),
    fault(
        "an excuse that is lost",
        ["reaction", "excuse_excused && !clearer_clear_active", "1'b0", "QP 3, whether it is under DCQCN"],
    ),
    fault(
        "a stranger's notice that is not counted",
        ["counter_events", "!shell_is_heard", "1'b0", "encc_notices_ignored"],
    ),
    fault("a count whose share is lost", ["law_pipeline", "events_count_share[23:4]", "20'd0", "QP 4, its limit in"]),
    fault("a count that passes for a notice", ["shell", "(is_count)", "1'b0", "the shell's event"]),
    fault(
        "a host that counts for each QP",
        ["sender_counter", "peers_current[0] == leaves", "1'b1", "QP 5, the hosts"],
    ),
    fault("a sender that never leaves", ["sender_set", "term_1[20]", "1'b1", "QP 4, whether it is in the set"]),
    fault("a set that is never swept", ["dart_receiver", "|counter_in_set", "1'b0", "QP 4, a sender in the set"]),
    fault("a WRITE that earns nothing", ["reth_parser", "|bytes[31:19]", "1'b0", "QP 5, whether it is in the set"]),
    fault(
        "a count that is free",
        ["rate_notifier", "taken_credit - 8'd32", "taken_credit", "whether it is in the set"],
    ),
    fault("a level that never rises", ["shares", "link_has_room || findings_was_raised", "1'b0", "or the count"]),
    fault("a share that has no ceiling", ["shares", "!is_used && is_large", "1'b0", "or the count"]),
    fault("a share that is not divided to the end", ["shares", "5'd20", "5'd19", "or the count"]),
    fault(
        "an expected QP that is not passed on",
        ["feedback_unit", "applied_event == PACER_EVENT_EXPECT", "1'b0", "an expected QP"],
    ),
    fault("a link that always looks full", ["congestion_classifier", "term_1[25]", "1'b0", "where the congestion is"]),
    fault(
        "a mark that is not withheld",
        ["notification", "!deciding_in_network", "1'b0", "QP 4, whether a mark is withheld"],
    ),
    fault("an IPv6 mark that is missed", ["ipv6_parser", "&header_ecn", "1'b0", "a received frame's fate"]),
    fault("an ICRC that passes unchecked", ["icrc_check", "!(|wrong)", "1'b1", "a received frame's fate"]),
    fault("an IPv6 CNP without its source", ["word_maker", "making_ipv6[2]", "1'b0", "or the CNP"]),
    fault("a stranger with the peer's hash", ["peer_check", "!(|wrong)", "1'b1", "whether its law hears"]),
    fault("an IPv6 peer that is listed by half its address", ["peer_hash", "!turn[0]", "turn[3]", "the shell's event"]),
    fault(
        "an IPv6 WRITE that earns nothing",
        ["reth_parser", "beat_keep[29]", "1'b0", "QP 7, whether it is in the set"],
    ),
    fault("a stranger that passes", ["receiver", "!source_check_origin_is_wrong_source", "1'b1", "the QP of a CNP"]),
    fault("a flush that frees no window", ["ledger", "reading_event == PACER_EVENT_FLUSH", "1'b0", "QP 1, whether"]),
    fault("a surplus answer that is not counted", ["unanswered", "!answered", "1'b0", "transport_surplus_answers"]),
    fault("a CNP in a global pause", ["nic", "!link_is_paused", "1'b1", "none in a global pause"]),
    fault(
        "a limit that is not shown",
        ["effective_rate", "limit_valid && (limit_rate < law_rate_2)", "1'b0", "watch_effective_rate"],
    ),
];

impl Fault {
    fn plant(&self, text: &str) -> String {
        let module = text.lines().find_map(|line| line.strip_prefix("module ")).unwrap().trim_end_matches(" (");
        let is_here = module.ends_with(&format!("_{}", self.module));
        if is_here { text.replace(self.right, &format!("({})", self.wrong)) } else { text.into() }
    }
}

/// A paced QP that gets a CNP, a QP that fills its window exactly, a mark, a pause, a QP that fills the link,
/// and then an ACK, its CNPs, losses, and gaps among marks. Then a QP under ENCC gets strangers' notices, its own, and a CNP.
/// Two QPs of one host under Dart get counts, a mark, and the end of a message, and one gets data at three paces.
/// Last, a QP with an IPv6 peer gets a mark, a damaged CNP and a stranger's. Another gets a count,
/// a stranger's, and a WRITE.
/// A global pause holds a CNP up, and software flushes a QP and watches another.
fn run(design: &Design) -> Result<(), Error> {
    let mut setup = setup(8, Algorithm::Dcqcn, |qp| {
        (qp.qp_rate, qp.qp_window, qp.qp_priority) =
            [(10_000, 0, 3), (10_000, 2048, 3), (0, 0, 5), (0, 0, 1)][qp.qp_load.min(3) as usize];
    });
    setup.qps[3].qp_algorithm = Algorithm::Encc as u32;
    setup.qps[4..6].iter_mut().for_each(|qp| qp.qp_algorithm = Algorithm::Dart as u32);
    setup.qps[5].qp_round_trip = 12;
    setup.qps[6..].iter_mut().for_each(|qp| qp.set_peer_address(PEER_IPV6));
    setup.qps[7].qp_algorithm = Algorithm::Dart as u32;
    (setup.lossy, setup.algorithms.dart.dart_hold) = (all_features(), 25);
    setup.algorithms.dcqcn.slow_restart_period = 2;
    let mut rig = Rig::on(design.bench(Backend::Compiled)?, &setup)?;
    rig.latency = 400..=400;
    rig.backlog(0);
    rig.node.ring(Doorbell::new(1, 3000));
    for frame in [cnp(0), marked(1), pfc(3, 800)] {
        rig.node.receive(&frame, false);
        rig.try_run(2000)?;
    }
    rig.backlog(2);
    rig.try_run(4000)?;
    rig.node.report(Report::new(2, ReportKind::Acked, 1024));
    for _ in 0..2 {
        rig.node.receive(&cnp(2), false);
        rig.try_run(1400)?;
    }
    for _ in 0..2 {
        rig.node.report(Report::new(2, ReportKind::Gap, Gap { missing: 8, arrived: 600 }.bytes()));
    }
    for (kind, count) in [(ReportKind::Timeout, 1), (ReportKind::Rewind, 1), (ReportKind::Gap, 8)] {
        (0..20).for_each(|_| rig.node.receive(&marked(1), false));
        (0..count).for_each(|_| rig.node.report(Report::new(2, kind, 1024)));
        rig.try_run(300)?;
    }
    let (told, mut stranger) = (Notice::new(4096, PacedRate::mbps(10_000)), setup.qps[3]);
    for _ in 0..40 {
        stranger.qp_peer_ip += 1;
        rig.node.receive(&bytes(notice_from(&stranger, told)), false);
    }
    for frame in [notice(3, Notice::new(1500, PacedRate::mbps(2000))), notice(3, told), cnp(3)] {
        rig.node.receive(&frame, false);
        rig.try_run(200)?;
    }
    rig.backlog(3);
    rig.try_run(3000)?;
    for frame in [
        count(4, Count::new(3, PacedRate::mbps(6000))),
        count(4, Count::new(2, PacedRate::mbps(9000))),
        marked(4),
        bytes(write(5, 1 << 20)),
        bytes(incoming(Opcode::WRITE_LAST, 4, 0)),
    ] {
        rig.node.receive(&frame, false);
        rig.try_run(600)?;
    }
    rig.node.report(Report::new(4, ReportKind::Expect, 0));
    rig.try_run(200)?;
    for gap in [[57; 40], [28; 40], [200; 40]].concat() {
        let packet = if gap < 200 { write(5, 1 << 16) } else { incoming(Opcode::WRITE_MIDDLE, 5, 0) };
        rig.node.receive(&bytes(Roce { payload_len: 1024, ..packet }), false);
        rig.try_run(gap)?;
    }
    rig.node.receive(&bytes(over_ipv6(mark(6))), false);
    rig.node.receive(&[&ipv6_cnp(6)[..90], &[0; 4]].concat(), false);
    rig.node.receive(&cnp(6), false);
    rig.try_run(200)?;
    for source in [PEER_IPV6, same_hash(PEER_IPV6, 50)] {
        rig.node.receive(&from(source, None, count_for(7, Count::new(2, PacedRate::mbps(9000)))), false);
    }
    rig.node.receive(&bytes(over_ipv6(write(7, 1 << 20))), false);
    rig.try_run(200)?;
    for frame in [global_pause(MAC_CONTROL, 200), marked(0)] {
        rig.node.receive(&frame, false);
        rig.try_run(100)?;
    }
    rig.node.flush(1);
    rig.try_run(60)?;
    rig.node.ring(Doorbell::new(1, 100));
    rig.node.report(Report::new(5, ReportKind::Void, 1024));
    rig.try_run(400)?;
    rig.node.watch(4)?;
    rig.node.counters().map(drop)
}

#[test]
fn each_planted_fault_stops_the_run_at_a_named_cycle() {
    each_is_caught(&FAULTS, design(64).unwrap(), run);
}

pub(crate) fn each_is_caught(faults: &'static [Fault], mut design: Design, run: fn(&Design) -> Result<(), Error>) {
    run(&design).expect("with no fault, the run passes");
    let mut missed = Vec::new();
    for fault in faults {
        design = design.edit_verilog(|text| fault.plant(text));
        let outcome = run(&design);
        let is_named = |mismatch: &Mismatch, text: String| {
            text.starts_with(&format!("mismatch at cycle {}, nic, ", mismatch.cycle.0)) && text.contains(fault.subject)
        };
        if !matches!(&outcome, Err(Error::Mismatch(mismatch)) if is_named(mismatch, mismatch.to_string())) {
            missed.push(format!("{}: {:?}", fault.name, outcome.map_err(|error| error.to_string())));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
