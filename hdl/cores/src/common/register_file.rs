//! Decoders, made from the model's register descriptions.

use weir_model::registers::{Parameters, Register, Values};

/// The constants of one setting's decoder.
pub(crate) struct Limits {
    pub reset: u32,
    pub least: u32,
    pub most: u32,
    pub most_digit: u32,
    /// The only values taken, unless it is empty.
    pub list: Vec<u32>,
}

impl Limits {
    pub(crate) fn of(register: &Register, export: &Parameters) -> Self {
        let lacking = register.allowed.parameter().filter(|name| export.get(name).is_none());
        assert_eq!(lacking, None, "the file of {} is built without a parameter", register.name);
        let any =
            Self { reset: register.reset_in(export), least: 0, most: register.max(), most_digit: 15, list: vec![] };
        match register.values_in(export) {
            Values::Range(range) => Self { least: *range.start(), most: *range.end(), ..any },
            Values::OneOf(list) => Self { list, ..any },
            Values::Digits(most_digit) => Self { most_digit, ..any },
        }
    }
}

/// A record that [`register_file!`] made.
pub(crate) trait Described {
    type File;
}

/// The block that holds the registers of the record `T`.
///
/// It has the ports `clock`, `access` and `read_data`, which holds the register that was addressed two cycles before,
/// or 0 if that is another file's, so that files are joined by OR. Besides:
/// - settings have `reset`, and give the record on `values`. A write of a value that a register takes raises its flag
///   in `written`, and `is_written`, in the cycle after the address. In the next, `values` has it and `taken` is
///   high. Settings that depend on an export's parameters are made by `build`;
/// - status takes the record on `values`;
/// - counters have `reset`, and take a record of one-cycle pulses on `events`.
pub(crate) type File<T> = <T as Described>::File;

/// Declares a record under a group's name, and its [`File`]: `weir_model::nic_port_registers!(register_file);`.
///
/// The addressed register is copied into `picked`, where all others are 0. A flip-flop's reset input does that for
/// nothing, which halves the LUTs that reading takes.
macro_rules! register_file {
    ($(#[$meta:meta])* settings $group:ident {
        $($(#[$doc:meta])* $name:ident @ $at:tt: $bits:tt = $reset:tt $(in $allowed:tt)?,)*
    }) => {
        $crate::common::record! { $(#[$meta])* pub(crate) struct $group { $($name: Bits<$bits>,)* } }

        const _: () = {
            use weir_model::registers::{Access::Setting, Parameters, Register};

            impl $crate::common::Described for $group {
                type File = Decoder;
            }

            $crate::common::record! {
                pub(crate) struct Flags { $($name: bool,)* }
                struct Digits { $($name: Bits<4>,)* }
            }

            $(#[$meta])*
            ///
            /// Holds these settings. It takes a write only of a value that the register allows.
            #[derive(Module)]
            #[module(named_after = $group, suffix = |_| "regfile")]
            pub(crate) struct Decoder {
                /// The clock.
                pub clock: Signal<In, Clock>,
                /// Synchronous and active high.
                pub reset: Signal<In, bool>,
                /// The register access that is under way.
                pub access: Signal<In, $crate::common::Access>,
                /// The register that was addressed two cycles before, or 0 if that is in another file.
                pub read_data: Signal<Out, Bits<32>>,
                /// The registers' values.
                pub values: Signal<Out, $group>,
                /// A flag for the register that takes a write.
                pub written: Signal<Out, Flags>,
                /// One of them does.
                pub is_written: Signal<Out, bool>,
                /// One did in the cycle before.
                pub taken: Signal<Out, bool>,
                stored: DFF<$group>,
                aimed_at: DFF<Flags>,
                fits: DFF<Flags>,
                was_written: DFF<bool>,
                passed_over: DFF<Flags>,
                picked: DFF<$group>,
                restored: Constant<$group>,
                least: Constant<$group>,
                most: Constant<$group>,
                most_digit: Constant<Digits>,
                is_listed: Constant<Flags>,
                $($name: Vec<Constant<Bits<$bits>>>,)*
            }

            impl Decoder {
                pub(crate) fn build(export: &Parameters) -> Self {
                    $(
                        let allowed = weir_model::allowed!($($allowed)?);
                        let register = Register::new(stringify!($name), $at, $bits, $reset, allowed, Setting, "");
                        let $name = $crate::common::Limits::of(&register, export);
                    )*
                    Self {
                        clock: Signal::default(),
                        reset: Signal::default(),
                        access: Signal::default(),
                        read_data: Signal::default(),
                        values: Signal::default(),
                        written: Signal::default(),
                        taken: Signal::default(),
                        stored: DFF::default(),
                        aimed_at: DFF::default(),
                        fits: DFF::default(),
                        was_written: DFF::default(),
                        passed_over: DFF::default(),
                        picked: DFF::default(),
                        is_written: Signal::default(),
                        restored: Constant::new($group { $($name: $name.reset.to_bits(),)* }),
                        least: Constant::new($group { $($name: $name.least.to_bits(),)* }),
                        most: Constant::new($group { $($name: $name.most.to_bits(),)* }),
                        most_digit: Constant::new(Digits { $($name: $name.most_digit.to_bits(),)* }),
                        is_listed: Constant::new(Flags { $($name: !$name.list.is_empty(),)* }),
                        $($name: $name.list.iter().map(|value| Constant::new(value.to_bits())).collect(),)*
                    }
                }
            }

            impl Default for Decoder {
                fn default() -> Self {
                    Self::build(&Parameters::default())
                }
            }

            impl Logic for Decoder {
                #[hdl_gen]
                fn update(&mut self) {
                    dff_setup!(self, clock, stored, aimed_at, fits, was_written, passed_over, picked);
                    self.values.next = self.stored.q.val();
                    self.taken.next = self.was_written.q.val();
                    self.read_data.next = 0.into();
                    $(
                        self.passed_over.d.next.$name = self.access.val().address != $at;
                        self.picked.d.next.$name = self.stored.q.val().$name;
                        if self.passed_over.q.val().$name {
                            self.picked.d.next.$name = 0.into();
                        }
                        self.read_data.next = self.read_data.val() | bit_cast::<32, $bits>(self.picked.q.val().$name);
                    )*

                    // Each test begins with a constant, so that the export prints only those that can fail.
                    if self.access.val().writes_next {$(
                        self.fits.d.next.$name = !self.is_listed.val().$name;
                        for choice in 0..self.$name.len() {
                            if bit_cast::<$bits, 32>(self.access.val().data) == self.$name[choice].val() {
                                self.fits.d.next.$name = true;
                            }
                        }
                        if (self.least.val().$name.any()
                            && bit_cast::<$bits, 32>(self.access.val().data) < self.least.val().$name)
                            || (!self.most.val().$name.all()
                                && bit_cast::<$bits, 32>(self.access.val().data) > self.most.val().$name)
                            || bit_cast::<64, 32>(self.access.val().data).get_bits::<32>($bits).any()
                        {
                            self.fits.d.next.$name = false;
                        }
                        for digit in 0..8 {
                            if !self.most_digit.val().$name.all()
                                && self.access.val().data.get_bits::<4>(4 * digit) > self.most_digit.val().$name
                            {
                                self.fits.d.next.$name = false;
                            }
                        }
                    )*}

                    self.is_written.next = false;
                    $(
                        self.aimed_at.d.next.$name = self.access.val().writes_next && self.access.val().address == $at;
                        self.written.next.$name = self.aimed_at.q.val().$name && self.fits.q.val().$name;
                        if self.aimed_at.q.val().$name && self.fits.q.val().$name {
                            self.stored.d.next.$name = bit_cast::<$bits, 32>(self.access.val().data);
                            self.is_written.next = true;
                        }
                    )*
                    self.was_written.d.next = self.is_written.val();
                    if self.reset.val() {
                        self.stored.d.next = self.restored.val();
                        $(self.aimed_at.d.next.$name = false;)*
                    }
                }
            }
        };
    };
    ($(#[$meta:meta])* status $group:ident { $($(#[$doc:meta])* $name:ident @ $at:tt: $bits:tt,)* }) => {
        $crate::common::record! { $(#[$meta])* pub(crate) struct $group { $($name: Bits<$bits>,)* } }

        const _: () = {
            impl $crate::common::Described for $group {
                type File = Decoder;
            }

            $crate::common::record! { pub(crate) struct Flags { $($name: bool,)* } }

            $(#[$meta])*
            ///
            /// Lets software read this status.
            #[derive(Module, Default)]
            #[module(named_after = $group, suffix = |_| "regfile")]
            pub(crate) struct Decoder {
                /// The clock.
                pub clock: Signal<In, Clock>,
                /// The register access that is under way.
                pub access: Signal<In, $crate::common::Access>,
                /// The register that was addressed two cycles before, or 0 if that is in another file.
                pub read_data: Signal<Out, Bits<32>>,
                /// The registers' values.
                pub values: Signal<In, $group>,
                passed_over: DFF<Flags>,
                picked: DFF<$group>,
            }

            impl Logic for Decoder {
                #[hdl_gen]
                fn update(&mut self) {
                    dff_setup!(self, clock, passed_over, picked);
                    self.read_data.next = 0.into();
                    $(
                        self.passed_over.d.next.$name = self.access.val().address != $at;
                        self.picked.d.next.$name = self.values.val().$name;
                        if self.passed_over.q.val().$name {
                            self.picked.d.next.$name = 0.into();
                        }
                        self.read_data.next = self.read_data.val() | bit_cast::<32, $bits>(self.picked.q.val().$name);
                    )*
                }
            }
        };
    };
    ($(#[$meta:meta])* counters $group:ident { $($(#[$doc:meta])* $name:ident @ $at:tt,)* }) => {
        $crate::common::record! { $(#[$meta])* pub(crate) struct $group { $($name: bool,)* } }

        const _: () = {
            impl $crate::common::Described for $group {
                type File = Decoder;
            }

            $crate::common::record! { pub(crate) struct Picked { $($name: Bits<32>,)* } }

            $(#[$meta])*
            ///
            /// Counts these events, for software to read.
            #[derive(Module, Default)]
            #[module(named_after = $group, suffix = |_| "regfile")]
            pub(crate) struct Decoder {
                /// The clock.
                pub clock: Signal<In, Clock>,
                /// Synchronous and active high.
                pub reset: Signal<In, bool>,
                /// The register access that is under way.
                pub access: Signal<In, $crate::common::Access>,
                /// The register that was addressed two cycles before, or 0 if that is in another file.
                pub read_data: Signal<Out, Bits<32>>,
                /// A pulse for each counter that goes up.
                pub events: Signal<In, $group>,
                pulses: DFF<$group>,
                passed_over: DFF<$group>,
                picked: DFF<Picked>,
                $($name: DFF<Bits<32>>,)*
            }

            impl Logic for Decoder {
                #[hdl_gen]
                fn update(&mut self) {
                    dff_setup!(self, clock, pulses, passed_over, picked, $($name),*);
                    self.pulses.d.next = self.events.val();
                    $(if self.pulses.q.val().$name {
                        self.$name.d.next = self.$name.q.val() + 1;
                    })*
                    self.read_data.next = 0.into();
                    $(
                        self.passed_over.d.next.$name = self.access.val().address != $at;
                        self.picked.d.next.$name = self.$name.q.val();
                        if self.passed_over.q.val().$name {
                            self.picked.d.next.$name = 0.into();
                        }
                        self.read_data.next = self.read_data.val() | self.picked.q.val().$name;
                    )*
                    if self.reset.val() {
                        $(self.pulses.d.next.$name = false;)*
                        $(self.$name.d.next = 0.into();)*
                    }
                }
            }
        };
    };
}
pub(crate) use register_file;
