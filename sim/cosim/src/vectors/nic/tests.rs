#[test]
fn the_vectors_meet_every_law() {
    let seen = super::nic(64, Default::default()).unwrap().counters;
    let feedback = [seen.np_cnp_sent, seen.rp_cnp_handled, seen.encc_notices_obeyed, seen.dart_counts_obeyed];
    let trouble = [seen.rx_pause, seen.rx_errored, seen.rx_truncated, seen.roce_slow_restart];
    assert_eq!((feedback, trouble), ([2, 1, 1, 1], [1; 4]));
    assert!(seen.dart_counts_sent > 0 && seen.grants > 20, "{seen:?}");
}
