//! A scenario's `[dcqcn]`: a variant, and parameters under the names of the NIC's registers.

use std::collections::BTreeMap;
use std::convert::Infallible;

use serde::Deserialize;
use weir_fabric::Setup;
use weir_model::nic::{DcqcnSettings, NotificationSettings};
use weir_model::registers::{Group, Register};
use weir_model::units::{Bytes, Rate, Time};

use super::text::Text;
use super::{Mistake, number};
use crate::names::{choose, find, name_of, truth};

const VARIANT: &str = "variant";
/// Each with its value of `dcqcn_paper`.
const VARIANTS: [(&str, u32); 2] = [("mlx5", 0), ("paper", 1)];

#[derive(Default, Deserialize)]
pub(super) struct Dcqcn(BTreeMap<String, Text<String>>);

/// The registers that are keys, with their values on a link of this rate.
pub(super) fn parameters(setup: &Setup, line_rate: Rate) -> impl Iterator<Item = (&'static Register, u32)> + use<> {
    let reaction = DcqcnSettings::REGISTERS.iter().zip(setup.dcqcn_at(line_rate).values());
    let notification = NotificationSettings::REGISTERS[..2].iter().zip(setup.notification.values());
    reaction.chain(notification).filter(|(register, _)| register.name != "dcqcn_paper").collect::<Vec<_>>().into_iter()
}

pub(super) fn variant(setup: &Setup) -> &'static str {
    name_of(setup.dcqcn.dcqcn_paper, &VARIANTS)
}

impl Dcqcn {
    pub fn apply(&self, setup: &mut Setup) -> Result<(), Mistake> {
        let registers: Vec<_> = parameters(setup, Rate(0)).map(|(register, _)| register).collect();
        let names = [VARIANT].into_iter().chain(registers.iter().map(|register| register.name));
        let mut values = BTreeMap::new();
        for (key, Text(text)) in &self.0 {
            let read = find(key, "key", names.clone()).and_then(|name| {
                let register = registers.iter().find(|register| register.name == name);
                Ok((name, register.map_or_else(|| choose(text, name, &VARIANTS), |register| value(register, text))?))
            });
            values.extend([read.map_err(Mistake::at(format!("dcqcn.{key}")))?]);
        }
        if let Some(&variant) = values.get(VARIANT).filter(|&&variant| variant != setup.dcqcn.dcqcn_paper) {
            (setup.dcqcn, setup.notification) = match variant {
                1 => (DcqcnSettings::paper(), NotificationSettings::paper()),
                _ => (DcqcnSettings::default(), NotificationSettings::default()),
            };
            (setup.additive_step, setup.hyper_step) = (None, None);
        }
        setup.additive_step = values.get("rpg_ai_rate").copied().or(setup.additive_step);
        setup.hyper_step = values.get("rpg_hai_rate").copied().or(setup.hyper_step);
        overlay(&mut setup.dcqcn, &values);
        overlay(&mut setup.notification, &values);
        Ok(())
    }
}

/// A number in the register's unit, or a quantity that is a whole number of those.
fn value(register: &Register, text: &str) -> Result<u32, String> {
    let has = |unit| register.doc.contains(unit);
    let units = |amount: u64, unit: u64| amount.is_multiple_of(unit).then_some(i128::from(amount / unit));
    let number = number::whole(text).or_else(|| match register.bits {
        1 => truth(text).ok().map(i128::from),
        _ if has("in us") => units(text.parse::<Time>().ok()?.0, Time::us(1).0),
        _ if has("in Mb/s") => units(text.parse::<Rate>().ok()?.0, Rate::mbps(1).0),
        _ if has("in units of 64 bytes") => units(text.parse::<Bytes>().ok()?.0, 64),
        _ if has("percentage") => number::whole(text.trim().strip_suffix('%')?),
        _ => None,
    });
    let number = number.and_then(|number| number.try_into().ok()).filter(|number| *number <= register.max());
    number.ok_or_else(|| format!("it is {text}, but must be a whole number up to {}.{}", register.max(), register.doc))
}

fn overlay<G: Group>(group: &mut G, values: &BTreeMap<&str, u32>) {
    let old: BTreeMap<_, _> = G::REGISTERS.iter().map(|register| register.name).zip(group.values()).collect();
    let Ok(new) = G::read::<Infallible>(|register| Ok(*values.get(register.name).unwrap_or(&old[register.name])));
    *group = new;
}
