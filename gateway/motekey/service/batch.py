"""What the requests of one transaction share."""

from collections import defaultdict
from dataclasses import dataclass, field

from motekey.fleet.keys import Keyring
from motekey.fleet.renewal import Policy
from motekey.service.log import EventLog
from motekey.service.quota import Allowances
from motekey.store.ledger import Ledger


@dataclass(slots=True)
class Batch:
    ledger: Ledger
    keyring: Keyring
    policy: Policy
    log: EventLog
    # Enters the gateway's counts once the transaction has committed.
    tally: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    allowances: Allowances = field(default_factory=Allowances)
