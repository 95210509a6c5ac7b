"""The side service, which runs each duty towards the broker in a thread."""

import ssl
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

from motekey.errors import GatewayError
from motekey.fleet import cursors
from motekey.fleet.survey import Survey
from motekey.mqtt.broker import Broker
from motekey.mqtt.commands import Commands
from motekey.mqtt.duty import Duty
from motekey.mqtt.events import Events
from motekey.mqtt.home_assistant import HomeAssistant
from motekey.mqtt.readings import Readings
from motekey.mqtt.status import Status
from motekey.service.side import SideContext


@dataclass(frozen=True)
class Publisher:
    broker: Broker
    commands: bool = False
    home_assistant: bool = False
    name = "mqtt"

    def run(self, context: SideContext) -> None:
        tls, label = self._tls(), self.broker.label
        with context.home.open() as store:
            cursors.advance(store, label, 0)  # from now on, retention waits for this broker
            survey = Survey(store, context.home.settings().interval_s)
            common = self.broker, store, survey, context.log
            duties: list[Duty] = [Readings(*common), Status(*common), Events(*common)]
            if self.commands:
                duties.append(Commands(*common))
            if self.home_assistant:
                duties.append(HomeAssistant(*common, commands=self.commands))
            context.ready(f"publishing to {label}")
            with ThreadPoolExecutor(len(duties)) as threads:
                running = [threads.submit(duty.perform, tls, context.stopping) for duty in duties]
                wait(running, return_when=FIRST_EXCEPTION)
                context.stopping.set()
            for ended in running:
                ended.result()

    def _tls(self) -> ssl.SSLContext | None:
        if not self.broker.tls:
            return None
        try:
            return ssl.create_default_context(cafile=self.broker.authority)
        except OSError:
            raise GatewayError(
                f"cannot use {self.broker.authority}; --mqtt-ca needs a file of PEM certificates"
            ) from None
