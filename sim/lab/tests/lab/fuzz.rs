//! Every reader, on seeded mutations of good input. `WEIR_FUZZ=N` tries N times as many.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pcap_file::pcap::PcapParser;
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_cosim::trace::{Comparison, Reader};
use weir_lab::Backend;
use weir_replay::{Replay, ReplayOptions};
use weir_routing::Packing;
use weir_routing::subnet::{Lfts, Order, Rule, Subnet};

use super::*;
use crate::routing::DISCOVERY;

const NUMBERS: &str = "0 1 2 7 -1 255 256 65535 65536 4294967295 4294967296 9223372036854775807 \
                       18446744073709551615 1e308 1e-320 nan inf 0.5 1,000 1.000 0x0";
const MARKS: [&str; 22] = [
    "\"", "'", "\n", "\r", "\t", " ", ",", ";", "=", ".", "-", "#", "%", "[", "]", "{", "(", "\\", "\0", "µ", "İ",
    "\u{feff}",
];

/// One change, such as a slip of the hand or a bad copy makes.
fn mutate(bytes: &mut Vec<u8>, random: &mut Pcg64) {
    let at = random.random_range(0..=bytes.len());
    let span = |at: usize, is_part: fn(&u8) -> bool| {
        let start = at + bytes[at..].iter().take_while(|byte| !is_part(byte)).count();
        let start = start - bytes[..start].iter().rev().take_while(|byte| is_part(byte)).count();
        start..start + bytes[start..].iter().take_while(|byte| is_part(byte)).count()
    };
    let (is_word, is_line) = (u8::is_ascii_alphabetic, |byte: &u8| *byte != b'\n');
    let (elsewhere, next) = (random.random_range(0..=bytes.len()), |count| at..bytes.len().min(at + count));
    let (range, new) = match random.random_range(0..12) {
        0..4 => {
            let numbers: Vec<_> = NUMBERS.split_whitespace().collect();
            (span(at, u8::is_ascii_digit), numbers.choose(random).unwrap().as_bytes().to_vec())
        }
        4 => (at..at, MARKS.choose(random).unwrap().as_bytes().to_vec()),
        5 => (span(at, is_word), bytes[span(elsewhere, is_word)].to_vec()),
        6 => (span(at, is_line), bytes[span(elsewhere, is_line)].to_vec()),
        7 => (span(at, is_line), Vec::new()),
        8 => (next(random.random_range(1..8)), Vec::new()),
        9 => (next(4), vec![*[0, 0x7f, 0xff].choose(random).unwrap(); next(4).len()]),
        10 => (next(1), vec![random.random()]),
        _ => (at..bytes.len(), Vec::new()),
    };
    bytes.splice(range, new);
}

/// `accepts` must not panic, and must take each sample, but not all of its mutations.
fn fuzz(samples: &[impl AsRef<[u8]>], rounds: u64, accepts: impl Fn(&[u8]) -> bool) {
    let factor = std::env::var("WEIR_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    for sample in samples.iter().map(AsRef::as_ref) {
        assert!(accepts(sample), "{}", String::from_utf8_lossy(sample));
    }
    let refused = (0..rounds * factor).filter(|&seed| {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut bytes = samples.choose(&mut random).unwrap().as_ref().to_vec();
        (0..random.random_range(1..=3)).for_each(|_| mutate(&mut bytes, &mut random));
        let accepted = catch_unwind(AssertUnwindSafe(|| accepts(&bytes)));
        !accepted.unwrap_or_else(|_| panic!("on mutation {seed}:\n{}", String::from_utf8_lossy(&bytes)))
    });
    assert!(refused.count() > 0);
}

fn fuzz_text(samples: &[&str], rounds: u64, accepts: impl Fn(&str) -> bool) {
    fuzz(samples, rounds, |bytes| accepts(&String::from_utf8_lossy(bytes)));
}

/// Some file systems wait for the disk when a file is overwritten.
fn replace(path: &Path, bytes: &[u8]) {
    fs::remove_file(path).and_then(|()| fs::write(path, bytes)).unwrap();
}

/// Mutates one of a scenario's files. The first is the scenario.
fn fuzz_file(files: &[(&str, &str)], mutated: usize, rounds: u64) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    fuzz(&[files[mutated].1], rounds, |bytes| {
        replace(&folder.path().join(files[mutated].0), bytes);
        let result = load(folder.path().join(files[0].0), &Overrides::default());
        result.inspect_err(|error| assert!(error.contains(files[0].0), "{error}")).is_ok()
    });
}

const STAR: &str = "version = 1\ntopology = { kind = 'star', hosts = 4, rate = '100G', delay = '1us' }\n";

const TOPOLOGIES: [&str; 6] = [
    "kind = 'dumbbell'\nhosts_per_side = 2\nuplink_rate = '40G'",
    "kind = 'leaf-spine'\nleaves = 2\nhosts_per_leaf = 2\nspines = 2\n[routing]\nkind = 'up-down'\nlmc = 1",
    "kind = 'fat-tree'\nk = 4\ncore_delay = '2us'\n[[switch.curves]]\ntier = 1\nkmin = '5KB'",
    "kind = 'torus'\ndimensions = [2, 3]\nhosts_per_switch = 1\n[routing]\nlid_counts = [1, 2, 3, 1, 1, 1]",
    "kind = 'irregular'\nswitches = 4\nhosts_per_switch = 1\ndegree = 3",
    "kind = 'links'\nhosts = 4\nswitches = 1\nlinks = [{a=0,b=4}, {a=1,b=4}, {a=2,b=4}, {a=3,b=4,rate='25G'}]",
];

/// Most keys, in lines that are also what `--set` takes.
const SETTINGS: [&str; 5] = [
    "seed=3\nstop='5ms'\nwindow='64KB'\npriority=2\nswitch.buffer='8MiB'\nswitch.headroom='90KB'\nswitch.pmax='20%'\n\
     switch.threshold_shift=2\ntransport.mtu=1000\ntransport.timeout='1ms'\ntransport.retries=3\ntransport.ack_every=2\n\
     transport.ack_delay='2us'\ntransport.fetch_latency='1us..2us'\ndcqcn.rpg_time_reset='55us'\nnic.grant_cap=9",
    "cc='dart'\ndart.round_trip='9us'\ndart.linger='20us'\ndart.ageing='1ms'\ndart.spacing='2us'\ndart.full=0.9\n\
     dart.hold='9us'\ndart.probe='50us'\ndart.refresh='20us'\ndart.settling='3us'\ndart.drain_shift=2\ndeflection.short='4KB'\n\
     deflection.tokens=2\ndeflection.entries=16\ndeflection.ageing='9us'\ntransport.fetch_latency='1us'",
    "cc='encc'\nencc.round_trip='9us'\nencc.pull_shift=2\nencc.quiet_rounds=3\nswitch.pfc='no'\nrtl='0-1'\n\
     recovery.kind='selective-repeat'\nrecovery.cap='50KB'\nrecovery.min_timeout='100us'",
    "cc='hpcc'\nhpcc.eta=0.9\nhpcc.rate_ai='40Mbps'\ntimely.t_low='5us'\nmeasure.from='1us'\nmeasure.to='90us'\n\
     measure.every='5us'\nmeasure.sizes='1KB,1MB'\nmeasure.queues='all'\nmeasure.rates='0-1'\nmeasure.pfc='0 to all'\n\
     nic.attach='inline'\nnic.buffer='64KiB'\nnic.hold_limit='90us'\nnic.obey_hold=true\nnic.hold_threshold='8KB'",
    "faults=[{kind='loss',probability='1/100'},{kind='chosen',flow=0,packet=1,times=2},\
     {kind='corruption',bit_error_rate=1e-9}]\n\
     traffic=[{kind='poisson',sizes='storage',load=0.3,duration='9us',rounds=2,period='20us',start='1us'},\
     {kind='incast',size=900,fan_in=2,stagger='1us'},{kind='ring-all-reduce',size='9KB',hosts='0-2'}]",
];

const FLOWS: &str = "[[flows]]\nfrom = '0-1'\nto = 3\nsize = '9KB'\nstart = '1us'\ncount = 2\nqp = 1\n";

fn parse(text: &str, overrides: &Overrides) -> bool {
    let parse = |text, overrides| Scenario::parse("a.toml".as_ref(), text, overrides);
    let Ok(scenario) = parse(text, overrides) else { return false };
    let setup = scenario.plan().setup();
    // Millions of flows are allowed, and are not worth holding twice.
    if setup.flows.len() < 100_000 {
        let again = parse(scenario.resolved(), &Overrides::default()).unwrap();
        let its = again.plan().setup();
        assert!(setup.flows == its.flows && setup.timeout == its.timeout);
        assert!(setup.topology.switches().all(|node| scenario.plan().switch(node) == again.plan().switch(node)));
    }
    true
}

#[test]
fn units_are_refused_or_print_as_what_they_read() {
    fuzz_text(&["1.5 us", "2e-3s", "100 Gbit/s", "12.5GB/s", "4MiB", "1_000 bytes"], 20_000, |text| {
        let time = text.parse::<Time>().ok().inspect(|time| {
            let again = format!("{time:#}").parse().map_or(u64::MAX, |again: Time| again.0);
            assert!(again.abs_diff(time.0) <= time.0 / 1_000_000_000);
        });
        time.is_some() | text.parse::<Rate>().is_ok() | text.parse::<Bytes>().is_ok()
    });
}

#[test]
fn scenarios_are_refused_or_resolve_to_themselves() {
    let shapes = TOPOLOGIES.map(|keys| format!("version = 1\n{FLOWS}[topology]\nrate = '100G'\ndelay = '1us'\n{keys}"));
    let settings = SETTINGS.map(|keys| format!("{STAR}{keys}\n{FLOWS}"));
    let samples: Vec<_> = shapes.iter().chain(&settings).map(String::as_str).collect();
    fuzz_text(&samples, 3000, |text| parse(text, &Overrides::default()));
}

#[test]
fn changes_are_refused_or_resolve_to_themselves() {
    fuzz_text(&SETTINGS, 1000, |text| {
        let mut overrides = Overrides::default();
        overrides.set = text.lines().filter_map(|line| line.parse().ok()).collect();
        parse(&format!("{STAR}{FLOWS}"), &overrides)
    });
}

#[test]
fn ns3s_files_are_read_or_refused_by_name() {
    let config = include_str!("ns3/config.txt").replace("HAS_WIN 0", "HAS_WIN 1\nLINK_DOWN 9 0 1\nINT_MULTI 1");
    for config in [config.replace("CC_MODE 1", "CC_MODE 3"), config] {
        let (topology, flows) = (include_str!("ns3/topology.txt"), include_str!("ns3/flows.txt"));
        let files = [("config.txt", &*config), ("topology.txt", topology), ("flows.txt", flows)];
        (0..files.len()).for_each(|mutated| fuzz_file(&files, mutated, 300));
    }
}

#[test]
fn sizes_and_sheets_are_read_or_refused_by_name() {
    let sheet =
        "Plan\r\nsrc;dst;Size (KB);start_us;priority;verb\r\n0;1;1,5;0;3;send\r\n2;3;\"2.000,5\";2 ms;4;read\r\n";
    for (keys, text) in [
        ("kind = 'poisson', sizes = 'data', load = 0.1, duration = '1us'", "bytes,share\n0,0\n4000,22.9\n9KB,100\n"),
        ("kind = 'file', path = 'data', start = '1us'", sheet),
    ] {
        fuzz_file(&[("a.toml", &format!("{STAR}traffic = [{{ {keys} }}]\n{FLOWS}")), ("data", text)], 1, 1500);
    }
}

#[test]
fn a_subnet_that_is_read_can_be_routed_soundly() {
    let ports = "SW 2 1 0x20 4x QDR - CA 4 1 0x11 ( 's' - 'a' )\nCA 4 1 0x11 4x QDR - SW 2 1 0x20 ( 'a' - 's' )\n";
    let net =
        "switchguids=0x20\nSwitch 4 \"s\"\n[1] \"t\"[1]\nSwitch 4 \"t\"\n[1] \"s\"[1]\nHca 2 \"a\"\n[1] \"s\"[2]\n";
    fuzz_text(&[DISCOVERY, ports, net], 3000, |text| {
        let Ok(mut subnet) = Subnet::parse(text) else { return false };
        subnet.mend_lids().unwrap();
        assert!(subnet.route(Rule::Forced).2.is_sound() && subnet.picture(&Order::Tiers).ends_with("}\n"));
        true
    });
}

#[test]
fn tables_that_are_read_can_be_checked_and_written_again() {
    let subnet = Subnet::parse(DISCOVERY).unwrap();
    fuzz_text(&[&subnet.route(Rule::Forced).1.dump(&subnet)], 3000, |text| {
        let Ok(tables) = Lfts::parse(&subnet, text) else { return false };
        assert_eq!(Lfts::parse(&subnet, &tables.dump(&subnet)).unwrap(), tables);
        subnet.check(&tables).is_sound()
    });
}

#[test]
fn counts_of_lids_that_are_read_can_be_given() {
    let subnet = Subnet::parse(DISCOVERY).unwrap();
    fuzz_text(&["a 2\nb: 4 # two\n0x31 = 1\n", "host,lids,rack\n\"a\",2,x\nb,8,y\n"], 3000, |text| {
        let counts = subnet.lid_counts(text, 1);
        counts.map(|counts| subnet.clone().readdress(&counts, Packing::SortedBlocks).unwrap()).is_ok()
    });
}

#[test]
fn a_trace_that_is_read_agrees_with_itself() {
    const TRACE: &[u8] = b"weir-trace 1\n5 nic0 grant qp=0\n9 nic0 send cnp\n12 switch1 pfc port=0\n";
    let compare = |a: &[u8], b: &[u8]| Reader::new("a", a)?.compare(Reader::new("b", b)?);
    fuzz(&[TRACE], 3000, |bytes| {
        assert!(!matches!(compare(bytes, bytes), Ok(Comparison::Different(_))));
        match compare(TRACE, bytes) {
            Ok(Comparison::Different(difference)) => difference.to_string().starts_with("the traces part"),
            same => same.is_ok(),
        }
    });
}

#[test]
fn captures_are_read_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let (mut options, path) = (Options::new(folder.path()), folder.path().join("frames.pcap"));
    options.pcap = true;
    weir_lab::run(&load("demo", &sets("rtl=none flows.0.size=20")).unwrap(), &options).unwrap();
    let pcap = fs::read(&path).unwrap();
    let ((mut rest, parser), mut pcapng) = (PcapParser::new(&pcap).unwrap(), PcapNgWriter::new(Vec::new()).unwrap());
    pcapng.write_pcapng_block(InterfaceDescriptionBlock::new(parser.header().datalink, 0)).unwrap();
    while let Ok((after, packet)) = parser.next_raw_packet(rest) {
        let block = EnhancedPacketBlock { original_len: packet.orig_len, data: packet.data, ..Default::default() };
        pcapng.write_pcapng_block(block).unwrap();
        rest = after;
    }
    let mut options = ReplayOptions::default();
    options.backend = Backend::Compiled.resolve();
    fuzz(&[&pcap, &pcapng.into_inner()], 2000, |bytes| {
        replace(&path, bytes);
        Replay::load(&path, options.clone()).inspect_err(|why| assert!(why.to_string().contains("frames.pcap"))).is_ok()
    });
}
