# OpenNIC sources this file. `weir_opennic` needs no crossbar.
