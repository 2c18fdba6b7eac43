//! The switch's registers, as records.

use crate::common::prelude::*;
use crate::common::register_file;

weir_model::switch_status_registers!(register_file);
weir_model::switch_setting_registers!(register_file);
weir_model::switch_port_setting_registers!(register_file);
weir_model::switch_port_status_registers!(register_file);
weir_model::switch_port_counter_registers!(register_file);
