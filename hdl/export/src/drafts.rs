//! Modules that wait for their names, which can be settled only once all are known.

use crate::names::Names;

/// Encloses the number of a child's draft, where a body needs that child's name.
const GAP: char = '\0';

pub(crate) struct Draft {
    pub naming: Naming,
    pub comment: Vec<String>,
    /// The text after the module's name.
    pub body: String,
}

/// What a module is named after. Only a top's name has the export's prefix already.
pub(crate) enum Naming {
    Top(String),
    /// Its block's type. Modules that would share a name each add the field that first holds them.
    Type {
        name: String,
        field: String,
    },
    /// The first place that it is used: by the `short` name if that is free.
    Place {
        short: Option<String>,
        long: String,
    },
}

impl Draft {
    fn type_name(&self) -> Option<&str> {
        if let Naming::Type { name, .. } = &self.naming { Some(name) } else { None }
    }
}

/// Adds a child's draft unless its like is there, and returns what stands for its name.
pub(crate) fn enter(drafts: &mut Vec<Draft>, draft: Draft) -> String {
    let is_like = |known: &Draft| {
        !matches!(known.naming, Naming::Top(_)) && known.type_name() == draft.type_name() && known.body == draft.body
    };
    let number = drafts.iter().position(is_like).unwrap_or_else(|| {
        drafts.push(draft);
        drafts.len() - 1
    });
    format!("{GAP}{number}{GAP}")
}

/// Each draft's name, and its text from its comment to `endmodule`.
pub(crate) fn named(drafts: &[Draft], prefix: &str) -> impl Iterator<Item = (String, String)> {
    let names = names(drafts, prefix);
    drafts.iter().enumerate().map(move |(number, draft)| {
        let mut text: String = draft.comment.iter().map(|line| format!("{line}\n")).collect();
        text += &format!("module {} ", names[number]);
        for (place, part) in draft.body.split(GAP).enumerate() {
            text += part.parse::<usize>().ok().filter(|_| place % 2 == 1).map_or(part, |child| &names[child]);
        }
        (names[number].clone(), text)
    })
}

fn names(drafts: &[Draft], prefix: &str) -> Vec<String> {
    let mut taken = Names::default();
    for draft in drafts {
        if let Naming::Top(name) = &draft.naming {
            taken.take(name);
        }
    }
    let is_shared = |name: &str| drafts.iter().filter(|draft| draft.type_name() == Some(name)).count() > 1;
    let name = |draft: &Draft| {
        let (short, long) = match &draft.naming {
            Naming::Top(name) => return name.clone(),
            Naming::Type { name, field } => (Some(name).filter(|name| !is_shared(name)), format!("{name}_{field}")),
            Naming::Place { short, long } => (short.as_ref(), long.clone()),
        };
        let short = short.map(|short| format!("{prefix}_{short}")).filter(|short| taken.take(short));
        short.unwrap_or_else(|| taken.take_like(&format!("{prefix}_{long}")))
    };
    drafts.iter().map(name).collect()
}
