import socket
import ssl
import stat
import time
from itertools import product
from unittest.mock import Mock

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

from motekey.admin import app
from motekey.admin.status import Status
from motekey.fleet import audit, tokens
from motekey.service.metrics import COUNTERS, GAUGES
from tests.gateway.initiator import decoded, uplink
from tests.operator.lists import POINTS
from tests.operator.servers import Gateway, accepts, certificate, eventually

ODD = "../a/b?c=<d>%_"


@pytest.fixture(scope="module")
def served(running):
    site, gateway = running
    site.now = time.time() - 86400
    site.connect("quiet")
    site.now = time.time()
    site.post(site.connect(ODD), uplink(0, 5))
    site.enrol("boxed")
    with gateway.http() as http:
        yield site, gateway, http


def get(http, path, **parameters):
    return http.get(f"/api/v1/{path}", params=parameters).raise_for_status().json()


def metrics(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


# The least role for each route. A new route fails the test below until it is listed here.
NEEDS = {
    None: "GET /, GET /health, GET /static/{name:path}",
    "viewer": """
        GET /openapi.json, HEAD /openapi.json, GET /metrics, GET token, GET site, GET attention,
        GET refusals, GET refusals/causes, GET gateway-keys, GET gateway-keys/needing, GET audit,
        GET devices, GET device, GET tags, GET pending, GET imports, GET commands, GET readings,
        GET readings.csv, GET series, GET uploads, GET uploads/{upload_id}, GET updates,
        GET rollouts
    """,
    "operator": """
        POST commands, DELETE commands, POST groups/commands, POST rekey, POST groups/rekey
    """,
    "admin": """
        POST devices, PATCH device, POST revoke, POST groups/revoke, POST approve, POST reject,
        POST imports, POST updates, DELETE updates, POST dismiss-losses
    """,
}


def routes_of(site):
    """From the application, so as to find those that the OpenAPI document leaves out too."""
    application = app.build(site.store, Mock(home=site.home), "unused").app
    return {
        (method, route.path)
        for route in iter_route_contexts(application.routes)
        for method in route.methods
    }


def test_every_route_with_every_role_and_with_none(served):
    site, gateway, _ = served
    least = {
        (method, path if path[0] == "/" else f"/api/v1/{path}"): rank
        for rank, routes in enumerate(NEEDS.values())
        for method, path in map(str.split, routes.split(","))
    }
    assert routes_of(site) == set(least)
    gone = tokens.add(site.store, "gone", "admin")
    tokens.revoke(site.store, "gone")
    strangers = ["", "Bearer", f"Bearer {gateway.token[:-1]}", f"Basic {gateway.token}"]
    offers = dict.fromkeys([*strangers, f"Bearer {gone}"], 0) | {f"Bearer {gateway.token}": 3}
    for rank, role in enumerate(tokens.ROLES, 1):
        offers[f"Bearer {tokens.add(site.store, role, role)}"] = rank
    with gateway.http() as http:
        for (offer, rank), ((method, path), needed) in product(offers.items(), least.items()):
            http.headers["Authorization"] = offer
            status = http.request(method, path.replace("{name:path}", "main.js")).status_code
            # Sent without its fields, a request that gets through is at worst found wanting.
            expected = (200, 422) if rank >= needed else (403,) if rank else (401,)
            assert status in expected, (method, path, rank)
    assert "admin-refused" in gateway.log
    assert [offer for offer in offers if len(offer) > 9 and offer[-20:-1] in gateway.log] == []
    assert stat.S_IMODE((gateway.home.path / "admin.token").stat().st_mode) == 0o600


def test_no_other_spelling_of_a_path_needs_less(served):
    site, gateway, http = served
    validate(http.get("/openapi.json").json())
    with gateway.http(tokens.add(site.store, "speller", "operator")) as operator:
        for path in ("/api/v1/revoke/", "/api/v1/%72evoke", "/api/v1/rekey/%2e%2e/revoke"):
            assert operator.post(path, json={"device": "boxed"}).status_code == 403
        del operator.headers["Authorization"]
        assert operator.get("/health/").status_code == 401
        for path in ("%2e%2e/api/v1/site", "%2e%2e/guard.py", "page.html", "views"):
            assert operator.get(f"/static/{path}").status_code == 404


def test_the_fleet_by_state_search_and_page(served):
    def names(**parameters):
        return [device["name"] for device in get(served[2], "devices", **parameters)["devices"]]

    assert names(state="silent") == ["quiet"]
    assert "boxed" in names(state="never")
    assert names(state="reporting", search="A/B") == names(search="%_") == [ODD]
    assert names(search=get(served[2], "device", name="boxed")["kid"]) == ["boxed"]
    walked, after = [], ""
    while after is not None:
        page = get(served[2], "devices", limit=2, after=after)
        walked, after = walked + [device["name"] for device in page["devices"]], page["next"]
    assert walked == names()


def test_readings_by_page(served):
    http = served[2]
    assert [r["values"] for r in get(http, "readings", device=ODD, limit=2)] == [{"n": 3}, {"n": 4}]
    first = get(http, "readings", device=ODD, after=0, limit=3, since="1h")
    rest = get(http, "readings", device=ODD, after=first[-1]["id"])
    assert [reading["sequence"] for reading in first + rest] == [0, 1, 2, 3, 4]


def test_a_device_is_commanded_rekeyed_and_revoked(served):
    site, gateway, http = served
    client, target = site.connect("pump"), {"device": "pump"}
    queued = http.post("/api/v1/commands", json=target | {"payload_hex": "6f6e"}).json()
    assert site.report(client).command.payload == b"on"
    site.report(client, confirmed_command=queued["id"])
    assert [c["state"] for c in get(http, "commands", **target)] == ["confirmed"]
    assert http.delete("/api/v1/commands", params=target).json() == {"count": 0}
    assert http.post("/api/v1/rekey", json=target).json() == {"count": 1}
    assert site.report(client).rekey
    assert http.post("/api/v1/revoke", json=target).json()["revoked_at"]
    assert audit.listed(site.store, 1)[0].actor == "admin 127.0.0.1"
    history = get(http, "audit", subject="pump")
    assert [entry["action"] for entry in history] == ["enrol", "command", "rekey", "revoke"]
    assert get(http, "audit", device="pump") == history
    assert get(http, "audit", device="pump", before=history[3]["id"], limit=2) == history[1:3]

    again = site.initiator("pump")
    again.take_message_2(decoded(gateway.send(again.hello())).payload)
    gateway.send(again.message_3_alone())
    assert eventually(lambda: get(http, "refusals", **target))[0]["reason"] == "revoked"
    eventually(lambda: metrics(http)["motekey_refused_total",] == 1)
    assert metrics(http)["motekey_devices", "revoked"] == 1
    assert len(get(http, "gateway-keys")) == 2


def test_bad_requests_name_their_cause(served):
    http, new = served[2], {"name": "new", "public_key": POINTS[0].hex(), "method": 3}
    assert http.post("/api/v1/devices", json=new).status_code == 201
    for status, cause, path, body in [
        (409, "already has", "devices", new),
        (422, "not a point", "devices", new | {"public_key": "04" + "11" * 64}),
        (422, "method", "devices", new | {"method": 4}),
        (404, "no device", "revoke", {"device": "nobody"}),
        (422, "bad device name", "rekey", {"device": "\0"}),
        (422, "bad device name", "dismiss-losses", {"device": ""}),
        (422, "at most 64", "commands", {"device": "new", "payload_hex": "00" * 65}),
        (413, "at most", "revoke", {"device": "x" * 20_000}),
        (422, "or its bytes", "commands", {"device": "new"}),
        (422, "or its bytes", "commands", {"device": "new", "text": "a", "payload_hex": "61"}),
        (409, "no device has the tag", "groups/revoke", {"tag": "typo"}),
        (404, "no device 'new' waits", "reject", {"device": "new"}),
        (422, "either", "updates", {"no": "target"}),
        (422, "not an update", "updates?device=new", {"no": "image"}),
        (413, "at most", "updates?device=new", {"image": "x" * 2**20}),
        (422, "cannot import passwd:", "imports?name=../../etc/passwd", {"no": "list"}),
        (422, "the signer is not a usable", "imports?signer=x", {"no": "list"}),
        (422, "tags", "imports?tags=mistyped", {"no": "list"}),
        (422, "buckets", "series?device=new&width_ms=1", None),
        (422, "start before", "series?device=new&since=1h&until=2h", None),
        (422, "limit", "devices?limit=1001", None),
        (422, "search", "devices?search=%00", None),
        (422, "bad time", "readings?since=yesterday", None),
    ]:
        response = http.request("POST" if body else "GET", f"/api/v1/{path}", json=body)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), cause


def test_health_follows_the_loop_and_the_store(postgres_site, postgres):
    counts = dict.fromkeys([*COUNTERS, *GAUGES], 1) | {"turned_at": time.time() + 600}
    status = Status(postgres_site.store, lambda: counts, 60)
    assert status.health().status == "ok"
    postgres.stop()
    try:
        assert status.health().status == "store-failing"
        assert {m.name: m.samples[0].value for m in status.collect()}["motekey_healthy"] == 0
    finally:
        postgres.start()
    counts["store_ok"] = 0
    assert status.health().status == "store-failing"
    counts["turned_at"] = time.time() - 60
    assert status.health().status == "stalled"


def test_https_with_a_given_token_and_a_clean_stop(site, tmp_path):
    pem, token = certificate(tmp_path), "a-token-of-our-own"
    options = "--admin", "127.0.0.1:0", "--admin-tls", pem
    with Gateway(site.home, *options, MOTEKEY_ADMIN_TOKEN=token) as gateway:
        with gateway.http(token, verify=ssl.create_default_context(cafile=pem)) as http:
            assert get(http, "site")["sessions"] == 0
            assert gateway.stop() == 0
        assert not accepts(httpx.URL(gateway.url).port)
    assert "failed" not in gateway.log
    assert not (site.home.path / "admin.token").exists()


def test_bad_options(site, cli, monkeypatch):
    run = "gateway", "run", "--listen", "127.0.0.1:0", "--admin"
    assert "HOST:PORT" in cli.fails(2, *run, "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli.fails(1, *run, f"127.0.0.1:{taken.getsockname()[1]}")
    monkeypatch.setenv("MOTEKEY_ADMIN_TOKEN", "admin")
    assert "is no token" in cli.fails(2, *run, "127.0.0.1:0")


def test_uploads_are_listed_and_fetched_as_plain_bytes(served):
    site, _, http = served
    client, content = site.connect(ODD), b"<script>" * 500
    for name in ('a"; b.html', "second"):
        site.upload(client, name, content)
    first, second = get(http, "uploads", device=ODD)
    assert (first["name"], first["bytes"]) == ('a"; b.html', 4000)
    assert get(http, "uploads", after=first["id"]) == [second]
    assert get(http, "uploads", newest_first=True) == [second, first]
    assert get(http, "uploads", newest_first=True, after=second["id"]) == [first]
    assert get(http, "uploads", device="quiet") == []
    fetched = http.get(f"/api/v1/uploads/{first['id']}")
    assert (fetched.content, fetched.headers["etag"]) == (content, f'"{first["sha256"]}"')
    assert fetched.headers["content-type"] == "application/octet-stream"
    assert fetched.headers["content-disposition"].endswith("''a%22%3B%20b.html")
    for path, status in (("/99", 404), ("?device=nobody", 404), (f"/{2**63}", 422)):
        assert http.get(f"/api/v1/uploads{path}").status_code == status
