"""The pairs of CPU and curve that tests run, chosen so that each kernel and each C path has one."""

from motekey_cores.chips import CHIPS

BINARY_CURVES = ("b163", "b167", "b191", "b283")
BINARY_BUILDS = [
    *(("avr", curve) for curve in BINARY_CURVES),
    ("cortex-m4", "b191"),
    ("cortex-m3", "b283"),
    ("cortex-m0plus", "b163"),
    ("msp430", "b163"),
]
P160_BUILDS = [("avr", "p160"), ("msp430", "p160")]
BUILDS = [*((target, "p256") for target in CHIPS), *P160_BUILDS, *BINARY_BUILDS, ("avr", "oef134")]
