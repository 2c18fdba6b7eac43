//! What is wrong with a scenario, and at which key.

use std::fmt::Display;

/// A mistake. Whoever has the document can say on which line it is.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct Mistake {
    /// The dotted key at or under which it lies: empty for anywhere, and absent if it lies in no key.
    pub key: Option<String>,
    /// What is wrong.
    pub why: String,
}

impl Mistake {
    /// What makes one at this key.
    pub fn at<Why: Display>(key: impl Display) -> impl FnOnce(Why) -> Self {
        move |why| Self { key: Some(key.to_string()), why: why.to_string() }
    }

    /// One that lies in whichever key it names first.
    pub fn anywhere(why: impl Display) -> Self {
        Self::at("")(why)
    }

    /// The same mistake, as seen from the table or the list that has `part`.
    pub fn within(self, part: impl Display) -> Self {
        let inner = self.key.filter(|inner| !inner.is_empty());
        Self { key: Some(inner.map_or(part.to_string(), |inner| format!("{part}.{inner}"))), ..self }
    }
}

impl From<String> for Mistake {
    fn from(why: String) -> Self {
        Self { key: None, why }
    }
}

impl serde::de::Error for Mistake {
    fn custom<Why: Display>(why: Why) -> Self {
        Self::anywhere(why)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::anywhere(format!("it needs `{key}`"))
    }
}
