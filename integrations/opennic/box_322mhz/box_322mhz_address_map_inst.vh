// OpenNIC includes this file. `weir_opennic` decodes its own addresses.
