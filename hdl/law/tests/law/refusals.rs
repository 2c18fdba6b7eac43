//! What cannot be built is refused by name, and the model reports an overflow.

use weir_law::prelude::*;
use weir_law::{AnyLaw, Kind, Sender};
use weir_model::nic::{PacedRate, Tick};

fields! {
    struct State {
        total: Unsigned<32>,
        small: Unsigned<4>,
    }
}

/// Declares a law with one line for a CNP, and gives the refusal or the law.
macro_rules! law {
    ($name:literal $({ $($parameters:tt)* })?, |$qp:ident| $on_cnp:expr) => {{
        fields! { struct Tried { $($($parameters)*)? } }
        impl Law for Tried {
            const NAME: &str = $name;
            type State = State;

            fn on(&self, $qp: &mut Qp<State>, event: Event) {
                if let Event::Cnp { .. } = event {
                    $on_cnp;
                }
            }

            fn pace(&self, qp: &Qp<State>) -> Pace {
                Pace::at(qp.small)
            }
        }
        AnyLaw::of::<Tried>().map(|law| (law, Sender::<Tried>::new(&[], Path::new(PacedRate::mbps(100), Tick(80), 1024))))
    }};
}

#[test]
fn an_operation_that_is_too_wide_is_refused_with_its_name_and_place() {
    let (line, refusal) = (line!(), law!("wide", |qp| qp.total = (qp.total * qp.total).saturate()).unwrap_err());
    let said = refusal.to_string();
    assert!(
        said.starts_with("the law `wide` cannot be built: the product at ") && said.contains("needs 64 bits"),
        "{said}"
    );
    assert!(said.contains(&format!("refusals.rs:{line}:")), "{said}");
    let refusals = [
        (law!("a", |qp| qp.total = (1 << qp.total).saturate()).err(), "the shift at"),
        (law!("b", |qp| qp.total = Reciprocal::of(qp.total * 4096).times(1).saturate()).err(), "is of 44 bits"),
        (law!("My-Law", |qp| qp.small = qp.total.wrap()).err(), "the name `My-Law` must be"),
        (law!("g" { r#type: Bit }, |qp| qp.small = qp.total.wrap()).err(), "the name `r#type` must be"),
        (law!("c" { gain: Fraction = 2.5 }, |qp| qp.small = qp.total.wrap()).err(), "`gain` cannot hold 2.5"),
        (law!("d" { bias: Signed<8> }, |qp| qp.small = qp.total.wrap()).err(), "`bias` must fit a register"),
        (law!("e", |qp| (0..99).for_each(|_| qp.total = (qp.total * qp.small).wrap())).err(), "stages"),
        (law!("f", |qp| qp.restart_dcqcn()).err(), "restarts DCQCN at a CNP"),
    ];
    for (refusal, expected) in refusals {
        let said = refusal.expect(expected).to_string();
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_value_that_does_not_fit_is_reported_with_its_place_unless_its_branch_is_not_taken() {
    let line = line!() + 1;
    let (_, mut sender) = law!("a", |qp| qp.small = (qp.small + 6).fit()).unwrap();
    let overflows = [(); 3].map(|()| (sender.on(Event::cnps(1)), sender.overflow()).1);
    assert_eq!((overflows[1], sender.state()), (None, vec![0, 2]));
    let said = overflows[2].unwrap().to_string();
    assert!(
        said.starts_with("a value overflows its 4 bits at ") && said.contains(&format!("refusals.rs:{line}:")),
        "{said}"
    );

    let (_, mut sender) = law!("b", |qp| qp.when(qp.small.lt(9), |qp| qp.small = (qp.small + 6).fit())).unwrap();
    (0..9).for_each(|_| _ = sender.on(Event::cnps(1)));
    assert_eq!((sender.overflow(), sender.state()), (None, vec![0, 12]));
}

#[test]
fn a_law_hears_only_the_events_that_change_something() {
    let heard = |law: AnyLaw| Kind::ALL.into_iter().filter(|&kind| law.hears(kind)).collect::<Vec<_>>();
    assert_eq!(heard(law!("a", |qp| qp.set_timer(1)).unwrap().0), [Kind::Start, Kind::Timer, Kind::Cnp]);
    assert_eq!(heard(law!("b", |qp| qp.small = (qp.small + 0).fit()).unwrap().0), [Kind::Start]);
    let [encc, dart, dctcp, swift, timely] = weir_law::laws::built_in().map(|law| heard(law)[1..].to_vec());
    assert_eq!([encc, dart], [vec![Kind::Round, Kind::Notice], vec![Kind::Count]]);
    assert_eq!(
        [dctcp, swift, timely],
        [vec![Kind::Ack, Kind::Cnp, Kind::Loss], vec![Kind::Ack, Kind::Loss], vec![Kind::Ack, Kind::Loss]]
    );
}
