//! A scenario's `[dcqcn]`: a variant, and parameters under the names of the NIC's registers.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use weir_input::names::{choose, find, name_of, truth};
use weir_input::number;
use weir_input::text::Text;
use weir_model::nic::{DcqcnSettings, NotificationSettings};
use weir_model::registers::{Group, Register};
use weir_model::units::{Bytes, Rate, Time};

use super::Dcqcn;

const VARIANT: &str = "variant";
/// Each with its value of `dcqcn_paper`.
const VARIANTS: [(&str, u32); 2] = [("mlx5", 0), ("paper", 1)];

impl Dcqcn {
    /// The registers that are keys, with their values on a link of this rate.
    fn key_registers(&self, line_rate: Rate) -> Vec<(&'static Register, u32)> {
        let reaction = DcqcnSettings::REGISTERS.iter().zip(self.registers(line_rate).values());
        let notification = NotificationSettings::REGISTERS[..2].iter().zip(self.notification.values());
        reaction.chain(notification).filter(|(register, _)| register.name != "dcqcn_paper").collect()
    }

    /// Every key, with its value on a link of this rate.
    pub(super) fn keys(&self, line_rate: Rate) -> Vec<(&'static str, String)> {
        let variant = (VARIANT, name_of(self.reaction.dcqcn_paper, &VARIANTS).into());
        let registers = self.key_registers(line_rate).into_iter();
        [variant].into_iter().chain(registers.map(|(register, value)| (register.name, value.to_string()))).collect()
    }
}

impl<'de> Deserialize<'de> for Dcqcn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Table)
    }
}

struct Table;

impl<'de> Visitor<'de> for Table {
    type Value = Dcqcn;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a table of keys")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut table: M) -> Result<Dcqcn, M::Error> {
        let mut values = BTreeMap::new();
        while let Some(key) = table.next_key()? {
            values.extend([table.next_value_seed(Key(key))?]);
        }
        let mut dcqcn = if values.get(VARIANT) == Some(&1) { Dcqcn::paper() } else { Dcqcn::default() };
        [dcqcn.additive_step, dcqcn.hyper_step, dcqcn.restart_period] =
            ["rpg_ai_rate", "rpg_hai_rate", "slow_restart_period"].map(|key| values.get(key).copied());
        overlay(&mut dcqcn.reaction, &values);
        overlay(&mut dcqcn.notification, &values);
        Ok(dcqcn)
    }
}

/// Reads the value of a key as it was written, and gives it with the key's own name.
struct Key(String);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = (&'static str, u32);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let (Text(text), registers) =
            (Text::<String>::deserialize(deserializer)?, Dcqcn::default().key_registers(Rate::gbps(100)));
        let names = [VARIANT].into_iter().chain(registers.iter().map(|(register, _)| register.name));
        let name = find(&self.0, "key", names).map_err(Error::custom)?;
        let read = match registers.iter().find(|(register, _)| register.name == name) {
            Some((register, _)) => value(register, &text),
            None => choose(&text, name, &VARIANTS),
        };
        Ok((name, read.map_err(Error::custom)?))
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
