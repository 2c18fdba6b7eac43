//! `weir route --registers`.

use anyhow::{Context, bail, ensure};
use weir_model::frame::{CONTROL_PRIORITY, PRIORITIES};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::subnet::{Cores, Lfts, Order, Registers, Rule, Subnet};

use super::report::counted;
use crate::terminal;

pub(super) const FILE: &str = "registers.txt";

#[derive(clap::Args)]
#[command(next_help_heading = "For weir_switch")]
#[group(id = "cores")]
pub(super) struct Args {
    /// Also write registers.txt, which sets up a weir_switch for each switch
    #[arg(long)]
    registers: bool,
    /// The rate of a cable for which the topology gives none [default: 100Gbps]
    #[arg(long, requires = "registers")]
    rate: Option<Rate>,
    /// The delay, one way, of a cable for which the topology gives none [default: 250ns, which is 50 m]
    #[arg(long, value_name = "TIME", requires = "registers")]
    delay: Option<Time>,
    /// The longest frame, without FCS [default: the core's reset value]
    #[arg(long, value_name = "SIZE", requires = "registers")]
    max_frame: Option<Bytes>,
    /// The priorities that have PFC, such as 3,5, or all, or none [default: 3, or all with one class]
    #[arg(long, value_name = "LIST", value_parser = priorities, requires = "registers")]
    lossless: Option<u8>,
    /// The queue above which ECN marks begin [default: 5KB, or half of --kmax if that is less]
    #[arg(long, value_name = "SIZE", requires = "registers")]
    kmin: Option<Bytes>,
    /// The queue above which every frame is marked [default: less than draws a pause, up to 200KB]
    #[arg(long, value_name = "SIZE", requires = "registers")]
    kmax: Option<Bytes>,
    /// The probability of a mark at --kmax [default: 0.01]
    #[arg(long, value_name = "P", requires = "registers")]
    pmax: Option<f64>,
    /// Send ENCC's notices, in a fabric whose shortest round trip is this
    #[arg(long, value_name = "TIME", requires = "registers")]
    encc: Option<Time>,
    /// The QPs' usual path MTU, for ENCC [default: 1024]
    #[arg(long, value_name = "SIZE", requires = "encc")]
    path_mtu: Option<Bytes>,
    /// Deflect Dart's short messages round long queues
    #[arg(long, requires = "registers", conflicts_with = "no_ecmp")]
    deflection: bool,
    /// Give each LID the one port that it has in lfts.dump, and no ECMP group
    #[arg(long, requires = "registers")]
    no_ecmp: bool,
    /// The cores' clock [default: 322.265625]
    #[arg(long, value_name = "MHZ", requires = "registers")]
    clock_mhz: Option<f64>,
    /// The cores' data classes, as for weir export [default: 2]
    #[arg(long, value_name = "N", requires = "registers")]
    classes: Option<usize>,
    /// What each input of a core can hold [default: as for weir export, or more if the cables or --kmax need it]
    #[arg(long, value_name = "SIZE", requires = "registers")]
    input_buffer: Option<Bytes>,
}

fn priorities(list: &str) -> anyhow::Result<u8> {
    let bit = |word: &str| match word.trim().to_lowercase().as_str() {
        "all" => Ok(u8::MAX),
        "none" => Ok(0),
        word => match word.parse::<u8>() {
            Ok(CONTROL_PRIORITY) => bail!("priority {CONTROL_PRIORITY} is for control frames, which are never paused"),
            Ok(priority) if usize::from(priority) < PRIORITIES => Ok(1 << priority),
            _ => bail!("{word:?} is not a priority from 0 to 7, all or none"),
        },
    };
    list.split(',').try_fold(0, |bits, word| Ok(bits | bit(word)?))
}

impl Args {
    /// The file, if it is asked for.
    pub(super) fn text(
        &self,
        subnet: &Subnet,
        order: &Order,
        rule: Rule,
        tables: &Lfts,
    ) -> anyhow::Result<Option<String>> {
        if !self.registers {
            return Ok(None);
        }
        let ecmp_order = (rule == Rule::Forced && !self.no_ecmp).then_some(order);
        let Registers { text, refused, slowed, .. } =
            tables.registers(subnet, ecmp_order, &self.cores()?).context("--registers")?;
        if refused > 0 {
            let switches = counted(refused, "switch", "switches");
            let reason = text.lines().find_map(|line| line.strip_prefix("refused ")).unwrap_or_default();
            terminal::say(
                "warning",
                format!("{FILE} has no writes for {switches}, such as {}", reason.replacen(' ', ": ", 1)),
            );
        }
        if slowed > 0 {
            let ports = counted(slowed, "port", "ports");
            terminal::say("note", format!("{FILE} sets {ports} with faster cables to the 100 Gb/s of weir_switch"));
        }
        Ok(Some(text))
    }

    fn cores(&self) -> anyhow::Result<Cores> {
        let mut cores = Cores::default();
        let outline = &mut cores.outline;
        (outline.max_frame, outline.lossless_priorities) = (self.max_frame, self.lossless);
        (outline.kmin, outline.kmax) = (self.kmin, self.kmax);
        (outline.encc_round_trip, outline.deflects) = (self.encc, self.deflection);
        outline.path_mtu = self.path_mtu.unwrap_or(outline.path_mtu);
        if let Some(pmax) = self.pmax {
            ensure!((0.0..=1.0).contains(&pmax), "--pmax is {pmax}, but must be from 0 to 1");
            outline.pmax = (pmax * 65_536.0).round() as u32;
        }
        if let Some(mhz) = self.clock_mhz {
            ensure!((100.0..=1000.0).contains(&mhz), "--clock-mhz is {mhz}, but must be from 100 to 1000");
            outline.clock_hertz = (mhz * 1e6).round() as u64;
        }
        if let Some(rate) = self.rate {
            let is_possible = (Rate::gbps(1)..=cores.cable.rate).contains(&rate);
            ensure!(is_possible, "--rate is {rate}, but must be from 1 Gb/s to {}", cores.cable.rate);
            cores.cable.rate = rate;
        }
        if let Some(Bytes(bytes)) = self.input_buffer {
            let is_possible = bytes.is_power_of_two() && bytes <= 32 << 20;
            ensure!(is_possible, "--input-buffer is {bytes} bytes, but must be a power of two up to 32MiB");
        }
        cores.cable.delay = self.delay.unwrap_or(cores.cable.delay);
        (cores.classes, cores.input_buffer) = (self.classes.unwrap_or(cores.classes), self.input_buffer);
        Ok(cores)
    }
}
