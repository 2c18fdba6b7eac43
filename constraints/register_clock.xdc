# Beside core.xdc, for a top whose registers have a clock of their own: OpenNIC's 125 MHz.
create_clock -name s_axil_aclk -period 8.000 [get_ports s_axil_aclk]
set_property HD.CLK_SRC BUFGCE_X0Y121 [get_ports s_axil_aclk]
set_max_delay -datapath_only -from [get_clocks s_axil_aclk] -to [get_ports -filter {DIRECTION == OUT}] 7.000
