//! `weir route`, as a user calls it.

use std::fs;
use std::process::Command;

use crate::common::{text, weir};

const MANUAL: &str = include_str!("../../docs/routing.md");
const RING: &str = include_str!("../fabrics/ring.net");

/// Two switches with a host each, the second of which has no LID yet.
const PAIR: &str = r#"
Switch 8 "S-0000000000000010" # "left" base port 0 lid 1 lmc 0
[2] "S-0000000000000020"[3] # "right" lid 2 4xSDR
Switch 8 "S-0000000000000020" # "right" base port 0 lid 2 lmc 0
[3] "S-0000000000000010"[2] # "left" lid 1 4xSDR
Ca 1 "H-0000000000000100" # "one"
[1](101) "S-0000000000000010"[1] # lid 4 lmc 1 "left" lid 1 4xSDR
Ca 1 "H-0000000000000200" # "two"
[1](201) "S-0000000000000020"[5] # lid 65535 lmc 1 "right" lid 2 4xSDR
"#;

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(topology: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("fabric", topology);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// All that the command prints, if it ends with this status.
    #[track_caller]
    fn route(&self, arguments: &str, status: i32) -> String {
        let output = weir(self.0.path(), &format!("route {arguments}"));
        assert_eq!(output.status.code(), Some(status), "{arguments}: {output:?}");
        [text(&output.stderr), text(&output.stdout)].concat()
    }
}

#[track_caller]
fn assert_has(printed: String, parts: &[&str]) {
    assert!(parts.iter().all(|part| printed.contains(part)), "{parts:?} in:\n{printed}");
}

/// A net file of these cables, with a host on each switch that is listed in `hosts`.
fn net(switches: usize, cables: &[(usize, usize)], hosts: impl IntoIterator<Item = usize>) -> String {
    let mut records: Vec<_> = (0..switches).map(|switch| format!("Switch 254 \"s{switch}\"\n")).collect();
    let mut ports = vec![0; switches];
    let mut next_port = |switch: usize| (ports[switch] += 1, ports[switch]).1;
    for &(one, other) in cables {
        let (near, far) = (next_port(one), next_port(other));
        records[one] += &format!("[{near}] \"s{other}\"[{far}]\n");
        records[other] += &format!("[{far}] \"s{one}\"[{near}]\n");
    }
    for (host, switch) in hosts.into_iter().enumerate() {
        records.push(format!("Hca 1 \"h{host}\"\n[1] \"s{switch}\"[{}]\n", next_port(switch)));
    }
    records.concat()
}

#[test]
fn the_manuals_commands_succeed_and_the_first_prints_what_it_shows() {
    let folder = Folder::with("");
    folder.write("tests/fabrics/ring.net", RING);
    folder.write("tests/fabrics/counts.csv", include_str!("../fabrics/counts.csv"));
    folder.write("pair.net", MANUAL.split("`pair.net`:\n\n```text\n").nth(1).unwrap().split("```").next().unwrap());
    let commands = MANUAL.lines().filter_map(|line| line.strip_prefix("    weir route "));
    let printed: Vec<_> = commands.map(|arguments| folder.route(arguments, 0)).collect();
    assert!(MANUAL.contains(&format!("```text\n{}```", printed[0])), "{}", printed[0]);
}

#[test]
fn lids_are_kept_where_they_can_be_and_tables_are_never_judged_against_invented_ones() {
    let folder = Folder::with(PAIR);
    assert_has(folder.route("fabric --out .", 0), &["note: 1 port had LIDs that were missing", "up to 7, LMC 1"]);
    assert!(
        folder.read("guid2lid").starts_with("0x0000000000000101 0x0004 0x0005\n\n0x0000000000000201 0x0006 0x0007\n\n")
    );
    assert_has(folder.route("fabric --check lfts.dump", 2), &["host \"two\" has no LID", "subnet.topo"]);
    assert_has(folder.route("subnet.topo --check lfts.dump", 0), &[" 0 lost"]);
    folder.write("lfts.dump", folder.read("lfts.dump").replace("0x0007 005 # portguid 0x0000000000000201: ''\n", ""));
    assert_has(folder.route("subnet.topo --check lfts.dump", 1), &[" 1 lost"]);
    folder.write("twice", folder.read("lfts.dump").repeat(2));
    assert_has(folder.route("subnet.topo --check twice", 2), &["this switch has a table on line 1 too"]);
    assert_has(folder.route("subnet.topo --out .", 2), &["subnet.topo, an input"]);
}

#[test]
fn each_packing_is_reported_with_what_cannot_load_it() {
    let folder = Folder::with(RING);
    folder.write("counts", include_str!("../fabrics/counts.csv"));
    // The ports need 23 LIDs in all.
    for (packing, lids) in [
        ("arrival-order", "up to 37, no common LMC, 37.8% fragmentation, 1 block"),
        ("sorted-blocks", "up to 30, no common LMC, 23.3% fragmentation"),
        ("shared-windows", "up to 23, no common LMC, 0.0% fragmentation"),
    ] {
        let printed = folder.route(&format!("fabric --lid-counts counts --packing {packing}"), 0);
        assert_eq!(printed.contains("warning: stock InfiniBand cannot"), packing == "shared-windows");
        assert_has(printed, &[lids, "stock OpenSM has one LMC"]);
    }
    let printed = folder.route("fabric --lmc 7", 0);
    assert!(printed.starts_with("Fabric") && printed.contains("up to 1023, LMC 7, 11.9% fragmentation, 16 blocks"));
}

#[test]
fn tables_that_fail_are_written_only_under_the_uncorrected_rule() {
    let cables = [(0, 1), (0, 2), (1, 3), (2, 4), (3, 4), (3, 6), (4, 5), (5, 6)];
    let folder = Folder::with(net(7, &cables, [0, 1, 2, 3, 4, 5, 6, 6]));
    let order = "fabric --order breadth-first --root s0";
    assert_has(folder.route(order, 0), &["breadth-first from \"s0\"", "impossible"]);
    assert_has(folder.route(&format!("{order} --rule uncorrected --out bad"), 1), &["warning: these tables fail"]);
    assert_has(folder.route("bad/subnet.topo --check bad/lfts.dump", 1), &["each of these waits", "\"s4\", port"]);
}

#[test]
fn every_order_routes_hosts_that_have_a_valley_between_them() {
    let folder = Folder::with(net(5, &[(0, 1), (1, 2), (2, 3), (3, 4)], [0, 2, 4]));
    for order in ["best", "least-load", "breadth-first", "depth-first", "tiers"] {
        assert_has(folder.route(&format!("fabric --order {order}"), 0), &["0 lost between hosts, 0 to", "impossible"]);
    }
}

#[test]
fn a_cycle_of_switches_own_traffic_is_shown_but_fails_no_check() {
    let folder = Folder::with(net(3, &[(0, 1), (1, 2), (2, 0)], [0, 0]));
    folder.route("fabric", 0);
    // Each switch sends to the others by the next one in the ring.
    let mut dump = String::new();
    for (switch, onward) in [1, 2, 2].into_iter().enumerate() {
        dump += &format!("Unicast lids of switch guid {:#x}\n", 0x20_0000 + switch);
        for (lid, (home, port)) in (1..).zip([(0, 3), (0, 4), (0, 0), (1, 0), (2, 0)]) {
            dump += &format!("{lid:#06x} {}\n", if home == switch { port } else { onward });
        }
    }
    folder.write("round", dump);
    let printed = folder.route("weir-out/subnet.topo --check round", 0);
    assert_has(printed, &["0 to or from", "possible only with traffic to or from switches", "\"s2\", port 2"]);
}

#[test]
fn an_ns3_topology_is_routed_and_a_switch_that_outgrows_the_core_gets_a_warning() {
    let links: String = (1..=33).map(|host| format!("0 {host} 100Gbps 0.001ms 0\n")).collect();
    let folder = Folder::with(format!("34 1 33\n0\n{links}"));
    assert_has(folder.route("fabric --registers", 0), &["1 switch, 33 hosts", "no writes for 1 switch", "ports is 33"]);
    assert_has(folder.read("weir-out/registers.txt"), &["\nrefused 0x0000000000200000 the number of ports is 33"]);
}

#[test]
fn registers_are_written_only_when_asked_and_never_stay_beside_newer_tables() {
    let folder = Folder::with(RING);
    for (flags, is_written) in [("", false), ("--registers", true), ("--lmc 1", false)] {
        folder.route(&format!("fabric {flags}"), 0);
        assert_eq!(folder.0.path().join("weir-out/registers.txt").exists(), is_written, "{flags}");
    }
}

#[test]
fn a_cables_rate_and_delay_are_the_topologys_or_else_the_flags() {
    let registers = |topology: &str, flags: &str| {
        let folder = Folder::with(topology);
        let printed = folder.route(&format!("fabric --registers {flags}"), 0);
        let text = folder.read("weir-out/registers.txt");
        let value = |address: &str| u32::from_str_radix(&text.split(address).nth(1).unwrap()[3..11], 16).unwrap();
        // The line_rate and the headroom of the first switch's ports 0 and 1.
        (["0x01000", "0x01100"].map(value), ["0x0100c", "0x0110c"].map(value), printed, text)
    };
    let star = |rate: &str, delay: &str| format!("3 1 2\n0\n0 1 40Gbps 1us 0\n0 2 {rate} {delay} 0\n");
    let (rates, headroom, ..) = registers(&star("40Gbps", "3us"), "--rate 10Gbps --delay 1ms");
    assert_eq!((rates, headroom[1] - headroom[0]), ([40_000; 2], 20_000));
    let (rates, _, printed, _) = registers(&star("400Gbps", "1us"), "");
    assert!(rates == [40_000, 100_000] && printed.contains("sets 1 port with faster cables"), "{printed}");
    assert_eq!(registers(PAIR, "--rate 25Gbps").0, [10_000; 2]);

    let (near, far) = (registers(RING, "--rate 25Gbps --delay 1us"), registers(RING, "--rate 25Gbps --delay 101us"));
    assert_eq!((near.0, far.1[0] - near.1[0]), ([25_000; 2], 625_000));
    let kib = |text: &str| text.split("--input-buffer ").nth(1).unwrap().split("KiB").next().unwrap().parse::<u32>();
    assert!(kib(&near.3).unwrap() < 1024 && kib(&far.3).unwrap() > 1024);
    assert!(kib(&registers(RING, "--kmin 400KB --kmax 1.6MB").3).unwrap() > 1600);
}

#[test]
fn parallel_cables_form_a_group_unless_that_is_turned_off_or_could_deadlock() {
    let folder = Folder::with(net(2, &[(0, 1), (0, 1)], [0, 1]));
    for (flags, has_group) in [("", true), ("--no-ecmp", false), ("--rule uncorrected", false)] {
        folder.route(&format!("fabric --registers {flags}"), 0);
        assert_eq!(folder.read("weir-out/registers.txt").contains("\n0x05000 0x00000003\n"), has_group, "{flags}");
    }
}

#[test]
fn what_cannot_be_routed_gets_a_message_and_no_files() {
    for (topology, flags, cause) in [
        (
            net(2, &[], [0, 1]),
            "",
            "fabric: the fabric is disconnected: no cables lead from switch \"s0\" to switch \"s1\"",
        ),
        (net(2, &[(0, 1)], [0, 1].repeat(192)), "--lmc 7", "need 49154 LIDs"),
        ("0x0001 001".into(), "", "it has no switch"),
        (RING.into(), "--lmc 8", "8 is not in 0..=7"),
        (RING.into(), "--root north", "--root needs --order"),
        (RING.into(), "--order depth-first --root pole", "no switch has the name or GUID \"pole\""),
        (RING.into(), "--lid-counts absent", "absent: "),
        (RING.into(), "--rate 25Gbps", "--registers"),
        (RING.into(), "--registers --rate 400Gbps", "--rate is 400 Gb/s"),
        (RING.into(), "--registers --max-frame 20000", "max_frame is 20000"),
        (RING.into(), "--registers --lossless 3,6", "priority 6 is for control frames"),
        (RING.into(), "--registers --lossless 3 --classes 1", "the number of classes, for lossy and lossless"),
        (RING.into(), "--registers --kmin 9KB --kmax 8KB", "the ecn_kmin of port 0 is 9000"),
        (RING.into(), "--registers --pmax 2", "--pmax is 2"),
        (RING.into(), "--registers --clock-mhz 50", "--clock-mhz is 50"),
        (RING.into(), "--registers --input-buffer 32KiB", "the input buffer for 2 ports, in bytes, is 32768"),
        (RING.into(), "--registers --encc 5us --max-frame 1000", "a packet of the path MTU, in bytes, is 1082"),
    ] {
        let folder = Folder::with(topology);
        assert_has(folder.route(&format!("fabric {flags}"), 2), &[cause]);
        assert!(!folder.0.path().join("weir-out").exists());
    }
    let folder = Folder::with("");
    fs::File::create(folder.0.path().join("fabric")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_has(folder.route("fabric", 2), &["longer than the limit of 67108864 bytes"]);
}

#[test]
fn a_file_that_cannot_be_replaced_leaves_nothing_half_written() {
    let folder = Folder::with(RING);
    folder.write("out/lfts.dump/mine", "kept");
    assert_has(folder.route("fabric --out out", 2), &["would replace out/lfts.dump"]);
    assert_eq!(fs::read_dir(folder.0.path().join("out")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs Graphviz"]
fn a_name_stays_text_in_the_picture() {
    let (before, after) = PAIR.split_once("left").unwrap();
    let folder = Folder::with([before.as_bytes(), b"caf\xe9 \"] <b>&lt; \\N\\", after.as_bytes()].concat());
    folder.route("fabric --out .", 0);
    let output = Command::new("dot").args(["-Tsvg", "subnet.dot"]).current_dir(folder.0.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has(text(&output.stdout).into(), &[">caf\u{fffd} &quot;] &lt;b&gt;&amp;lt; \\N\\</text>"]);
}
