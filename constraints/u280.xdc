# Alveo U280: keeps the NIC core and its clock's buffer in the die of the card's 100G MACs.
create_pblock beside_mac
add_cells_to_pblock [get_pblocks beside_mac] -top
resize_pblock [get_pblocks beside_mac] -add SLR2
set_property HD.CLK_SRC BUFGCE_X0Y216 [get_ports clock]
