//! Names as people write them: in any letter case, with or without `-`, `_` and spaces, and sometimes misspelt.

/// Below this Jaro similarity, a name is no likely correction.
const NEAR: f64 = 0.75;

/// What all spellings of a name have in common.
pub fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&letter| !letter.is_whitespace() && !"-_".contains(letter)).flat_map(char::to_lowercase)
}

/// Whether they are spellings of one name.
pub fn same(one: &str, other: &str) -> bool {
    one == other || folded(one).eq(folded(other))
}

/// The name that `text` most likely stands for.
pub fn nearest<'a>(text: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let text: String = folded(text).collect();
    let scored = names.into_iter().map(|name| (strsim::jaro(&text, &folded(name).collect::<String>()), name));
    scored.filter(|(score, _)| *score > NEAR).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

/// ` (did you mean "NAME"?)`, or nothing.
pub fn suggestion<'a>(text: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    nearest(text, names).map_or(String::new(), |name| format!(" (did you mean {name:?}?)"))
}

/// The one of `names` that `text` spells.
pub fn find<'a>(text: &str, what: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<&'a str, String> {
    names.clone().find(|name| same(name, text)).ok_or_else(|| {
        let (hint, all) = (suggestion(text, names.clone()), names.collect::<Vec<_>>().join(", "));
        format!("there is no {what} {text:?}{hint}; choose from {all}")
    })
}

/// The choice whose name `text` spells.
pub fn choose<T: Copy>(text: &str, what: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = find(text, what, choices.iter().map(|(name, _)| *name))?;
    Ok(choices.iter().find(|(name, _)| *name == chosen).expect("it is one of them").1)
}

/// The name that [`choose`] reads as `chosen`.
pub fn name_of<T: PartialEq>(chosen: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, choice)| *choice == chosen).map_or("", |(name, _)| name)
}

/// Reads `true`, `yes`, `on` and their like, or the opposites.
pub fn truth(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "enabled" | "1" => Ok(true),
        "false" | "no" | "n" | "off" | "disabled" | "0" => Ok(false),
        _ => Err(format!("{text:?} is neither true nor false{}", suggestion(text, ["true", "false"]))),
    }
}
