//! A law's parameters as a scenario's keys.

use toml::{Table, Value};
use weir_input::text::{AUTO, text};
use weir_input::{Mistake, lenient, names};
use weir_law::{AnyLaw, Field, Unit};
use weir_model::units::{Bytes, Rate, Time};

/// A rate's bits in a second and a time's picoseconds, for each Mb/s and us.
const MILLION: f64 = 1e6;

/// The values of a law's registers that `table` gives.
pub(super) fn read(law: AnyLaw, table: &Table) -> Result<Vec<u32>, Mistake> {
    let mut given = vec![None; law.parameters().len()];
    for (key, value) in table {
        let keys = || law.parameters().iter().map(|field| field.name);
        let name = names::find(key, "key", keys()).map_err(Mistake::at(key))?;
        let index = keys().take_while(|other| *other != name).count();
        let integer = integer(&law.parameters()[index], value).map_err(|mistake| mistake.within(key))?;
        if given[index].replace(integer).is_some() {
            return Err(Mistake::at(key)(format!("`{name}` is given twice")));
        }
    }
    Ok(given.iter().zip(law.parameters()).map(|(it, field)| it.unwrap_or(field.reset()) as u32).collect())
}

fn integer(field: &Field, value: &Value) -> Result<i64, Mistake> {
    if names::same(&text(value), AUTO) {
        return Ok(field.reset());
    }
    let number = match field.format.unit {
        Unit::Rate => lenient::read::<Rate>(value)?.0 as f64 / MILLION,
        Unit::Time => lenient::read::<Time>(value)?.0 as f64 / MILLION,
        Unit::Bytes => lenient::read::<Bytes>(value)?.0 as f64,
        Unit::Flag => lenient::read::<bool>(value)?.into(),
        _ if field.format.fraction == 0 => lenient::read::<u32>(value)?.into(),
        _ => lenient::read(value)?,
    };
    // In a register without a default, 0 would stand for what the law fills in.
    let (integer, (least, most)) = (field.encode(number).max(field.default.is_none().into()), field.limits());
    if number >= 0.0 && (least..=most).contains(&integer) {
        return Ok(integer);
    }
    let [least, most] = [least, most].map(|limit| match field.format.unit {
        Unit::Rate => format!("{} Mb/s", field.decode(limit)),
        Unit::Time => format!("{} us", field.decode(limit)),
        _ => spelt(field, limit),
    });
    Err(Mistake::anywhere(format!("{} is {}, but must be from {least} to {most}", field.name, text(value))))
}

/// The value that an integer stands for, as a scenario would give it.
pub(super) fn spelt(field: &Field, integer: i64) -> String {
    let number = field.decode(integer);
    match field.format.unit {
        Unit::Rate => Rate((number * MILLION) as u64).exact(),
        Unit::Time => Time((number * MILLION) as u64).exact(),
        Unit::Flag => (integer == 1).to_string(),
        _ => {
            let roundings = (0..).map(|digits| format!("{number:.digits$}"));
            roundings.into_iter().find(|it| it.parse().is_ok_and(|it| field.encode(it) == integer)).unwrap_or_default()
        }
    }
}
