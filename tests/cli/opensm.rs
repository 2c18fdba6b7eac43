//! The real OpenSM loads what `weir route` writes into a fabric that ibsim simulates.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::common::{text, weir};

/// An ibsim on abstract sockets whose name is its alone.
struct Simulator<'a> {
    folder: &'a Path,
    process: Child,
}

fn socket(folder: &Path) -> String {
    format!("weir{}{}", std::process::id(), folder.file_name().unwrap().to_str().unwrap())
}

fn command(folder: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null()).env("IBSIM_SOCKNAME", socket(folder));
    // The first two would send the clients over the network.
    command.env_remove("IBSIM_SERVER_NAME").env_remove("IBSIM_SERVER_PORT").env_remove("SIM_HOST");
    command.env("OSM_CACHE_DIR", folder).env("OSM_TMP_DIR", folder);
    command
}

impl<'a> Simulator<'a> {
    fn start(folder: &'a Path, topology: &str) -> Self {
        let mut ibsim = command(folder, "ibsim");
        let process = ibsim.args(["-s", "-n", topology]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut simulator = Self { folder, process: process.expect("ibsim is installed") };
        for _ in 0..3000 {
            if String::from_utf8_lossy(&fs::read("/proc/net/unix").unwrap())
                .contains(&format!("@{}:ctl", socket(folder)))
            {
                return simulator;
            }
            assert_eq!(simulator.process.try_wait().unwrap(), None, "ibsim refused {topology}");
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("ibsim did not open its socket");
    }

    /// What a client prints. It would retry for ever if the simulator were gone.
    fn run(&self, client: &str) -> String {
        let mut timeout = command(self.folder, "timeout");
        let output = timeout.args(["-k", "2", "60", "ibsim-run"]).args(client.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{client}: {output:?}");
        text(&output.stdout).into()
    }

    /// The switches' tables after OpenSM has swept once.
    fn configure(&self, engine: &str, options: &str) -> String {
        self.run(&format!("opensm -o -e -f opensm.log -D 0x43 -R {engine},no_fallback {options}"));
        let log = fs::read_to_string(self.folder.join("opensm.log")).unwrap();
        assert!(log.contains(&format!("{engine} tables configured on all switches")), "{log}");
        self.run("dump_fts")
    }
}

impl Drop for Simulator<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Each switch's GUID, LID and port, read without Weir.
fn entries(dump: &str) -> BTreeSet<(&str, &str, &str)> {
    let tables = dump.split("Unicast lids").skip(1).flat_map(|table| {
        let guid = &table.split_once(" guid ").unwrap().1[..18];
        table.lines().filter(|line| line.starts_with("0x")).map(move |line| (guid, &line[..6], &line[7..10]))
    });
    tables.collect()
}

fn routed(flags: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ring.net"), include_str!("../fabrics/ring.net")).unwrap();
    let output = weir(folder.path(), &format!("route ring.net --out . {flags}"));
    assert!(output.status.success(), "{output:?}");
    folder
}

#[test]
#[ignore = "needs OpenSM"]
fn opensm_loads_the_tables_and_they_come_back_unchanged() {
    for (topology, lmc) in [("ring.net", 0), ("ring.net", 2), ("subnet.topo", 2)] {
        let folder = routed(&format!("--lmc {lmc}"));
        let (folder, written) = (folder.path(), fs::read_to_string(folder.path().join("lfts.dump")).unwrap());
        if topology == "subnet.topo" {
            fs::remove_file(folder.join("guid2lid")).unwrap();
        }
        let simulator = Simulator::start(folder, topology);
        let read_back = simulator.configure("file", &format!("-U lfts.dump -l {lmc}"));
        assert_eq!(entries(&written).len(), 5 * (5 + (7 << lmc)));
        assert_eq!(entries(&read_back), entries(&written), "{topology}, LMC {lmc}");

        // The ports have the LIDs that the tables assume, by either form of ibnetdiscover.
        fs::write(folder.join("read_back"), read_back).unwrap();
        for form in ["ibnetdiscover", "ibnetdiscover -p"] {
            fs::write(folder.join("found"), simulator.run(form)).unwrap();
            let output = weir(folder, "route found --check read_back");
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            assert!(text(&output.stdout).contains(&format!("LMC {lmc}")), "{output:?}");
        }
    }
}

#[test]
#[ignore = "needs OpenSM"]
fn opensm_loses_no_route_when_it_gives_the_ports_other_lids() {
    for (lmc, opensms_lmc) in [(0, 0), (2, 2), (2, 0)] {
        let folder = routed(&format!("--lmc {lmc}"));
        let (folder, written) = (folder.path(), fs::read_to_string(folder.path().join("lfts.dump")).unwrap());
        fs::remove_file(folder.join("guid2lid")).unwrap();
        let simulator = Simulator::start(folder, "ring.net");
        let read_back = simulator.configure("file", &format!("-U lfts.dump -l {opensms_lmc}"));
        assert_ne!(entries(&read_back), entries(&written), "OpenSM chose Weir's LIDs, so this shows nothing");

        fs::write(folder.join("read_back"), read_back).unwrap();
        fs::write(folder.join("found"), simulator.run("ibnetdiscover")).unwrap();
        let output = weir(folder, "route found --check read_back");
        let is_whole =
            text(&output.stdout).contains("0 lost between hosts, 0 to or from switches\nDeadlock    impossible");
        assert!(output.status.success() && is_whole, "LMC {lmc} and {opensms_lmc}: {output:?}");
    }
}

#[test]
#[ignore = "needs OpenSM"]
fn opensms_own_shortest_paths_differ_from_the_tables_and_can_deadlock() {
    let folder = routed("");
    let simulator = Simulator::start(folder.path(), "ring.net");
    let read_back = simulator.configure("minhop", "");
    assert_ne!(entries(&read_back), entries(&fs::read_to_string(folder.path().join("lfts.dump")).unwrap()));
    let output = weir(folder.path(), "route subnet.topo --check opensm-lfts.dump");
    let report = text(&output.stdout);
    assert!(output.status.code() == Some(1) && report.contains(" 0 lost"), "{output:?}");
    assert_eq!(report.matches("\", port ").count(), 5, "{report}");
}
