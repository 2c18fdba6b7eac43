//! A sweep as a job array, on a Slurm of one node that only this machine can reach.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::common::{printed, shell, wait_until};

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start_slurm(folder: &Path) -> [Daemon; 2] {
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [control_port, node_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let (user, host, state) = (printed(folder, "id -un"), printed(folder, "hostname -s"), folder.display());
    let (user, host) = (user.trim(), host.trim());
    let configuration = format!(
        "ClusterName=weir
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={control_port}
        SlurmdPort={node_port}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser={user}
        SlurmdUser={user}
        AuthType=auth/none
        CredType=cred/none
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        MpiDefault=none
        MailProg=/bin/true
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        SlurmdParameters=config_overrides
        StateSaveLocation={state}
        SlurmdSpoolDir={state}
        SlurmctldPidFile={state}/control.pid
        SlurmdPidFile={state}/node.pid
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2
        PartitionName=all Nodes={host} Default=YES State=UP\n"
    );
    fs::write(folder.join("slurm.conf"), configuration).unwrap();
    ["slurmctld", "slurmd"].map(|name| {
        let mut daemon = Command::new(name);
        daemon.arg("-D").env("SLURM_CONF", folder.join("slurm.conf")).current_dir(folder).stdout(Stdio::null());
        Daemon(daemon.stderr(fs::File::create(folder.join(name)).unwrap()).spawn().expect("Slurm is installed"))
    })
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_array_gives_what_one_machine_does_whatever_the_names() {
    let (cluster, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (mut daemons, slurm) =
        (start_slurm(cluster.path()), format!("SLURM_CONF='{}/slurm.conf'", cluster.path().display()));
    wait_until("the node is up", || {
        let have_ended = daemons.iter_mut().any(|daemon| daemon.0.try_wait().unwrap().is_some());
        assert!(!have_ended, "{}", printed(cluster.path(), "cat slurmctld slurmd"));
        shell(cluster.path(), &format!("{slurm} sinfo -h -o %t")).stdout == b"idle\n"
    });

    let folder = home.path().join("Ann's $(touch ran) %j\n#SBATCH --hold");
    fs::create_dir(&folder).unwrap();
    let sweep = "weir sweep 'my `fabric`.toml' --vary 'description=$HOME,a; touch ran' --vary cc=dcqcn,encc --seeds 2";
    printed(&folder, &format!("weir new 'my `fabric`.toml' --from incast; {sweep} --out alone"));
    let advice = printed(&folder, &format!("{sweep} --out 'the $results' --slurm 3"));
    let submit = advice.lines().last().unwrap().replace("sbatch ", "sbatch --wait --output=/dev/null ");
    printed(&folder, &format!("{slurm} {submit}"));

    let [array, alone] =
        ["the $results", "alone"].map(|out| fs::read_to_string(folder.join(out).join("sweep.csv")).unwrap());
    assert!(array == alone && array.matches(",ok,").count() == 8, "{array}");
    assert_eq!(printed(&folder, &format!("{slurm} squeue -h -r -t all -o %T")), "COMPLETED\n".repeat(3));
    assert_eq!(printed(home.path(), "find . -name ran"), "");
}
