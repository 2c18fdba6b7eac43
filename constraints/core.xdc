# Either core out of context, at the 100G MAC's 322.265625 MHz. A design that holds a core needs only its own clock constraint.
create_clock -name clock -period 3.103 [get_ports clock]

# Without the buffer that drives the clock, Vivado times it as if it had no skew. This one is in SLR1 on all three cards.
set_property HD.CLK_SRC BUFGCE_X0Y120 [get_ports clock]

# The logic around the core keeps 1 ns of each path through a port.
set_max_delay -datapath_only -from [get_ports -filter {DIRECTION == IN && NAME != clock && NAME != s_axil_aclk}] 2.103
set_max_delay -datapath_only -from [get_clocks clock] -to [get_ports -filter {DIRECTION == OUT}] 2.103

# These are left open on a board.
set_false_path -to [get_ports commit_*]
