# OpenNIC's build.tcl sources this file in this folder. `apply` keeps these variables out of that script's.
apply {{} {
    set core [file normalize ../core]
    if {![file exists $core/weir_inline_cdc.v]} {
        error "$core has no weir_inline_cdc.v: run `weir export --core inline --register-clock --no-tb --out $core`"
    }
    read_verilog [glob -directory $core *.v]
    read_verilog [glob -directory [file normalize ../common] *.v]
    read_verilog [glob -directory [pwd] *.v]
    read_xdc -ref weir_axil_crossing [list [file normalize ../../constraints/crossing.xdc]]
    read_xdc -ref weir_opennic_reset [list [file normalize reset.xdc]]
}}
