# The gateway alone by default. Profiles: router, postgres, mqtt and sim. See docs/deployment.md.
# Secrets come from .env and ./secrets, and have no defaults: a service that lacks one refuses to start.

x-confined: &confined
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  ulimits: {core: 0} # a core dump would hold keys

x-environment: &environment
  MOTEKEY_ADMIN: ${MOTEKEY_ADMIN:-}
  MOTEKEY_ADMIN_TOKEN: ${MOTEKEY_ADMIN_TOKEN:-}
  MOTEKEY_DATABASE: ${MOTEKEY_DATABASE:-}
  MOTEKEY_MASTER_KEY: ${MOTEKEY_MASTER_KEY:-}
  MOTEKEY_MASTER_KEY_FILE: ${MOTEKEY_MASTER_KEY_FILE:-}
  MOTEKEY_CHANNEL: ${MOTEKEY_CHANNEL:-}
  MOTEKEY_PAN: ${MOTEKEY_PAN:-}
  MOTEKEY_PREFIX: ${MOTEKEY_PREFIX:-}
  MOTEKEY_GATEWAY: ${MOTEKEY_GATEWAY:-}
  MOTEKEY_INTERVAL: ${MOTEKEY_INTERVAL:-}
  MOTEKEY_MQTT: ${MOTEKEY_MQTT:-}
  MOTEKEY_MQTT_CA: ${MOTEKEY_MQTT_CA:-}
  MOTEKEY_MQTT_COMMANDS: ${MOTEKEY_MQTT_COMMANDS:-}
  MOTEKEY_HOME_ASSISTANT: ${MOTEKEY_HOME_ASSISTANT:-}
  MOTEKEY_MQTT_PASSWORD: ${MQTT_PASSWORD:-}
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

x-gateway: &gateway
  <<: *confined
  build: {context: ., target: gateway}
  restart: unless-stopped
  stop_grace_period: 20s
  healthcheck:
    test: [CMD, motekey, gateway, health]
    interval: 30s
    timeout: 20s
    start_period: 30s

services:
  gateway:
    <<: *gateway
    environment: *environment
    ports:
      - "5683:5683/udp"
      - "127.0.0.1:8080:8080" # answers only if MOTEKEY_ADMIN is set
    volumes: ["gateway:/var/lib/motekey", "./secrets/gateway:/run/secrets:ro"]

  # It reads strangers' frames, so it does not get the gateway's volume.
  router:
    <<: *confined
    build: {context: ., target: gateway}
    profiles: [router]
    restart: unless-stopped
    network_mode: host # the gateway's published port stays where it is when its container changes
    command: >-
      motekey router run --port /host${ROUTER_PORT:-/dev/ttyACM0} --channel ${MOTEKEY_CHANNEL:-26}
      --pan ${MOTEKEY_PAN:-0xabcd} --prefix ${MOTEKEY_PREFIX:-fd00::/64}
      --nodes-send-to ${MOTEKEY_GATEWAY:-[fd00::1]:5683} ${ROUTER_OPTIONS:-}
    healthcheck: {disable: true}
    # A device named under `devices` would not come back when it is plugged in again.
    volumes: ["/dev:/host/dev:ro"]
    device_cgroup_rules: ["c 166:* rw", "c 188:* rw"] # ttyACM and ttyUSB
    group_add: ["${ROUTER_GROUP:-dialout}"]

  gateway-2:
    <<: *gateway
    profiles: [postgres]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      <<: *environment
      MOTEKEY_NEEDS_DATABASE: "yes"
    ports:
      - "5783:5683/udp"
      - "127.0.0.1:8081:8080"
    volumes: ["gateway-2:/var/lib/motekey", "./secrets/gateway:/run/secrets:ro"]

  postgres:
    image: docker.io/library/postgres:15
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: motekey
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, motekey]
      interval: 5s
      start_period: 60s

  mosquitto:
    <<: *confined
    image: docker.io/library/eclipse-mosquitto:2
    profiles: [mqtt]
    restart: unless-stopped
    user: mosquitto
    entrypoint: [sh, /start-mosquitto]
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
      MQTT_SUBSCRIBER_PASSWORD: ${MQTT_SUBSCRIBER_PASSWORD:-}
      MQTT_CONTROLLER_PASSWORD: ${MQTT_CONTROLLER_PASSWORD:-}
      MQTT_CERTIFICATE: ${MQTT_CERTIFICATE:-}
      MOTEKEY_MQTT: ${MOTEKEY_MQTT:-}
    ports:
      - "127.0.0.1:1883:1883"
      - "${MQTT_TLS_ADDRESS:-127.0.0.1}:8883:8883" # answers only if MQTT_CERTIFICATE is set
    volumes:
      - ./deploy/start-mosquitto:/start-mosquitto:ro
      - ./secrets/mosquitto:/run/secrets:ro
      - mosquitto:/mosquitto/data

  sim:
    build: {context: ., target: simulator}
    profiles: [sim]
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    command: [motekey, sim, run, "${SCENARIO:-star}", --out, report]
    volumes: ["sim:/var/lib/motekey"]

networks:
  default:
    # Without IPv6, Docker proxies every node from one address, and they share one quota.
    enable_ipv6: true
    ipam:
      config: [{subnet: "fd6d:6f74:656b::/64"}]

volumes:
  gateway:
  gateway-2:
  postgres:
  mosquitto:
  sim:
