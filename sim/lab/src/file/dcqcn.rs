//! A scenario's `[dcqcn]`: a variant, and parameters under the names of the NIC's registers.

use std::collections::BTreeMap;
use std::convert::Infallible;

use serde::Deserialize;
use weir_fabric::Setup;
use weir_model::nic::{DcqcnSettings, NotificationSettings};
use weir_model::registers::Group;
use weir_model::units::Rate;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Variant {
    Mlx5,
    Paper,
}

#[derive(Default, Deserialize)]
pub(super) struct Dcqcn {
    variant: Option<Variant>,
    #[serde(flatten)]
    parameters: BTreeMap<String, toml::Value>,
}

impl Dcqcn {
    /// With `is_newcomer`, DCQCN replaces the scenario's algorithm, and its steps are scaled to the hosts' rate.
    pub fn apply(&self, setup: &mut Setup, is_newcomer: bool) -> Result<(), String> {
        let is_paper = setup.dcqcn.dcqcn_paper == 1;
        if is_newcomer || self.variant.is_some_and(|variant| matches!(variant, Variant::Paper) != is_paper) {
            // Each variant's steps were chosen for links of some rate.
            let chosen_for;
            (setup.dcqcn, setup.notification, chosen_for) = match self.variant.unwrap_or(Variant::Mlx5) {
                Variant::Mlx5 => (DcqcnSettings::default(), NotificationSettings::default(), Rate::gbps(25)),
                Variant::Paper => (DcqcnSettings::paper(), NotificationSettings::paper(), Rate::gbps(40)),
            };
            let first_port = setup.topology.hosts().find_map(|host| setup.topology.ports(host).first());
            if let (true, Some(port)) = (is_newcomer, first_port) {
                for step in [&mut setup.dcqcn.rpg_ai_rate, &mut setup.dcqcn.rpg_hai_rate] {
                    *step = (u64::from(*step) * port.link.rate.0).div_ceil(chosen_for.0) as u32;
                }
            }
        }
        let mut values = BTreeMap::new();
        for (name, value) in &self.parameters {
            let registers = DcqcnSettings::REGISTERS.iter().chain(&NotificationSettings::REGISTERS[..2]);
            let mut settable = registers.filter(|register| register.name != "dcqcn_paper");
            let names: Vec<_> = settable.clone().map(|register| register.name).collect();
            let register = settable.find(|register| register.name == name);
            let register = register
                .ok_or_else(|| format!("unknown key dcqcn.{name}; choose from variant, {}", names.join(", ")))?;
            let number =
                value.as_integer().or(value.as_bool().map(i64::from)).and_then(|number| number.try_into().ok());
            let number = number.filter(|number| *number <= register.max()).ok_or_else(|| {
                format!("dcqcn.{name} is {value}, but must be a whole number up to {}.{}", register.max(), register.doc)
            })?;
            values.insert(register.name, number);
        }
        overlay(&mut setup.dcqcn, &values);
        overlay(&mut setup.notification, &values);
        Ok(())
    }
}

fn overlay<G: Group>(group: &mut G, values: &BTreeMap<&str, u32>) {
    let old: BTreeMap<_, _> = G::REGISTERS.iter().map(|register| register.name).zip(group.values()).collect();
    let Ok(new) = G::read::<Infallible>(|register| Ok(*values.get(register.name).unwrap_or(&old[register.name])));
    *group = new;
}
