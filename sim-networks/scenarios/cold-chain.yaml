description: >-
  Three freezers behind walls make their own keys, and report through an outage of half an hour. One
  thaws meanwhile and one reboots, and then all are updated. Every reading is stored, once.
version: 2
duration_s: 3000
interval_s: 60
walls:
  - {from: [6, -10], to: [6, 10], loss_db: 8}  # brick
  - {from: [14, -10], to: [14, 10], loss_db: 6}  # the cold room's panels
nodes:
  - name: freezer
    board: nrf52840dk
    app: apps/freezer
    key: generated
    log: true
    updatable: true
    count: 3
    at: [14, 0]
    grid: {spacing_m: 4, columns: 3}
events:
  - {at_s: 0, node: freezer, do: sensor, name: temperature, value: -18.5}
  - {at_s: 20, node: freezer-1, do: pin, pin: P0.11, level: 0}  # its door opens
  - {at_s: 25, node: freezer-1, do: sensor, name: temperature, value: -14}
  - {at_s: 35, node: freezer-1, do: pin, pin: P0.11, level: 1}
  - {at_s: 50, node: freezer-1, do: sensor, name: temperature, value: -18.5}
  - {at_s: 400, do: restart-gateway, for_s: 1800}
  - {at_s: 900, node: freezer-2, do: sensor, name: temperature, value: -6}
  - {at_s: 1500, node: freezer-3, do: reboot}
  - {at_s: 2100, node: freezer-2, do: sensor, name: temperature, value: -18.5}
  - {at_s: 2300, node: freezer, do: update, version: 1.1.0}
expect:
  - {readings_dropped: 0, readings_wiped: 0, readings_stored: {min: 50}, firmware: 1.1.0}
  - {node: freezer-1, console: uploaded bytes=30}
