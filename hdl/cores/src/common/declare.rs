//! Shorthands for declaring records, enums and blocks.

/// Declares a struct of signals: a pipeline stage, a table's entry or a message between blocks.
macro_rules! record {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct, FieldDocs)]
        #[non_exhaustive]
        $visibility struct $name {
            $($(#[$doc])* pub $field: $kind,)*
        }
    )*};
}
pub(crate) use record;

/// Declares an enum that a signal can carry. Its first variant is the default, and the variants count from 0.
macro_rules! choice {
    ($($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd, LogicState)]
        #[non_exhaustive]
        $visibility enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl TryFrom<u64> for $name {
            type Error = u64;

            /// The variant that this number stands for on a port.
            fn try_from(number: u64) -> Result<Self, u64> {
                [$(Self::$variant),*].get(number as usize).copied().ok_or(number)
            }
        }
    )*};
}
pub(crate) use choice;

/// Declares a block and its `build`, which takes the arguments after the name. A field without `= value` is its
/// default.
macro_rules! new_block {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(<$item:ident: Synth>)? ($($argument:ident: $argument_kind:ty),*) {
            $($(#[$doc:meta])* $field_visibility:vis $field:ident: $kind:ty $(= $value:expr)?,)*
        }
    ) => {
        #[derive(Module)]
        $(#[$meta])*
        $visibility struct $name $(<$item: Synth>)? {
            $($(#[$doc])* $field_visibility $field: $kind,)*
        }

        impl $(<$item: Synth>)? $name $(<$item>)? {
            pub(crate) fn build($($argument: $argument_kind),*) -> Self {
                Self { $($field: $crate::common::new_block!(@value $($value)?),)* }
            }
        }
    };
    (@value) => { Default::default() };
    (@value $value:expr) => { $value };
}
pub(crate) use new_block;

/// `count` blocks or signals as they are by default.
pub(crate) fn several<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}
