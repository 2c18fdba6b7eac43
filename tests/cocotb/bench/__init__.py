"""Drivers for Weir's exported cores, written from the manual, the C headers and the tops' port lists alone."""
