"""Parameters and look-ups that several routes share."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import HTTPException, Query

from motekey.fleet import devices
from motekey.store.database import Store, StoreError
from motekey_common.errors import MotekeyError, UsageError

PAGE_MAX = 1000
ID_MAX = 2**62
BINARY = "application/octet-stream"
BYTES = {"content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}}
FILE_AS_BODY = {"requestBody": BYTES | {"required": True}}

Limit = Annotated[int, Query(ge=1, le=PAGE_MAX)]
Text = Annotated[str, Query(max_length=128, pattern=r"^[^\x00]*$")]
Id = Annotated[int | None, Query(ge=0, le=ID_MAX)]


def known(store: Store, name: str) -> str:
    """The device's very name."""
    try:
        return devices.named(store, name).name
    except (StoreError, UsageError):
        raise
    except MotekeyError as error:
        raise HTTPException(404, str(error)) from None


def known_if_given(store: Store, name: str | None) -> str | None:
    return known(store, name) if name else None


def next_after(names: Sequence[str], limit: int) -> str | None:
    """`names` were fetched with one more than `limit`."""
    return names[limit - 1] if len(names) > limit else None
