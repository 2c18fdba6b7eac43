//! The parts of the manual that are made from the code.

use weir_model::registers::table;

#[test]
fn the_nics_register_table_is_current() {
    let table = table(weir_model::nic::registers());
    assert!(include_str!("../docs/nic.md").contains(&table), "docs/nic.md should end with:\n{table}");
}
