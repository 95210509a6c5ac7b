"""Where each released Python module and name is today. `aliases` makes the old paths work."""

# A package's entry covers the modules in it, unless they have an entry of their own.
MODULES = {
    "motekey.cli.bench": "motekey_meter.cli",
    "motekey.cli.firmware": "motekey_fw.cli",
    "motekey.cli.sim": "motekey_sim.cli",
    "motekey_sim.children": "motekey_cores.children",
    "motekey_sim.coap": "motekey.wire.coap",
    "motekey_sim.ise": "motekey_cores.ise",
    "motekey_sim.mesh.slip": "motekey.router.slip",
    "motekey_sim.meter": "motekey_meter",
    "motekey_sim.meter.chips": "motekey_cores.chips",
    "motekey_sim.meter.cores": "motekey_cores.core",
    "motekey_sim.meter.elf": "motekey_cores.elf",
    "motekey_sim.router": "motekey.router",
    "motekey_sim.router.uplink": "motekey_sim.site.uplink",
}

# By the module that lost them, under its present name.
NAMES: dict[str, dict[str, str]] = {
    "motekey.cli.device": {"export_key": "motekey.cli.stream_keys:export_key"},
    "motekey.cli.readings": {"retention": "motekey.cli.retention:retention"},
    "motekey.cli.site": {"doctor": "motekey.cli.doctor:doctor"},
    "motekey_fw.errors": {"UsageError": "motekey_common.errors:UsageError"},
    "motekey_fw.image": {"flash_contents": "motekey_fw.elf:flash_contents"},
    "motekey_fw.curves.registry": {"cose_curve": "motekey_fw.suites:cose_curve"},
}
