//! `[nic]`: the pacer, and how the NIC meets its transport.

use serde::Deserialize;
use weir_fabric::{Inline, Plan, Setup};
use weir_input::Mistake;
use weir_input::names::choose;
use weir_input::text::{Auto, Text};
use weir_model::inline::{Attach, Buffer, Memory};
use weir_model::units::{Bytes, Time};

use super::{plain, set};

pub(super) const ATTACHMENTS: [(&str, Attach); 2] = [("grants", Attach::Grants), ("inline", Attach::Inline)];

#[derive(Default, Deserialize)]
pub(crate) struct Keys {
    grant_cap: Option<u32>,
    pacer_slack: Option<u32>,
    attach: Option<String>,
    buffer: Option<Text<Bytes>>,
    hold_limit: Option<Text<Auto<Time>>>,
    hold_threshold: Option<Text<Bytes>>,
    obey_hold: Option<bool>,
}

impl Keys {
    pub(super) fn apply(&self, setup: &mut Setup) -> Result<(), Mistake> {
        setup.grant_cap = self.grant_cap;
        set(&mut setup.pacer.pacer_slack, self.pacer_slack);
        let attach = self.attach.as_deref().map(|name| choose(name, "attachment", &ATTACHMENTS));
        let buffer = plain(&self.buffer).map(|size| Buffer::new(size.0, Memory::Block).map_err(|why| why.to_string()));
        let mut inline = Inline::default();
        set(&mut inline.buffer, buffer.transpose().map_err(Mistake::at("nic.buffer"))?);
        set(&mut inline.hold_limit, plain(&self.hold_limit).map(|limit| limit.0));
        set(&mut inline.hold_threshold, plain(&self.hold_threshold));
        set(&mut inline.obey_hold, self.obey_hold);
        let is_inline = attach.transpose().map_err(Mistake::at("nic.attach"))? == Some(Attach::Inline);
        setup.inline = is_inline.then_some(inline);
        Ok(())
    }

    /// The settings that have no effect on this plan, or work against it.
    pub(crate) fn warnings(&self, plan: &Plan) -> Vec<String> {
        let setup = plan.setup();
        let Some(inline) = setup.inline else {
            let given = [
                ("buffer", self.buffer.is_some()),
                ("hold_limit", self.hold_limit.is_some()),
                ("hold_threshold", self.hold_threshold.is_some()),
                ("obey_hold", self.obey_hold.is_some()),
            ];
            let idle = given.into_iter().filter(|(_, is_given)| *is_given);
            return idle.map(|(key, _)| format!("nic.{key} applies only with nic.attach = \"inline\"")).collect();
        };
        let too_long = setup.active_hosts().into_iter().find_map(|host| {
            let (limit, timeout) = (Time::us(plan.inline(host)?.hold_limit.into()), plan.shortest_timeout(host));
            (setup.timeout.is_some() && limit + limit >= timeout).then(|| {
                format!(
                    "nic.hold_limit ({limit}) is not under half of the timeout ({timeout}), so a held QP may time out"
                )
            })
        });
        let idle = [
            (self.hold_threshold.is_some() && !inline.obey_hold, "nic.hold_threshold needs nic.obey_hold"),
            (
                setup.flows.iter().any(|flow| flow.announced.is_some()),
                "no incast is announced to an in-line core, since its transport reports nothing",
            ),
        ];
        idle.into_iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text.into()).chain(too_long).collect()
    }
}
