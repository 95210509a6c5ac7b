version: 2
description: >-
  Fifty nodes on four kinds of board get their power back at the same instant, and must all join and
  deliver their readings.
duration_s: 30
nodes:
  - {name: avr, board: atmega1284p, count: 13, ring: {radius_m: 40}}
  - {name: msp430, board: msp430f2618, count: 13, ring: {radius_m: 32}}
  - {name: cc2538, board: cc2538, count: 12, ring: {radius_m: 24}}
  - {name: nrf52840, board: nrf52840, count: 12, ring: {radius_m: 16}}
