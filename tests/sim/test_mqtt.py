"""A node in Renode, commanded through Mosquitto."""

import json
import subprocess

import pytest
import yaml

from tests.gateway.site import Site
from tests.operator.servers import Gateway, Mosquitto, Subscriber, eventually
from tests.sim.runs import MOTEKEY


@pytest.mark.renode
def test_a_published_command_reaches_the_node_and_is_confirmed(tmp_path):
    scenario = {"version": 2, "duration_s": 86400, "interval_s": 5}
    scenario["nodes"] = [{"name": "boiler", "board": "cc2538"}]
    (plan := tmp_path / "plan.yaml").write_text(yaml.safe_dump(scenario))
    with Site(tmp_path / "site") as site, Mosquitto() as broker:
        broker.start()
        with (
            Subscriber(broker.port, topics=["status"]) as statuses,
            Subscriber(broker.port, topics=["results"]) as user,
            Gateway(site.home, "--mqtt", broker.url, "--mqtt-commands") as gateway,
        ):
            eventually(lambda: 'duty="commands"' in gateway.log)
            command = [*MOTEKEY, "sim", "run", plan, "--out", tmp_path / "out"]
            command += ["--home", site.home.path, "--gateway", gateway.address]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
                try:
                    while (status := statuses.message(patience_s=600)).payload != b"online":
                        pass
                    user.publish(status.topic.replace("/status/", "/commands/"), "valve open")
                    while json.loads(user.message().payload)["state"] != "confirmed":
                        pass
                finally:
                    run.terminate()
            assert statuses.message().payload == b"offline"  # the run has revoked its node
    assert (tmp_path / "out" / "boiler.console.log").read_text().count("motekey: command") == 1
