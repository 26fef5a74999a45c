"""Every request here goes to a server that the tests started on the loopback interface."""

import asyncio
import json
import os
import socket
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from starlette.exceptions import HTTPException

from svmsym.language.library import problem_path
from svmsym.playground.workers import Lane

STATE = {"primal": problem_path("hard-margin").read_text(), "points": [[0, 0, -1], [2, 0, 1]]}


def send(address, path="/api/picture", body=STATE, **headers):
    headers = {"Content-Type": "application/json", **headers}
    body = json.dumps(body) if isinstance(body, dict) else body
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def test_its_own_page_is_answered_under_both_names(address):
    for host in (urlsplit(address).netloc, f"localhost:{urlsplit(address).port}"):
        status, text, _ = send(address, Host=host, Origin=f"http://{host}")
        assert (status, json.loads(text)["width"]) == (200, 2)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "localhost.other.invalid:PORT"},
        {"Host": "other.invalid:PORT", "Origin": "http://other.invalid:PORT"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(address, headers):
    port = str(urlsplit(address).port)
    headers = {name: value.replace("PORT", port) for name, value in headers.items()}
    assert send(address, **headers)[0] == send(address, "/", None, **headers)[0] == 403


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"body": " " * 100_001}, 413),
        ({"body": [b" " * 100_001]}, 413),  # in chunks, with no length declared
        ({"Content-Type": "text/plain"}, 415),
        ({"body": "{"}, 400),
        ({"body": b'{"primal": "\xff"}'}, 400),
        ({"body": STATE | {"points": [[0, 0, 1]] * 301}}, 400),
        ({"body": STATE | {"points": [[0, 0, 2]]}}, 400),
        ({"body": STATE | {"window": [[0, 0], [0, 1]]}}, 400),
        ({"body": STATE | {"working": "L" * 10_001}}, 400),
        ({"body": STATE | {"data": "points.csv"}}, 400),
        ({"body": STATE | {"primal": "minimize"}, "path": "/api/exact"}, 422),
        ({"path": "/api/nothing"}, 404),
        ({"path": "/../server.py", "body": None}, 404),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_bad_request_is_refused(address, request_, status):
    assert send(address, **request_)[0] == status


def test_a_hint_says_that_its_option_is_not_the_page_s(address):
    unlisted = STATE | {"primal": "min ||w||^2 s.t. y_i (w'x_i + b) >= 1"}
    assert "Python's find=" in send(address, body=unlisted)[1]


def test_the_page_may_load_only_its_own_files(address):
    policy = send(address, "/", None)[2]["Content-Security-Policy"]
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'"}


def test_it_listens_on_loopback_only(address):
    children = psutil.Process().children()
    sockets = (own for child in children for own in child.net_connections())
    port = urlsplit(address).port
    assert {own.laddr.ip for own in sockets if own.laddr.port == port} == {"127.0.0.1"}


def test_a_port_in_use_is_named(svmsym_command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = svmsym_command("playground", "--no-browser", "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "--port 0" in result.stderr


def test_slow_work_is_ended_and_holds_up_nothing():
    async def staying():
        return False

    async def leaving():
        return True

    async def scenario(lane):
        slow = asyncio.create_task(lane.run(time.sleep, 600, staying))
        assert await lane.run(abs, -1, staying) == 1
        assert not slow.done()
        failing = (slow, lane.run(time.sleep, 600, leaving), lane.run(os._exit, 1, staying))
        errors = await asyncio.gather(*failing, return_exceptions=True)
        assert all(isinstance(error, HTTPException) for error in errors)
        assert [error.status_code for error in errors] == [504, 408, 500]
        assert await lane.run(abs, -2, staying) == 2

    with closing(Lane(time_limit=2)) as lane:
        asyncio.run(scenario(lane))
