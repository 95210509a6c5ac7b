"""What each board draws, in milliamperes: typical values at 25 °C from the data sheets."""

from dataclasses import dataclass
from typing import NamedTuple

SUPPLY_V = 3.0


class Current(NamedTuple):
    ma: float
    source: str


@dataclass(frozen=True)
class Currents:
    """The first three add to the last, and to each other."""

    cpu: Current
    receive: Current
    transmit: Current
    sleep: Current


# A receiver that is on mostly waits, at full gain, and that takes more than a strong frame does.
# An OpenMote drew about 25 mA while it waited: https://github.com/contiki-os/contiki/issues/997
_CC2520_RECEIVE = Current(
    22.3, "CC2520: waiting for a frame. Not checked against TI SWRS068; a strong frame takes 18.5"
)
_CC2520_TRANSMIT = Current(25.8, "CC2520 (TI SWRS068): 0 dBm")
_NORDIC_UNCHECKED = "nRF52840, not checked against its Product Specification"


def _asleep_beside_cc2520(microamperes: float, source: str) -> Current:
    return Current((microamperes + 1) / 1000, f"{source}; plus 1 µA for the CC2520, powered down")


CURRENTS = {
    "cc2538": Currents(
        Current(13, "CC2538 (TI SWRS096): 32 MHz, from flash"),
        Current(
            24,
            "CC2538: waiting for a signal, CPU idle. Not checked against TI SWRS096; "
            "a strong frame takes 20",
        ),
        Current(24, "CC2538 (TI SWRS096): 0 dBm, CPU idle; the port sends at 3 dBm"),
        Current(1.3 / 1000, "CC2538 (TI SWRS096): power mode 2, sleep timer running"),
    ),
    "nrf52840": Currents(
        Current(6.3, "nRF52840 Product Specification, ICPU1: 64 MHz, from flash, on the LDO"),
        _CC2520_RECEIVE,
        _CC2520_TRANSMIT,
        _asleep_beside_cc2520(3.16, "nRF52840 Product Specification, ION_RAMON_RTC: 3.16 µA"),
    ),
    "nrf52840dk": Currents(
        Current(3.3, f"{_NORDIC_UNCHECKED}, ICPU0: 64 MHz, from flash, on the DC/DC converter"),
        Current(6.53, f"{_NORDIC_UNCHECKED}: receiving 802.15.4, with the crystal, on DC/DC"),
        Current(6.4, f"{_NORDIC_UNCHECKED}: sending at 0 dBm, with the crystal, on DC/DC"),
        Current(3.16 / 1000, "nRF52840 Product Specification, ION_RAMON_RTC: 3.16 µA"),
    ),
    "atmega1284p": Currents(
        Current(
            1.5 * 8 / 4,
            "the family's data sheet (Atmel 8272E), table 28-5, for the ATmega324PA: "
            "1.5 mA at 4 MHz, scaled to 8 MHz",
        ),
        _CC2520_RECEIVE,
        _CC2520_TRANSMIT,
        _asleep_beside_cc2520(
            0.6 + 4.05,
            "Atmel 8272E, table 28-5: 0.6 µA in power-save and 4.05 µA for the watchdog",
        ),
    ),
    "msp430f2618": Currents(
        Current(
            0.365 * 8 * SUPPLY_V / 2.2,
            "MSP430F261x (TI SLAS541G): 365 µA at 1 MHz and 2.2 V, scaled to 8 MHz and 3 V",
        ),
        _CC2520_RECEIVE,
        _CC2520_TRANSMIT,
        _asleep_beside_cc2520(0.5, "MSP430F261x (TI SLAS541G): 0.5 µA in standby"),
    ),
}
