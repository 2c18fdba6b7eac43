//! The registers that all algorithms share, and DCQCN's, as records.

use crate::common::prelude::*;
use crate::common::register_file;

weir_model::nic_status_registers!(register_file);
weir_model::nic_port_registers!(register_file);
weir_model::nic_pacer_registers!(register_file);
weir_model::nic_notification_registers!(register_file);
weir_model::nic_dcqcn_registers!(register_file);
weir_model::nic_lossy_registers!(register_file);
weir_model::nic_qp_registers!(register_file);
weir_model::nic_command_registers!(register_file);
weir_model::nic_counter_registers!(register_file);
