"""One kind of work towards a broker.

Each has a connection of its own, so a topic that the broker forbids holds up no other kind.
"""

import hashlib
import ssl
import threading
import time
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from typing import ClassVar

from sqlalchemy import select

from motekey.fleet.survey import Survey
from motekey.mqtt.broker import Broker
from motekey.mqtt.link import Link, LinkError, Session
from motekey.service.log import EventLog
from motekey.store.database import Store, StoreError
from motekey.store.duties import Claim
from motekey.store.schema import site

BATCH = 1000
POLL_S = 0.25

_LONGEST_WAIT_S = 1.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.5, 10.0


class Duty(ABC):
    name: ClassVar[str]

    def __init__(self, broker: Broker, store: Store, survey: Survey, log: EventLog) -> None:
        self.broker, self.store, self.survey, self.log = broker, store, survey, log
        self.claim = Claim(store, f"{self.name} {broker.label}")
        with store.read() as connection:
            self.site_id: bytes = connection.execute(select(site.c.id)).scalar_one()
        self._retry_s = _FIRST_RETRY_S
        self._complaint: str | None = None

    def session(self) -> Session | None:
        return None

    def begin(self, link: Link) -> None:  # noqa: B027
        """On each new connection. Another gateway may have had the duty since the last."""

    @abstractmethod
    def step(self, link: Link) -> float:
        """Does up to a batch of work, and gives the seconds until the next is due."""

    def client_id(self, place: str) -> str:
        """The same on each gateway of the site. Every broker takes 23 characters."""
        digest = hashlib.sha256(self.site_id + f"{self.name} {place}".encode())
        return f"motekey{digest.hexdigest()[:16]}"

    def perform(self, tls: ssl.SSLContext | None, stopping: threading.Event) -> None:
        while not stopping.is_set():
            wait_s = POLL_S
            try:
                if self.claim.held():
                    with closing(Link(self.broker, tls, self.session())) as link:
                        self._work(link, stopping)
            except (LinkError, OSError, StoreError) as error:
                self._complain(getattr(error, "strerror", None) or str(error))
                wait_s, self._retry_s = self._retry_s, min(2 * self._retry_s, _LONGEST_RETRY_S)
            finally:
                # Another gateway may have a better way to the broker.
                with suppress(StoreError):
                    self.claim.give_up()
            stopping.wait(wait_s)

    def _work(self, link: Link, stopping: threading.Event) -> None:
        link.connect()
        self.begin(link)
        due = self._next_due(link)
        self.log.info("mqtt-connected", broker=self.broker.label, duty=self.name)
        self._retry_s, self._complaint = _FIRST_RETRY_S, None
        while not stopping.is_set() and self.claim.held():
            if link.inbox or (left_s := due - time.monotonic()) <= 0:
                due = self._next_due(link)
            else:
                link.attend(min(left_s, _LONGEST_WAIT_S))

    def _next_due(self, link: Link) -> float:
        rest_s = self.step(link)
        link.attend(0)  # steps that publish nothing would let the connection lapse
        return time.monotonic() + rest_s

    def _complain(self, reason: str) -> None:
        if reason != self._complaint:
            self.log.warn("mqtt-failed", broker=self.broker.label, duty=self.name, reason=reason)
        self._complaint = reason
