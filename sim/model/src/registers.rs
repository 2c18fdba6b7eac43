//! One description of each register, from which everything else about it is made.
//!
//! A group of registers is a macro that hands its description to another macro:
//!
//! ```
//! use weir_model::registers::{Group, Parameters};
//!
//! macro_rules! fan_registers {
//!     ($($then:tt)*) => { $($then)*! {
//!         /// The fans.
//!         settings Fan {
//!             /// Turns a minute.
//!             speed @ 0x10: 12 = 900 in (300..=3000),
//!             /// The fan that is shown.
//!             shown @ 0x14: 4 = 0 in (0..fan_count),
//!         }
//!     } };
//! }
//! fan_registers!(weir_model::describe_registers);
//!
//! let fan = Fan { shown: 2, ..Fan::default() };
//! assert_eq!(fan.writes().unwrap(), [(0x10, 900), (0x14, 2)]);
//! let refusal = fan.writes_for(&Parameters::from_iter([("fan_count", 2)])).unwrap_err();
//! assert_eq!(refusal.to_string(), "shown is 2, but the hardware takes 0 to 1");
//! ```
//!
//! [`describe_registers`](crate::describe_registers) makes the model's struct of it; the cores make a decoder. A group
//! is `settings` (`name @ offset: bits = reset,`), `status` (`name @ offset: bits,`) or `counters` (`name @ offset,`).
//!
//! A setting takes whatever its bits hold, unless one of these follows its reset value:
//!
//! | Form | Values |
//! |---|---|
//! | `in (60..=4224)`, `in (1..)` | A range |
//! | `in (0..=qp_capacity)`, `in (0..qp_capacity)` | A range that ends at a parameter, or just below it |
//! | `in [256, 512, 1024]` | These alone |
//! | `in (bits of algorithms)` | The number of any bit that is set in a parameter |
//! | `in (digits to class_count)` | Those of which no hexadecimal digit exceeds a parameter |
//!
//! A core answers a write of any other value with SLVERR, and changes nothing. No range depends on another setting, so
//! the order of writes never decides whether one is taken.
//!
//! The [`Parameters`] are what an export fixes; the decoder and the C header are given the same ones. A parameter with
//! a setting's own name replaces that setting's reset value.

mod allowed;

use std::fmt::Write;

pub use allowed::{Allowed, Parameters, Values};

/// What software can do with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Read and written.
    Setting,
    /// Read only.
    Status,
    /// Read only; counts from reset and wraps at 32 bits.
    Counter,
}

/// One 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Register {
    /// Its name, which is mlx5's where mlx5 has one.
    pub name: &'static str,
    /// Its byte address.
    pub offset: u32,
    /// How many low bits it holds.
    pub bits: u32,
    /// Its value after reset, in the default export.
    pub reset: u32,
    /// The values that it takes.
    pub allowed: Allowed,
    /// What software can do with it.
    pub access: Access,
    /// What it means.
    pub doc: &'static str,
}

/// A value that its register does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value}, but the hardware {limit}")]
pub struct OutOfRange {
    name: &'static str,
    value: u32,
    limit: String,
}

impl Register {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        offset: u32,
        bits: u32,
        reset: u32,
        allowed: Allowed,
        access: Access,
        doc: &'static str,
    ) -> Self {
        Self { name, offset, bits, reset, allowed, access, doc }
    }

    /// The largest value that its bits hold.
    pub const fn max(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// Its value after reset in one export.
    pub fn reset_in(&self, export: &Parameters) -> u32 {
        export.get(self.name).unwrap_or(self.reset)
    }

    /// The values that it takes in one export.
    pub fn values_in(&self, export: &Parameters) -> Values {
        self.allowed.values(self.max(), export)
    }

    /// Whether that export takes a write of `value`.
    pub fn check(&self, value: u32, export: &Parameters) -> Result<(), OutOfRange> {
        let values = self.values_in(export);
        let limit = match self.allowed {
            _ if value <= self.max() && values.contains(value) => return Ok(()),
            Allowed::ANY => format!("holds at most {}", self.max()),
            _ => format!("takes {values}"),
        };
        Err(OutOfRange { name: self.name, value, limit })
    }
}

/// Registers that one block owns.
pub trait Group: Default {
    /// Its registers, by address.
    const REGISTERS: &'static [Register];

    /// Each register's value, in the order of [`Self::REGISTERS`].
    fn values(&self) -> Vec<u32>;

    /// The group as `read` gives each register.
    fn read<E>(read: impl FnMut(&Register) -> Result<u32, E>) -> Result<Self, E>;

    /// The (address, value) pairs that load the group, unless no export would take them.
    fn writes(&self) -> Result<Vec<(u32, u32)>, OutOfRange> {
        self.writes_for(&Parameters::default())
    }

    /// The same, unless this export would not take them.
    fn writes_for(&self, export: &Parameters) -> Result<Vec<(u32, u32)>, OutOfRange> {
        let write =
            |(register, value): (&Register, u32)| register.check(value, export).map(|()| (register.offset, value));
        Self::REGISTERS.iter().zip(self.values()).map(write).collect()
    }
}

/// Makes a [`Group`](crate::registers::Group) struct from a description; see [`registers`](crate::registers).
#[macro_export]
macro_rules! describe_registers {
    ($(#[$meta:meta])* settings $group:ident {
        $($(#[doc = $doc:tt])* $name:ident @ $at:tt: $bits:tt = $reset:tt $(in $allowed:tt)?,)*
    }) => {
        $crate::describe_registers!(@Setting $(#[$meta])* $group {
            $([$($doc)*] $at $name $bits $reset [$($allowed)?])*
        });
    };
    ($(#[$meta:meta])* status $group:ident { $($(#[doc = $doc:tt])* $name:ident @ $at:tt: $bits:tt,)* }) => {
        $crate::describe_registers!(@Status $(#[$meta])* $group { $([$($doc)*] $at $name $bits 0 [])* });
    };
    ($(#[$meta:meta])* counters $group:ident { $($(#[doc = $doc:tt])* $name:ident @ $at:tt,)* }) => {
        $crate::describe_registers!(@Counter $(#[$meta])* $group { $([$($doc)*] $at $name 32 0 [])* });
    };
    (@$access:ident $(#[$meta:meta])* $group:ident {
        $([$($doc:tt)*] $at:tt $name:ident $bits:tt $reset:tt [$($allowed:tt)?])*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $group {
            $($(#[doc = $doc])* pub $name: u32,)*
        }

        impl Default for $group {
            fn default() -> Self {
                Self { $($name: $reset,)* }
            }
        }

        impl $crate::registers::Group for $group {
            const REGISTERS: &'static [$crate::registers::Register] = &[$($crate::registers::Register::new(
                stringify!($name), $at, $bits, $reset, $crate::allowed!($($allowed)?),
                $crate::registers::Access::$access, concat!($($doc),*)
            ),)*];

            fn values(&self) -> Vec<u32> {
                vec![$(self.$name),*]
            }

            fn read<E>(mut read: impl FnMut(&$crate::registers::Register) -> Result<u32, E>) -> Result<Self, E> {
                let mut group = Self::default();
                for (value, register) in [$(&mut group.$name),*].into_iter().zip(Self::REGISTERS) {
                    *value = read(register)?;
                }
                Ok(group)
            }
        }
    };
}

/// The manual's table of `registers`, in Markdown.
pub fn table<'a>(registers: impl IntoIterator<Item = &'a Register>) -> String {
    let mut text = String::from("| Address | Name | Bits | Reset | Takes | Meaning |\n|---|---|---|---|---|---|\n");
    for register @ Register { name, offset, bits, reset, allowed, access, doc } in registers {
        let (reset, takes) = match access {
            Access::Setting => (reset.to_string(), allowed.in_words(register.max())),
            Access::Status => ("read only".into(), String::new()),
            Access::Counter => ("counter".into(), String::new()),
        };
        let _ = writeln!(text, "| `{offset:#05x}` | `{name}` | {bits} | {reset} | {takes} | {} |", doc.trim());
    }
    text
}

#[cfg(test)]
mod tests {
    #![allow(unreachable_pub, reason = "the macro declares public groups")]

    use super::*;

    describe_registers! {
        settings Sample {
            plain @ 0x00: 10 = 0,
            ranged @ 0x04: 8 = 60 in (60..=200),
            positive @ 0x08: 4 = 1 in (1..),
            count @ 0x0c: 8 = 0 in (0..=size),
            index @ 0x10: 8 = 0 in (0..size),
            listed @ 0x14: 8 = 16 in [16, 32, 64],
            kind @ 0x18: 3 = 0 in (bits of size),
            map @ 0x1c: 32 = 0 in (digits to size),
        }
    }

    #[test]
    fn each_form_takes_its_last_value_and_refuses_the_next_by_name() {
        let export = Parameters::from_iter([("size", 5)]);
        let cases = [
            (1023, 1024, "plain is 1024, but the hardware holds at most 1023"),
            (60, 59, "ranged is 59, but the hardware takes 60 to 200"),
            (15, 16, "positive is 16, but the hardware takes 1 to 15"),
            (5, 6, "count is 6, but the hardware takes 0 to 5"),
            (4, 5, "index is 5, but the hardware takes 0 to 4"),
            (32, 33, "listed is 33, but the hardware takes 16, 32 or 64"),
            (2, 1, "kind is 1, but the hardware takes 0 or 2"),
            (0x55, 0x60, "map is 96, but the hardware takes hex digits up to 5"),
        ];
        for (register, (good, bad, said)) in Sample::REGISTERS.iter().zip(cases) {
            assert_eq!(register.check(good, &export), Ok(()));
            assert_eq!(register.check(bad, &export).unwrap_err().to_string(), said);
        }
    }

    #[test]
    fn without_an_export_only_the_bits_bound_what_depends_on_one() {
        assert!(Sample { count: 255, index: 255, kind: 7, map: u32::MAX, ..Sample::default() }.writes().is_ok());
        assert!(Sample { count: 256, ..Sample::default() }.writes().is_err());
    }
}
