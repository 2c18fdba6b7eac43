//! Fixed-point arithmetic against floats.

use rand::{Rng, SeedableRng};
use weir_law::prelude::*;
use weir_law::{Sender, Stored};

fields! {
    struct Constants {}

    struct Held {
        value: Signed<24, 24>,
    }
}

thread_local!(static VALUE: std::cell::Cell<Num> = Default::default());

/// It keeps `VALUE`, since only a state shows a number's integer.
impl Law for Constants {
    const NAME: &str = "constants";
    type State = Held;

    fn on(&self, qp: &mut Qp<Held>, _: Event) {
        qp.value = VALUE.get().saturate();
    }

    fn pace(&self, _: &Qp<Held>) -> Pace {
        Pace::default()
    }
}

fn real(number: impl Into<Num>) -> f64 {
    VALUE.set(number.into());
    let mut sender = Sender::<Constants>::new(&[], Path::default());
    sender.on(Event::Start);
    sender.state()[0] as f64 / f64::from(1 << 24)
}

#[test]
fn sums_and_products_are_exact_and_the_rest_rounds_down() {
    let (a, b) = (Signed::<8, 2>::nearest(-5.25), Unsigned::<4, 6>::nearest(1.515_625));
    assert_eq!([a + b, b - a, a * b, -a, 3 - a].map(real), [-3.734_375, 6.765_625, -7.957_031_25, 5.25, 8.25]);
    assert_eq!(
        [a >> 1, a << 2, a >> -1, a.floor(0), b.floor(1), b.log2(), (b * 0.25).log2()].map(real),
        [-2.75, -21.0, -10.5, -6.0, 1.5, 0.0, -2.0]
    );
    assert_eq!(
        [a.min(b), a.max(b), a.or(b), (a - a).or(b), a.lt(b).select(1, 0.5)].map(real),
        [-5.25, 1.515_625, -5.25, 1.515_625, 1.0]
    );
    let stored = [real(a.saturate::<Unsigned<2>>()), real(a.saturate::<Signed<3, 1>>()), real(a.wrap::<Unsigned<2>>())];
    assert_eq!((stored, real((b * 9).saturate::<Unsigned<2, 1>>())), ([0.0, -4.0, 2.0], 3.5));
}

#[test]
fn a_constant_and_a_reciprocal_are_as_close_as_stated() {
    let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
    for _ in 0..10_000 {
        let constant = 2f64.powf(random.random_range(-4.0..20.0));
        assert!((0.0..1.0 / 32_768.0).contains(&(real(constant) / constant - 1.0)), "{constant}");
        let divisor = Time::nearest(constant);
        let dividend = Unsigned::<20, 4>::nearest(constant.max(40.0));
        let error = |found: Reciprocal, exact: f64| (real(found.times(dividend)) * exact / real(dividend) - 1.0).abs();
        assert!(error(Reciprocal::of(divisor), real(divisor)) < 0.001, "{constant}");
        assert!(error(Reciprocal::of_root(divisor), real(divisor).sqrt()) < 0.002, "{constant}");
    }
    assert_eq!([0, -7].map(|divisor| real(Reciprocal::of(Time::nearest(0.0) + divisor).times(1))), [16.0; 2]);
}
