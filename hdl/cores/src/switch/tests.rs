//! Single blocks. The whole switch is tested in lockstep with the model, in `weir-cosim`.

use std::fmt::Write;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_bench::{Backend, Design, Inputs, inputs};
use weir_model::switch::{FlowKey, ecmp_hash};

use super::account::Account;
use super::ecmp_hash::EcmpHash;
use super::pauser::Pauser;

/// Plays a script, whose line n sets inputs in cycle n as `name=value`, and shows beside it each change of `outputs`.
fn play(design: &Design, outputs: &[&str], script: &str) -> String {
    let mut bench = design.bench(Backend::Compiled).unwrap();
    bench.reset().unwrap();
    let (mut text, mut shown) = (String::new(), vec![0; outputs.len()]);
    for (cycle, line) in script.lines().map(str::trim).enumerate() {
        for (name, value) in line.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
            bench.set(bench.port(name).unwrap(), value.parse().unwrap());
        }
        bench.tick().unwrap();
        write!(text, "{cycle:2} {line} ->").unwrap();
        for (name, shown) in outputs.iter().zip(&mut shown) {
            let value = bench.get(bench.port(name).unwrap());
            if std::mem::replace(shown, value) != value {
                write!(text, " {name}={value}").unwrap();
            }
        }
        text.push('\n');
    }
    text
}

#[test]
fn the_hash_is_the_models_for_a_new_flow_in_each_cycle() {
    let design = Design::new("hash", EcmpHash::default, inputs!(clock, source, destination, source_port, seed));
    let mut bench = design.unwrap().bench(Backend::Compiled).unwrap();
    let [source, destination, source_port, seed_port, hash] =
        ["source", "destination", "source_port", "seed", "hash"].map(|name| bench.port(name).unwrap());
    let (mut random, mut expected) = (Pcg64::seed_from_u64(1), Vec::new());
    for cycle in 0..2000 {
        let key = FlowKey { source: random.random(), destination: random.random(), source_port: random.random() };
        let seed = random.random();
        let values = [key.source, key.destination, key.source_port.into(), seed];
        for (port, value) in [source, destination, source_port, seed_port].into_iter().zip(values) {
            bench.set(port, value.into());
        }
        bench.tick().unwrap();
        expected.push(u64::from(ecmp_hash(key, seed)));
        assert!(cycle < 3 || bench.get(hash) == expected[cycle - 3], "cycle {cycle}");
    }
}

#[test]
fn an_account_fills_pauses_overflows_and_resumes() {
    let inputs: fn(&mut Account, &mut Inputs) = inputs!(
        clock,
        reset,
        settings {
            line_rate,
            pfc_enable,
            reserve,
            headroom,
            threshold_shift,
            resume_offset,
            ecn_kmin,
            ecn_kmax,
            ecn_pmax,
            ecn_seed,
            encc_rate,
            encc_byte_load,
            encc_crowd,
            deflection_threshold,
            encc_crowd_shift,
            global_pause,
        },
        lossless,
        harmless,
        threshold,
        resume_threshold,
        arrives,
        bytes,
        released,
        storable,
    );
    let script = "settings_reserve=100 settings_headroom=200 resume_threshold=150 lossless=1 storable=1
        threshold=200 arrives=1 bytes=100




        bytes=1
        arrives=0 released=200
        released=49
        released=0

        released=1
        released=0



        ";
    let design = Design::new("account", || Account::build(1 << 18), inputs).unwrap();
    insta::assert_snapshot!(play(&design, &["fits", "shared", "paused"], script));
}

#[test]
fn a_pauser_tells_of_changes_and_repeats_a_pause() {
    let script = "refresh=2 quantum=1 pausing=8
        taken=1
        taken=0


        taken=1 quantum=0
        taken=0 pausing=0
        pausing=8
        pausing=16
        taken=1
        taken=0
        ";
    let design = Design::new("pauser", Pauser::default, inputs!(clock, reset, refresh, quantum, pausing, taken));
    insta::assert_snapshot!(play(&design.unwrap(), &["pfc_valid", "pfc_named", "pfc_paused"], script));
}
