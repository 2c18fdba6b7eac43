# Runs constraints/vivado.tcl against stand-ins for Vivado's commands. That checks its own logic, and that the constraints
# name ports and registers which the cores have. It cannot show that Vivado accepts them. WEIR names the `weir` program.

package require tcltest
namespace import tcltest::*

set root [file dirname [file dirname [file normalize [info script]]]]
file mkdir [file join $root target]
configure -tmpdir [file join $root target]

set weir [expr {[info exists env(WEIR)] ? $env(WEIR) : [file join $root target debug weir]}]
set with_register_clock [makeDirectory register-clock]
exec $weir export --register-clock --no-tb --out $with_register_clock

foreach command {
    read_verilog synth_design opt_design place_design phys_opt_design route_design write_checkpoint report_utilization
    report_timing_summary get_timing_paths get_clocks get_pblocks create_clock set_max_delay set_false_path create_pblock
    add_cells_to_pblock resize_pblock
} {
    proc $command {args} "set ::called($command) \$args"
}

proc read_xdc {option value files} {
    set ::scope [expr {$option eq "-ref" ? $value : $::top}]
    source [lindex $files 0]
}

# Follows each pattern down the instances. Vivado calls the flip-flops of the register x x_reg, or x_reg[N].
proc get_cells {patterns} {
    foreach pattern $patterns {
        set module $::scope
        foreach instance [lrange [split $pattern /] 0 end-1] {
            if {![regexp "(\\w+) $instance \\(" [viewFile $module.v $::verilog] -> module]} { error "no instance in $pattern" }
        }
        set cells {}
        foreach {- range name} [regexp -all -inline {reg +(\[\d+:0\] )?(\w+);} [viewFile $module.v $::verilog]] {
            lappend cells ${name}_reg[expr {$range eq "" ? "" : {[0]}}]
        }
        set found [lsearch -all -inline $cells [file tail $pattern]]
        if {![llength $found]} { error "no register is $pattern" }
        incr ::called(cells) [llength $found]
    }
}

proc set_property {name value port} { set ::called($name,$port) $value }

proc get_property {name path} { return $::slack_given }

proc get_ports {args} {
    set header [lindex [split [regsub -all -line {//.*} [viewFile $::top.v $::verilog] {}] {;}] 0]
    if {[llength $args] == 1 && ![string match "* $args,*" $header]} { error "$::top has no port $args" }
    return $args
}

proc vivado {card top slack {folder verilog-out}} {
    array unset ::called
    set ::argv [list $card $top [file join $::root $folder] [makeDirectory vivado]]
    set ::slack_given $slack
    uplevel #0 [list source [file join $::root constraints vivado.tcl]]
}

foreach {card die} {u250 SLR2 u280 SLR2 u55c SLR1} {
    test nic-$card {the NIC is built for the card's part, beside its MAC and its clock's buffer} -body {
        vivado $card weir_nic 0.1
        # A die has four rows of 24 buffers.
        set buffers_die SLR[expr {[scan $called(HD.CLK_SRC,clock) BUFGCE_X0Y%d] / 96}]
        list [lindex $called(synth_design) end] [lindex $called(resize_pblock) end] $buffers_die
    } -match glob -output * -result "xc$card-* $die $die"
}

test switch {the switch may take every die} -body {
    vivado u250 weir_switch 0.1
    list [info exists called(route_design)] [info exists called(create_pblock)] $called(HD.CLK_SRC,clock)
} -match glob -output * -result {1 0 BUFGCE_*}

# Each side has its flag and the other's synchronizer, and sends or takes a request of four fields and an answer of two.
foreach {top has_pblock} {weir_nic_cdc 1 weir_switch_cdc 0} {
    test $top {both clocks and the paths between them are constrained} -body {
        vivado u250 $top 0.1 $with_register_clock
        list [lindex $called(create_clock) 1] $called(cells) [info exists called(create_pblock)] \
            $called(HD.CLK_SRC,s_axil_aclk)
    } -match glob -output * -result "s_axil_aclk 16 $has_pblock BUFGCE_*"
}

test prefix {a prefixed core is constrained alike} -body {
    exec $weir export --core nic --qps 64 --prefix left --register-clock --no-tb --out [makeDirectory prefixed]
    vivado u250 left_nic_cdc 0.1 [makeDirectory prefixed]
    list $called(cells) [info exists called(create_pblock)]
} -match glob -output * -result {16 1}

test slack {missed timing fails} -body { vivado u250 weir_nic -0.1 } -returnCodes error -match glob -output * -result {*misses setup*}
test card {an unknown card is refused} -body { vivado u50 weir_nic 0 } -returnCodes error -match glob -result {*u250, u280, u55c}
test top {an unknown top is refused} -body { vivado u250 weir_x 0 } -returnCodes error -match glob -result {*has no weir_x.v}

set failed $tcltest::numTests(Failed)
cleanupTests
exit [expr {$failed > 0}]
