// OpenNIC includes this in the module `box_322mhz`.
weir_opennic #(.PORTS(NUM_CMAC_PORT)) u_weir (.*);
