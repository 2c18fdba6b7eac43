//! How a bench reaches a block's inputs. rust-hdl lets a `Probe` read every signal but write none.

use rust_hdl_core::prelude::*;
use verilator_bindgen::{Port, Values};

/// Lists a block's inputs, for [`Design::new`](crate::Design::new). Outputs need no listing.
///
/// | Entry | Names |
/// |---|---|
/// | `reset` | a signal or field of type `Bits`, `bool` or `Clock`, or a `Vec` or array of such signals |
/// | `rx { tvalid, tdata }` | the inputs of an interface, or the fields of a struct, in the same notation |
/// | `lanes[] { tvalid, tdata }` | the same for every element of a `Vec` or array |
/// | `kind = one_of(&[Kind::Read, Kind::Write])` | an enum, with all its variants |
/// | `rx = RX`, `lanes[] = RX` | a list kept as `const RX: fn(&mut RxPort, &mut Inputs) = inputs!(tvalid, tdata);` |
#[macro_export]
macro_rules! inputs {
    (@field $block:ident $inputs:ident $field:ident [] $($rest:tt)*) => {
        for (index, element) in $block.$field.iter_mut().enumerate() {
            $inputs.enter(&index);
            $crate::inputs!(@visit element $inputs $($rest)*);
            $inputs.leave();
        }
    };
    (@field $block:ident $inputs:ident $field:ident $($rest:tt)*) => {{
        let field = &mut $block.$field;
        $crate::inputs!(@visit field $inputs $($rest)*);
    }};
    (@visit $place:ident $inputs:ident) => { $crate::Input::visit($place, $inputs) };
    (@visit $place:ident $inputs:ident $($rest:tt)+) => {{
        #[allow(unused_imports)]
        use $crate::reach::{Itself as _, NextValue as _};
        #[allow(unused_mut)]
        let mut place = $place;
        let inside = place.reach_inside();
        $crate::inputs!(@inside inside $inputs $($rest)+);
    }};
    (@inside $place:ident $inputs:ident { $($list:tt)* }) => {
        $crate::reach::apply($place, $inputs, $crate::inputs!($($list)*))
    };
    (@inside $place:ident $inputs:ident = $list:expr) => { $crate::reach::apply($place, $inputs, $list) };
    ($($field:ident $([$($each:tt)*])? $({ $($list:tt)* })? $(= $named:expr)?),* $(,)?) => {
        |_block, _inputs| {
            $(
                _inputs.enter(&stringify!($field));
                $crate::inputs!(@field _block _inputs $field $([$($each)*])? $({ $($list)* })? $(= $named)?);
                _inputs.leave();
            )*
        }
    };
}

/// What `inputs!` expands to.
#[doc(hidden)]
pub mod reach {
    use super::*;

    /// A struct's fields lie in its signal's `next`. Method lookup tries this before [`Itself`].
    pub trait NextValue<T> {
        fn reach_inside(&mut self) -> &mut T;
    }

    impl<T: Synth> NextValue<T> for Signal<In, T> {
        fn reach_inside(&mut self) -> &mut T {
            &mut self.next
        }
    }

    pub trait Itself<T> {
        fn reach_inside(&mut self) -> &mut T;
    }

    impl<T> Itself<T> for &mut T {
        fn reach_inside(&mut self) -> &mut T {
            self
        }
    }

    pub fn apply<T>(place: &mut T, inputs: &mut Inputs, list: impl Fn(&mut T, &mut Inputs)) {
        list(place, inputs);
    }
}

/// One pass over the inputs that [`inputs!`] lists.
pub struct Inputs<'a>(pub(crate) Pass<'a>);

pub(crate) enum Pass<'a> {
    /// Finds each input's path.
    List { path: Vec<String>, found: Vec<String> },
    /// Sets each input from its port and bit offset, in the order found.
    Drive { sources: std::slice::Iter<'a, (Port, usize)>, values: &'a Values, clock: ClockDrive },
}

#[derive(Clone, Copy)]
pub(crate) struct ClockDrive {
    pub edge: bool,
    /// Whether the clock stays high while the logic settles. If not, its edge is a pulse of one simulation step.
    pub stays_high: bool,
}

impl Inputs<'_> {
    #[doc(hidden)]
    pub fn enter(&mut self, step: &dyn ToString) {
        if let Pass::List { path, .. } = &mut self.0 {
            let step = step.to_string();
            path.push(if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") });
        }
    }

    #[doc(hidden)]
    pub fn leave(&mut self) {
        if let Pass::List { path, .. } = &mut self.0 {
            path.pop();
        }
    }

    /// The value for the next input, when driving.
    fn next<const N: usize>(&mut self, width: usize) -> Option<Bits<N>> {
        match &mut self.0 {
            Pass::List { path, found } => {
                found.push(path.concat().trim_start_matches('.').into());
                None
            }
            Pass::Drive { sources, values, .. } => {
                let &(port, low) = sources.next()?;
                let words = values.words(port);
                let bit = |index: usize| index < width && words[(low + index) / 64] >> ((low + index) % 64) & 1 == 1;
                Some(match Bits::<N>::default() {
                    Bits::Long(_) => Bits::Long(std::array::from_fn(bit).into()),
                    Bits::Short(_) => (0..N).rfold(0, |value, index| value << 1 | u64::from(bit(index))).into(),
                })
            }
        }
    }
}

/// Something that [`inputs!`] can name with no further detail.
pub trait Input {
    #[doc(hidden)]
    fn visit(&mut self, inputs: &mut Inputs);
}

impl<const N: usize> Input for Bits<N> {
    fn visit(&mut self, inputs: &mut Inputs) {
        if let Some(value) = inputs.next(N) {
            *self = value;
        }
    }
}

impl Input for bool {
    fn visit(&mut self, inputs: &mut Inputs) {
        if let Some(value) = inputs.next::<1>(1) {
            *self = value.into();
        }
    }
}

impl<T: Input + Synth> Input for Signal<In, T> {
    fn visit(&mut self, inputs: &mut Inputs) {
        self.next.visit(inputs);
    }
}

impl Input for Signal<In, Clock> {
    fn visit(&mut self, inputs: &mut Inputs) {
        let Pass::Drive { clock, .. } = inputs.0 else {
            inputs.next::<1>(1);
            return;
        };
        // Latched here, the edge runs one step ahead of the new inputs all the way down, so registers take the old.
        self.next.clk = clock.edge;
        self.update_all();
        self.next.clk = clock.edge && clock.stays_high;
    }
}

impl<T: Input> Input for [T] {
    fn visit(&mut self, inputs: &mut Inputs) {
        for (index, element) in self.iter_mut().enumerate() {
            inputs.enter(&index);
            element.visit(inputs);
            inputs.leave();
        }
    }
}

impl<T: Input> Input for Vec<T> {
    fn visit(&mut self, inputs: &mut Inputs) {
        self.as_mut_slice().visit(inputs);
    }
}

impl<T: Input, const N: usize> Input for [T; N] {
    fn visit(&mut self, inputs: &mut Inputs) {
        self.as_mut_slice().visit(inputs);
    }
}

/// Names an enum in [`inputs!`].
///
/// # Panics
/// When the bench sets the port to a number that none of `variants` has.
pub fn one_of<T: Synth>(variants: &[T]) -> impl Fn(&mut T, &mut Inputs) {
    move |place, inputs| {
        let Some(number) = inputs.next::<32>(T::BITS).map(|number| number.index()) else { return };
        let variant = variants.iter().find(|variant| variant.verilog().as_usize() == number);
        *place = *variant.unwrap_or_else(|| panic!("none of {variants:?} has the number {number}"));
    }
}
