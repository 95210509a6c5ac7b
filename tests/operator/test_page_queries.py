"""The queries behind the admin page."""

import json
import random
import time
from datetime import UTC, datetime

from sqlalchemy import insert, update

from motekey.fleet import (
    attention,
    credentials,
    devices,
    editing,
    enrolment,
    overview,
    refusals,
    series,
    updates,
)
from motekey.fleet.suites import P256
from motekey.store import schema
from tests.gateway.site import on_both_databases
from tests.update.chip import image

pytestmark = on_both_databases


def plant(site, rows, name="node"):
    site.enrol(name)
    shared = {"device_id": devices.named(site.store, name).id, "payload": b"", "received_at": 0}
    rows = [{"time_unknown": False} | row for row in rows]
    with site.store.write() as connection:
        connection.execute(insert(schema.readings).values(shared), rows)


def test_instalments_add_up_to_the_true_buckets_in_any_order_of_arrival(site, monkeypatch):
    monkeypatch.setattr(series, "_CHUNK", 70)
    monkeypatch.setattr(series, "INSTALMENT_S", 0)
    chance = random.Random(1)
    taken = [(chance.randrange(12_000), chance.randrange(-99, 99)) for _ in range(500)]
    rows = [{"measured_at": at, "values_json": json.dumps({"n": n})} for at, n in taken]
    plant(site, rows)
    plant(site, rows, "other")
    whole, calls = series.Summary(0, complete=False), 0
    while not whole.complete:
        part = series.summarise(site.store, "node", 1500, 11_000, 1000, whole.last_id)
        whole.last_id, whole.complete, calls = part.last_id, part.complete, calls + 1
        for number, bucket in part.values.get("n", {}).items():
            whole.add("n", number, bucket)
    assert calls > 3 and sorted(whole.values["n"]) == [*range(1, 11)]
    for number, bucket in whole.values["n"].items():
        own = [(at, n) for at, n in taken if at >= 1500 and at // 1000 == number]
        at, values = zip(*own, strict=True)
        assert bucket == (min(at), max(at), min(values), max(values), sum(values), len(own))
    plant(site, [{"measured_at": 2000, "values_json": '{"n":1000}'}])
    later = series.summarise(site.store, "node", 1500, 11_000, 1000, whole.last_id)
    assert later.values == {"n": {2: (2000, 2000, 1000, 1000, 1000, 1)}}


def test_a_summary_says_what_it_leaves_out(site):
    bad = ["", "[1]", '{"n":"1"}', '{"n":1e999}', '{"n":1},{"n":2}', '{"\\n":1}', '{"n":null}']
    texts = [*bad, '{"n":5}', *(f'{{"v{number}":1}}' for number in range(series.VALUES_MAX))]
    plant(site, [{"measured_at": at, "values_json": text} for at, text in enumerate(texts)])
    plant(site, [{"measured_at": 1, "values_json": '{"n":9}', "time_unknown": True}])
    for at in range(len(bad)):
        [damage] = series.summarise(site.store, "node", at, at + 1, 1).damaged
        assert damage.id == at + 1
    summary = series.summarise(site.store, "node", 0, 1000, 1000)
    assert summary.values["n"] == {0: (7, len(texts) - 1, 5, 5, 5, 1)}
    assert (summary.undated, summary.more_values, len(summary.values)) == (1, True, 128)


def test_search_ignores_case_and_accents_and_takes_part_of_an_identifier(site):
    def found(search, after=""):
        return [one.name for one in overview.page(site.store, 0, search, None, after, 2)]

    pair = credentials.generate(P256, "kitchen")
    eui64 = bytes.fromhex("00124b00deadbeef")
    enrolment.enrol_credential(site.store, "K\u00fcche S\u00fcd", pair.credential, 0, eui64)
    for name in ("a1", "a2", "a3", "\u0421\u0430\u0434"):
        site.enrol(name)
    for search in ("K\u00dcCHE", "ku\u0308che", "sud", "DE:AD:be", "00-de-ad-be"):
        assert found(search) == ["K\u00fcche S\u00fcd"], search
    assert found(pair.credential.kid.hex()[3:13]) == ["K\u00fcche S\u00fcd"]
    assert found("\u0441\u0410\u0414") == ["\u0421\u0430\u0434"]
    assert (found("A"), found("A", "a2"), found("ef"), found("%")) == (["a1", "a2"], ["a3"], [], [])


def test_one_nodes_retries_push_out_no_other_and_a_join_resolves_a_refusal(site, monkeypatch):
    def refuse(name, reason):
        at = datetime.fromtimestamp(site.now, UTC)
        refusals.record(site.store, [refusals.Refusal(at, "refused", name, None, reason, "")])

    monkeypatch.setattr(refusals, "KEPT", 3)
    site.enrol("shy")
    refuse("shy", "wrong signature or MAC")
    for _ in range(20):
        refuse("loud", "revoked")
    causes = [(one.device, one.count, one.resolved) for one in refusals.causes(site.store)]
    assert causes == [("loud", 3, False), ("shy", 1, False)]
    assert overview.page(site.store, 0, "", None, "", 1)[0].refused == "wrong signature or MAC"
    site.now += 1
    site.connect("shy")
    assert refusals.causes(site.store, "shy")[0].resolved
    assert overview.page(site.store, 0, "", None, "", 1)[0].refused is None
    for number in range(9):
        refuse(f"one of many {number}", "revoked")
    assert len(refusals.recent(site.store)) == 3


def test_what_needs_attention(site):
    def gathered():
        return attention.gather(site.store, time.time() - 300)

    clients = {}
    for hours in range(8):
        site.now = time.time() - 3600 * hours
        clients[hours] = site.connect(f"h{hours}")
    editing.edit(site.store, "h2", editing.Changes(interval_s=86400))
    silent = gathered().silent
    assert (silent.count, [one.name for one in silent.first]) == (6, ["h1", "h3", "h4", "h5", "h6"])

    site.now = time.time()
    site.report(clients[0], epoch=bytes(8), dropped=7)
    assert attention.dismiss_losses(site.store, None) == 7
    assert gathered().dropped.count == 0
    site.report(clients[0], epoch=bytes(8), dropped=9)
    assert gathered().dropped.first == [attention.Loss("h0", 2)]

    updates.push(site.store, image("1.1.0"))
    assert gathered().updates.count == 0
    with site.store.write() as connection:
        connection.execute(update(schema.updates).values(changed_at=1000 * int(site.now - 3600)))
    stalled = gathered().updates  # but not for the device that reports once a day
    assert (stalled.count, [one.device for one in stalled.first][:3]) == (7, ["h0", "h1", "h3"])
