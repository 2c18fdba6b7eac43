# Synthesizes, places and routes one core out of context, and fails if it misses timing.
#
#     vivado -mode batch -source constraints/vivado.tcl -tclargs CARD [TOP [VERILOG_FOLDER [OUTPUT_FOLDER]]]

set parts {u250 xcu250-figd2104-2L-e u280 xcu280-fsvh2892-2L-e u55c xcu55c-fsvh2892-2L-e}
set here [file dirname [file normalize [info script]]]

lassign [concat $argv [lrange [list {} weir_nic verilog-out weir-out] [llength $argv] end]] card top verilog out
if {![dict exists $parts $card]} {
    error "the card is \"$card\", but must be one of: [join [dict keys $parts] {, }]"
}
# An export has a prefix, weir by default, and may be one file of that name.
set prefix [regsub {_(nic|switch)(_cdc)?$} $top {}]
if {![file exists [file join $verilog $top.v]] && ![file exists [file join $verilog $prefix.v]]} {
    error "$verilog has no $top.v"
}

read_verilog [lsort [glob -directory $verilog *.v]]
read_xdc -mode out_of_context [list [file join $here core.xdc]]
if {[string match *_cdc $top]} {
    read_xdc -mode out_of_context [list [file join $here register_clock.xdc]]
    read_xdc -ref ${prefix}_axil_crossing [list [file join $here crossing.xdc]]
}
# The switch's ports lie in several dies.
if {[string match ${prefix}_nic* $top]} {
    read_xdc -mode out_of_context [list [file join $here $card.xdc]]
}

synth_design -mode out_of_context -top $top -part [dict get $parts $card]
opt_design
place_design
phys_opt_design
route_design

file mkdir $out
set stem [file join $out $top-$card]
write_checkpoint -force $stem.dcp
report_utilization -hierarchical -file $stem-area.txt
report_timing_summary -file $stem-timing.txt

foreach check {setup hold} {
    set slack [get_property SLACK [get_timing_paths -$check -max_paths 1]]
    puts "$top on the $card: $check slack $slack ns"
    if {$slack < 0} {
        error "$top misses $check timing; see $stem-timing.txt"
    }
}
