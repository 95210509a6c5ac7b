"""Who a request is from, and which role each route needs."""

import hmac
from dataclasses import dataclass
from datetime import datetime

from motekey.fleet import tokens
from motekey.fleet.tokens import ROLES, Role

# Where the guard leaves the `Holder` in a request's scope.
HOLDER = "motekey.holder"

# Any other change needs an admin, so a route that is added later is closed until it is listed.
_FOR_OPERATORS = {
    f"/api/v1/{path}" for path in ("commands", "rekey", "groups/commands", "groups/rekey")
}


@dataclass(frozen=True)
class Holder:
    name: str | None  # None for the gateway's own token
    role: Role
    expires_at: datetime | None = None

    def may_act_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def actor(self, address: str) -> str:
        """For the audit log."""
        return f"admin {address}" if self.name is None else f"token {self.name} {address}"


def is_open(path: str) -> bool:
    """The page holds no data, and health is one word."""
    return path in ("/", "/health") or path.startswith("/static/")


def role_needed(method: str, path: str) -> Role:
    if method in ("GET", "HEAD"):
        return "viewer"
    return "operator" if path in _FOR_OPERATORS else "admin"


def holder_of(offered: str, own: str, named: tokens.Token | None) -> Holder | None:
    if hmac.compare_digest(offered.encode(), own.encode()):
        return Holder(None, "admin")
    if named is not None and named.state == "valid":
        return Holder(named.name, named.role, named.expires_at)
    return None
