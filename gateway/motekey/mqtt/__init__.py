"""Publishes readings, status and events to an MQTT broker, and takes commands from it."""
