# For every instance of weir_opennic_reset. Each signal is a level that stays until it is answered.
set_false_path -to [get_cells {u_request/first_reg u_seen/first_reg}]
