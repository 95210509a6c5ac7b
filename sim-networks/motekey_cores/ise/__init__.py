"""The hardware units on the host: Verilated, modelled and synthesised."""
