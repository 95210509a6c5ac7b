version: 2
description: >-
  P-256 and B-283 handshakes with and without a hardware unit, whose Verilog does the arithmetic and
  with `sha` the hashing too. Every node has 128-bit security and signs (method 0).
duration_s: 30
nodes:
  - {name: avr-p256, board: atmega1284p}
  - {name: avr-p256-alu, board: atmega1284p, ise: alu, sha: true}
  - {name: avr-software, board: atmega1284p, suite: b283}
  - {name: avr-digit4, board: atmega1284p, suite: b283, ise: digit4}
  - {name: avr-alu, board: atmega1284p, suite: b283, ise: alu}
  - {name: nrf52840-alu, board: nrf52840, suite: b283, ise: alu}
