# Prometheus rules for the job `motekey`. Every gateway reports the site's figures, hence the max.
groups:
  - name: motekey
    rules:
      - alert: MotekeyGatewayDown
        expr: up{job="motekey"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer, or refuses the token."}

      - alert: MotekeyGatewayUnhealthy
        expr: motekey_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} has stalled or cannot write to its store."}

      - alert: MotekeyDevicesCloned
        expr: max by (job) (motekey_devices{state="cloned"}) > 0
        labels: {severity: critical}
        annotations: {summary: "Devices whose key has two holders: {{ $value }}."}

      - alert: MotekeyDevicesSilent
        expr: max by (job) (motekey_devices{state="silent"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Devices that have stopped reporting: {{ $value }}."}

      - alert: MotekeyReadingsDropped
        expr: max by (job) (motekey_dropped_readings - min_over_time(motekey_dropped_readings[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "Readings that nodes reported lost in the last hour: {{ $value }}."}

      - alert: MotekeyHandshakesRefused
        expr: sum by (job) (increase(motekey_refused_total[30m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A device keeps being refused. See `motekey refusals`."}

      - alert: MotekeyBrokerBehind
        expr: >-
          max by (job, broker) (motekey_unpublished_readings) > 0
          and max by (job, broker) (delta(motekey_unpublished_readings[5m])) >= 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Readings that wait for {{ $labels.broker }}: {{ $value }}."}
