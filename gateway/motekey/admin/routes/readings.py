"""Readings: by the page, as a file, and summed up for a plot."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from motekey import times
from motekey.admin import models
from motekey.admin.routes.common import ID_MAX, Id, Limit, known, known_if_given
from motekey.fleet import reading_csv, readings, series
from motekey.fleet.damage import Damage
from motekey.service.log import EventLog
from motekey.store.database import Store

_DAMAGED_HEADER = "Motekey-Damaged-Readings"
_DAMAGED_NAMED = 100
_USUAL_BUCKETS = 500
_LINES_AT_ONCE = 1000

Moment = Annotated[str | None, Query(description="ISO 8601, or an age such as 2h.")]


def _filter(
    store: Store, device: str | None, since: str | None, until: str | None, value: str | None
) -> readings.Filter:
    start, end = (readings.parse_time(text) if text else None for text in (since, until))
    return readings.Filter(known_if_given(store, device), start, end, value)


def _joined(lines: Iterator[str]) -> Iterator[str]:
    while text := "".join(islice(lines, _LINES_AT_ONCE)):
        yield text


def add(routes: APIRouter, store: Store, log: EventLog) -> None:
    def log_damage(damage: Damage) -> None:
        log.warn("damaged-reading", **vars(damage))

    def name_damage(damaged: Sequence[Damage], response: Response) -> None:
        if named := damaged[:_DAMAGED_NAMED]:
            response.headers[_DAMAGED_HEADER] = ", ".join(str(damage.id) for damage in named)
            for damage in named:
                log_damage(damage)

    @routes.get("/readings")
    def list_readings(
        response: Response,
        device: str | None = None,
        since: Moment = None,
        until: Moment = None,
        value: str | None = None,
        after: Id = None,
        limit: Limit = 100,
    ) -> list[models.Reading]:
        """In order of arrival: the newest, or with `after` those that follow that id.

        Damaged rows are passed over, and the header Motekey-Damaged-Readings lists their ids.
        """
        which = _filter(store, device, since, until, value)
        damaged: list[Damage] = []
        if after is None:
            found = readings.newest(store, which, limit, damaged.append)
        else:
            found = readings.page(store, which, after, limit, on_damage=damaged.append)
        name_damage(damaged, response)
        return [models.Reading.model_validate(one) for one in found]

    @routes.get(
        "/readings.csv",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    )
    def export_readings(
        device: str | None = None,
        since: Moment = None,
        until: Moment = None,
        value: str | None = None,
    ) -> StreamingResponse:
        """All that match, as `motekey readings --csv` prints them."""
        which = _filter(store, device, since, until, value)
        found = readings.between(store, which, 0, readings.last_id(store), log_damage)
        headers = {"Content-Disposition": 'attachment; filename="readings.csv"'}
        return StreamingResponse(_joined(reading_csv.lines(found)), 200, headers, "text/csv")

    @routes.get("/series")
    def summarise_readings(
        response: Response,
        device: str,
        since: Moment = None,
        until: Moment = None,
        width_ms: Annotated[int | None, Query(ge=1, le=ID_MAX)] = None,
        after: Id = None,
    ) -> models.Series:
        """Each value in buckets, which start at multiples of `width_ms` since 1970.

        By default it is the last day, in 500 buckets. Until it is `complete`, ask again with
        `last_id` as `after`, and merge the buckets. The same brings what has arrived since.
        """
        start, end = (
            times.to_stored(readings.parse_time(text).timestamp())
            for text in (since or "1d", until or "0s")
        )
        width_ms = width_ms or max(1, (end - start) // _USUAL_BUCKETS)
        summary = series.summarise(store, known(store, device), start, end, width_ms, after or 0)
        name_damage(summary.damaged, response)
        values = {name: sorted(buckets.values()) for name, buckets in summary.values.items()}
        return models.Series.model_validate(
            vars(summary) | {"width_ms": width_ms, "values": values}
        )
