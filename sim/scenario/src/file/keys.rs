//! Tables whose keys depend on their `kind`. Each is one struct of options, so that a misspelt key is reported with its
//! line, and a kind takes out of it the keys that it reads.

/// What a table makes, or why it cannot.
pub(super) type Built<T> = Result<T, Box<dyn std::error::Error>>;

/// Takes a key that must be there.
macro_rules! need {
    ($table:ident.$key:ident) => {
        $table.$key.take().ok_or(concat!("it needs `", stringify!($key), "`"))
    };
}

/// Refuses the first of these keys that is still there.
macro_rules! refuse_unused {
    ($table:ident: $($key:ident)*) => {
        match [$((stringify!($key), $table.$key.is_some())),*].into_iter().find(|(_, is_left)| *is_left) {
            Some((key, _)) => Err(format!("`{key}` does not apply to this kind")),
            None => Ok(()),
        }
    };
}

pub(super) use need;
pub(super) use refuse_unused;
