//! A scenario's `[[faults]]`.

use std::str::FromStr;

use serde::Deserialize;
use weir_fabric::{ChosenLoss, Corruption, Fault, Kind, Links, Loss, Outage, Setup, Victim};
use weir_input::Mistake;
use weir_input::names::choose;
use weir_input::number::Share;
use weir_input::text::Text;
use weir_model::units::Time;
use weir_routing::NodeId;

use super::keys::{Built, need, refuse_unused};
use super::{plain, set};

#[derive(Clone, Copy)]
enum Trouble {
    Loss,
    Corruption,
    Chosen,
    LinkDown,
}

/// The keys of all kinds. A kind takes those that it reads, and any that are left are refused.
#[derive(Clone, Deserialize)]
pub(super) struct Keys {
    kind: Option<Text<Trouble>>,
    link: Option<Text<LinkName>>,
    parallel: Option<u16>,
    probability: Option<Text<Probability>>,
    packets: Option<Text<Kinds>>,
    bit_error_rate: Option<Text<Probability>>,
    flow: Option<usize>,
    packet: Option<u64>,
    lose: Option<Text<VictimName>>,
    times: Option<u32>,
    at: Option<Text<Time>>,
    until: Option<Text<Time>>,
    reroute_after: Option<Text<Time>>,
}

/// Puts these faults before those that came with the topology, so that they keep their numbers.
pub(super) fn apply(listed: &[Keys], setup: &mut Setup) -> Result<(), Mistake> {
    let built =
        listed.iter().enumerate().map(|(index, keys)| keys.build().map_err(Mistake::at(format!("faults.{index}"))));
    setup.faults.splice(..0, built.collect::<Result<Vec<_>, _>>()?);
    Ok(())
}

impl Keys {
    fn build(&self) -> Built<Fault> {
        let mut keys = self.clone();
        let fault = keys.take()?;
        refuse_unused!(keys: link parallel probability packets bit_error_rate flow packet lose times at until
            reroute_after)?;
        Ok(fault)
    }

    fn take(&mut self) -> Built<Fault> {
        Ok(match self.kind.ok_or("it needs a `kind`: loss, corruption, chosen or link-down")?.0 {
            Trouble::Loss => {
                let mut loss = Loss::new(self.links(), need!(self.probability)?.0.0);
                set(&mut loss.kinds, self.packets.take().map(|kinds| kinds.0.0));
                Fault::Loss(loss)
            }
            Trouble::Corruption => Fault::Corruption(Corruption::new(self.links(), need!(self.bit_error_rate)?.0.0)),
            Trouble::Chosen => {
                let victim = self.lose.take().map_or(Victim::Data, |name| name.0.0);
                let mut chosen = ChosenLoss::new(need!(self.flow)?, victim, need!(self.packet)?);
                set(&mut chosen.times, self.times.take());
                Fault::Chosen(chosen)
            }
            Trouble::LinkDown => {
                self.link.ok_or("it needs `link`")?;
                let mut outage = Outage::new(self.links(), need!(self.at)?.0);
                (outage.up, outage.reroute_after) = (plain(&self.until.take()), plain(&self.reroute_after.take()));
                Fault::Outage(outage)
            }
        })
    }

    fn links(&mut self) -> Links {
        let mut links = self.link.take().map_or(Links::ALL, |name| name.0.0);
        links.parallel = self.parallel.take();
        links
    }
}

impl FromStr for Trouble {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kinds = [
            ("loss", Self::Loss),
            ("corruption", Self::Corruption),
            ("chosen", Self::Chosen),
            ("link-down", Self::LinkDown),
        ];
        choose(text, "kind of fault", &kinds)
    }
}

/// `all`, two nodes such as `4-8`, or one direction such as `4->8`.
#[derive(Clone, Copy)]
struct LinkName(Links);

impl FromStr for LinkName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ends = |mark| {
            let (one, other) = text.split_once(mark)?;
            Some((NodeId(one.trim().parse().ok()?), NodeId(other.trim().parse().ok()?)))
        };
        let both_ways = ["-", ",", "<->"].into_iter().find_map(ends).map(|(one, other)| Links::between(one, other));
        let one_way = ["->", ">"].into_iter().find_map(ends).map(|(from, to)| Links::from_to(from, to));
        let all = text.trim().eq_ignore_ascii_case("all").then_some(Links::ALL);
        both_ways.or(one_way).or(all).map(Self).ok_or_else(|| {
            format!("{text:?} is not a link; write its two nodes as \"4-8\", one direction as \"4->8\", or \"all\"")
        })
    }
}

/// A share or a quotient, from 0 to 1.
#[derive(Clone, Copy)]
struct Probability(f64);

impl FromStr for Probability {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quotient = || {
            let (cases, of) = text.split_once('/').or(text.split_once(" in "))?;
            Some(cases.trim().parse::<f64>().ok()? / of.trim().parse::<f64>().ok()?)
        };
        match text.parse().map(|Share(share)| share).ok().or_else(quotient) {
            Some(value) if (0.0..=1.0).contains(&value) => Ok(Self(value.abs())),
            Some(value @ 1.0..=100.0) if !text.contains(['%', '/', 'i']) => {
                Err(format!("a probability is from 0 to 1, but this is {value}; for a percentage write \"{value}%\""))
            }
            Some(value) => Err(format!("a probability is from 0 to 1, but this is {value}")),
            None => Err(format!("{text:?} is not a probability, such as 0.01, \"1%\", \"1/100\" or 1e-2")),
        }
    }
}

/// Kinds of packet, with commas between.
#[derive(Clone)]
struct Kinds(Vec<Kind>);

impl FromStr for Kinds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = [
            ("data", Kind::Data),
            ("ack", Kind::Ack),
            ("nak", Kind::Nak),
            ("cnp", Kind::Cnp),
            ("notice", Kind::Notice),
            ("count", Kind::Count),
        ];
        let words = text.split(|letter: char| letter == ',' || letter.is_whitespace()).filter(|word| !word.is_empty());
        words.map(|word| choose(&plain_name(word), "kind of packet", &names)).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Clone, Copy)]
struct VictimName(Victim);

impl FromStr for VictimName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use Victim::{Ack, Cnp, Data, Nak, Request};
        let names = [("data", Data), ("request", Request), ("ack", Ack), ("nak", Nak), ("cnp", Cnp)];
        choose(&plain_name(text), "kind of packet", &names).map(Self)
    }
}

/// A packet's name in the singular, and NAK in its shorter spelling.
fn plain_name(word: &str) -> String {
    word.trim().to_ascii_lowercase().trim_end_matches('s').replace("nack", "nak")
}
