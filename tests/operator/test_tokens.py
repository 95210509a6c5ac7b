"""Named tokens, and clients that guess or dawdle."""

import asyncio
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from sqlalchemy import select
from starlette.responses import Response

from motekey.admin import connections, guard, guesses
from motekey.fleet import audit, tokens
from motekey.service.log import EventLog
from motekey.store import schema
from tests.gateway.site import PATIENCE_S, on_both_databases
from tests.operator.servers import Gateway, eventually

OWN = "the-gateways-own-token"


@on_both_databases
def test_a_token_is_named_in_the_audit_log_and_revoked_on_every_gateway(site, cli):
    site.enrol()
    [secret] = cli.ok("token", "add", "night shift", "--role", "operator").split()
    with site.store.read() as connection:
        stored = repr([connection.execute(select(t)).all() for t in (schema.tokens, schema.audit)])
    assert secret[-32:] not in stored + cli.ok("token", "list")
    with ExitStack() as stack:
        gateways = [stack.enter_context(Gateway(site.home, "--admin", "127.0.0.1:0")) for _ in "ab"]
        clients = [stack.enter_context(gateway.http(secret)) for gateway in gateways]
        for http in clients:
            assert http.post("/api/v1/rekey", json={"device": "node"}).status_code == 200
        assert audit.listed(site.store, 1)[0].actor == "token night shift 127.0.0.1"
        cli.ok("token", "revoke", "night shift")
        for http in clients:
            refused = http.get("/api/v1/site")
            assert (refused.status_code, "revoked" in refused.json()["detail"]) == (401, True)
        assert 'token="night shift" reason="revoked"' in gateways[0].log
    assert "already" in cli.ok("token", "revoke", "night shift")
    assert [e.action for e in audit.listed(site.store)].count("revoke-token") == 1


def test_a_token_expires_and_frees_its_name(site, cli, monkeypatch):
    add = "token", "add", "visitor", "--role", "viewer"
    secret = cli.ok(*add, "--expires", "8h").strip()
    assert answers(site, secret) == [200]
    assert "revoke it" in cli.fails(1, *add)
    monkeypatch.setattr(tokens, "time", SimpleNamespace(time=lambda: time.time() + 8 * 3600))
    assert answers(site, secret, cli.ok(*add).strip()) == [401, 200]
    assert [one["state"] for one in cli.json("token", "list")] == ["expired", "valid"]


def test_bad_token_commands(site, cli):
    assert "viewer, operator or admin" in cli.fails(2, "token", "add", "a", "--role", "root")
    assert "lifetime" in cli.fails(2, "token", "add", "a", "--role", "admin", "--expires", "0")
    assert "token name" in cli.fails(2, "token", "add", "a\nb", "--role", "admin")
    assert "no token 'a'" in cli.fails(1, "token", "revoke", "a")
    assert cli.json("token", "list") == []


@on_both_databases
def test_a_restore_brings_tokens_back_but_undoes_no_revocation(site, cli):
    secrets = [tokens.add(site.store, name, "admin") for name in ("kept", "before", "after")]
    tokens.revoke(site.store, "before")
    cli.ok("backup", "site.gz")
    tokens.revoke(site.store, "after")
    with site.store.write() as connection:
        own = schema.tokens.c
        connection.execute(schema.tokens.delete().where(own.name == "kept"))
        connection.execute(schema.tokens.update().where(own.name == "before"), {"revoked_at": None})
    cli.ok("restore", "site.gz")
    assert answers(site, *secrets) == [200, 401, 401]


def guarded(site, app=None):
    return guard.Guard(app or Response(), OWN, EventLog(), site.store)


def answers(site, *offers, app=None, address="127.0.0.1"):
    transport = httpx.ASGITransport(app or guarded(site), client=(address, 1))
    http = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")
    asked = (http.get("/x", headers={"Authorization": f"Bearer {one}"}) for one in offers)
    return [asyncio.run(request).status_code for request in asked]


def test_a_guesser_waits_and_locks_nobody_out(site, monkeypatch):
    waits, app = [], guarded(site)

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(guard, "asyncio", SimpleNamespace(sleep=sleep))
    named = tokens.add(site.store, "named", "viewer")
    assert (answers(site, *["stale"] * 20, OWN, app=app)[-2:], waits) == ([401, 200], [])
    wrong = [named[:-4] + f"{number:04x}" for number in range(20)]
    assert set(answers(site, *(one for one in wrong if one != named), app=app)) == {401}
    assert len(waits) >= 20 - guesses.FREE
    waits.clear()
    assert answers(site, named, app=app) + answers(site, OWN, app=app, address="::1") == [200, 200]
    assert waits == []
    assert (answers(site, OWN, app=app), waits) == ([200], [guesses.DELAY_S])


def test_guessers_are_forgotten_in_time_and_take_bounded_memory():
    record = guesses.Guesses()
    for address in "ab":
        for number in range(10):
            record.note_wrong(address, str(number), 0)
    assert (record.is_guessing("a", 599), record.is_guessing("a", 601)) == (True, False)
    for number in range(4095):
        record.note_wrong(str(number), "x", 1)
    assert (record.is_guessing("a", 1), record.is_guessing("b", 1)) == (False, True)


@contextmanager
def serving(app):
    """Gives a way to connect, and the connections that are open."""
    config = uvicorn.Config(app, http=connections.Connection, lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        address = listener.getsockname()
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

        def connect(sent):
            client = stack.enter_context(socket.create_connection(address, PATIENCE_S))
            client.sendall(sent.encode())
            return client

        yield connect, server.server_state.connections


def request(length=0):
    head = f"POST /x HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {OWN}\r\n"
    return f"{head}Content-Length: {length}\r\n\r\n"


def is_dropped(client):
    with suppress(ConnectionResetError):
        return client.recv(100) == b""
    return True


async def reads_the_body(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    await Response()(scope, receive, send)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_S", 1)


def test_clients_that_stall_or_trickle_are_dropped(site, impatient):
    with serving(guarded(site, reads_the_body)) as (connect, _):
        stalled = [connect(sent) for sent in ("", request()[:-2], request(10) + "half")]
        trickling = connect(request()[:-2] + "Filler: ")
        with pytest.raises(ConnectionError):
            for _ in range(10 * PATIENCE_S):
                trickling.sendall(b"x")
                time.sleep(0.1)
        assert all(map(is_dropped, stalled))


def test_a_client_that_takes_no_response_is_dropped(site, impatient):
    with serving(guarded(site, Response(bytes(50_000_000)))) as (connect, open_now):
        assert connect(request()).recv(12) == b"HTTP/1.1 200"
        eventually(lambda: not open_now)


def test_a_slow_route_does_not_count_against_its_client(site, impatient):
    async def slow(scope, receive, send):
        await asyncio.sleep(2)
        await Response()(scope, receive, send)

    with serving(guarded(site, slow)) as (connect, _):
        assert connect(request()).recv(12) == b"HTTP/1.1 200"


def test_strangers_make_room_for_a_token(site, monkeypatch):
    monkeypatch.setattr(connections, "CONNECTIONS_MAX", 4)
    monkeypatch.setattr(connections, "PATIENCE_S", 10 * PATIENCE_S)
    with serving(guarded(site, reads_the_body)) as (connect, open_now):
        uploading = connect(request(4) + "ha")
        eventually(lambda: any("motekey.holder" in (one.scope or {}) for one in list(open_now)))
        strangers = [connect("") for _ in range(10)]
        assert connect(request()).recv(12) == b"HTTP/1.1 200"
        assert all(map(is_dropped, strangers[:8]))
        uploading.sendall(b"lf")
        assert uploading.recv(12) == b"HTTP/1.1 200"
