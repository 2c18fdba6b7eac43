//! What a law must keep to, to be built.

use weir_model::nic::{Algorithm, PacedRate, Tick};

use crate::any::{AnyLaw, LAST_NUMBER};
use crate::declare::{Field, Fields};
use crate::hardware::Shape;
use crate::law::{Law, MOST_PARAMETERS, Path};
use crate::sender::Sender;
use crate::survey::{Code, Survey};

/// The most stages from an event to the next state. The shell has room for so many events under way, and a few more.
const MOST_STAGES: usize = 48;

/// Why a law cannot be hardware.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the law `{law}` cannot be built: {why}")]
pub struct Refusal {
    law: &'static str,
    why: String,
}

impl AnyLaw {
    /// Traces a law, unless it cannot be built.
    pub fn of<L: Law>() -> Result<Self, Refusal> {
        let (code, refuse) = (Code::of::<L>(), |why| Refusal { law: L::NAME, why });
        let survey = check::<L>(&code).and_then(|()| Survey::of(&code)).map_err(refuse)?;
        let law = Self::new::<L>(code, survey);
        let resets: Vec<_> = law.registers().iter().map(|register| register.reset).collect();
        let usual = Path::new(PacedRate::mbps(100_000), Tick(0), 1024);
        if let Some(rule) = Sender::<L>::new(&resets, usual).broken_rule() {
            return Err(refuse(format!("its defaults break its rule that {rule}")));
        }
        match Shape::of(&[law]).latencies.state {
            ..=MOST_STAGES => Ok(law),
            stages => Err(refuse(format!("its next state takes {stages} stages, and at most {MOST_STAGES} fit"))),
        }
    }
}

/// Refuses a description that no register file or table can hold.
fn check<L: Law>(code: &Code) -> Result<(), String> {
    let is_plain = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_')
    };
    if let Some(name) = code.parameters.iter().map(|field| field.name).chain([L::NAME]).find(|name| !is_plain(name)) {
        return Err(format!("the name `{name}` must be a lowercase letter, then such letters, digits and underscores"));
    } else if !(Algorithm::Encc as u8..=LAST_NUMBER).contains(&L::NUMBER) {
        return Err(format!("its NUMBER is {}, but must be from 9 to {LAST_NUMBER}", L::NUMBER));
    } else if code.parameters.len() > MOST_PARAMETERS {
        return Err(format!("it has {} parameters, and at most {MOST_PARAMETERS} fit", code.parameters.len()));
    }
    if let Some(field) = code.parameters.iter().find(|field| field.format.bits > 32 || field.format.is_signed()) {
        return Err(format!("the parameter `{}` must fit a register: 32 bits, without a sign", field.name));
    }
    let is_out_of_range = |field: &&Field| !(field.limits().0..=field.limits().1).contains(&field.reset());
    match code.parameters.iter().chain(&L::State::fields()).find(is_out_of_range) {
        Some(Field { name, default, .. }) => Err(format!("`{name}` cannot hold {}", default.unwrap_or_default())),
        None => Ok(()),
    }
}
