"""The CPUs and the hardware units that the cycle meter and the network simulator both run."""
