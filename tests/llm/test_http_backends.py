import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rig.machine import CLOSED_URL
from rig.model_server import Say
from rig.sessions import KEY
from somtum import BackendError, Call, Payer, Settings, SomtumError, Usage
from somtum.llm import budget, payers
from somtum.llm.backends.anthropic import Anthropic
from somtum.llm.backends.openai import OpenAI
from somtum.settings import Extraction
from somtum.store import calls

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
CALL = Call(system="Be brief.", prompt="สวัสดี", max_output=100, schema=SCHEMA)
both = pytest.mark.parametrize("backend", [Anthropic(), OpenAI()], ids=lambda backend: backend.name)


def complete(backend, url, call=CALL):
    payer = Payer(auth="key", endpoint=url, key_variable="SOME_KEY")
    return backend.complete(call, backend.default_model, payer, {"SOME_KEY": KEY})


@pytest.fixture
def odd_server():
    """Starts a server on loopback that answers with `answer(handler, stopped)`."""
    servers, stopped = [], threading.Event()

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                answer(self, stopped)

            def log_message(self, *arguments):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    stopped.set()
    for server in servers:
        server.shutdown()
        server.server_close()


@both
def test_a_call_carries_the_schema_and_the_key_and_reports_the_usage(backend, server):
    server.queue.append(Say("{}", input=70, output=5, cache_read=30, cache_write=9))
    completion = complete(backend, server.url)

    assert (completion.text, completion.usage) == ("{}", Usage(input=70, output=5, cache_read=30, cache_write=9))
    [seen] = server.requests
    assert json.dumps(SCHEMA) in json.dumps(seen.body) and "สวัสดี" in seen.text and KEY in str(seen.headers)


@both
@pytest.mark.parametrize(("status", "cost"), [(401, Usage()), (429, Usage()), (500, Usage()), (504, None)])
def test_an_error_is_not_retried(backend, server, status, cost):
    server.script = lambda seen: Say("go away", status=status)
    with pytest.raises(BackendError, match=f"HTTP {status}: go away") as raised:
        complete(backend, server.url)
    assert len(server.requests) == 1 and raised.value.usage == cost


@pytest.mark.parametrize(
    ("backend", "stop"), [(Anthropic(), "max_tokens"), (Anthropic(), "refusal"), (OpenAI(), "length")]
)
def test_an_answer_that_was_cut_off_is_a_failure_that_is_paid_for(backend, stop, server):
    server.queue.append(Say("{}", stop=stop, input=9, output=100))
    with pytest.raises(BackendError, match=stop) as raised:
        complete(backend, server.url)
    assert raised.value.usage == Usage(input=9, output=100)


@both
def test_a_server_that_is_down_costs_nothing(backend):
    with pytest.raises(BackendError) as raised:
        complete(backend, CLOSED_URL)
    assert raised.value.usage == Usage()


@both
@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(backend, server, odd_server, status):
    def redirect(handler, stopped):
        handler.send_response(status)
        handler.send_header("location", server.url + handler.path)
        handler.end_headers()

    with pytest.raises(BackendError, match="redirect"):
        complete(backend, odd_server(redirect))
    assert server.requests == []


@both
@pytest.mark.parametrize("body", [b"<html>Sign in to the network</html>", b"{}"])
def test_a_page_that_is_no_answer_is_a_failure(backend, odd_server, body):
    def page(handler, stopped):
        handler.send_response(200)
        handler.send_header("content-type", "application/json" if body == b"{}" else "text/html")
        handler.end_headers()
        handler.wfile.write(body)

    with pytest.raises(BackendError):
        complete(backend, odd_server(page))


@both
def test_a_server_that_trickles_meets_the_deadline_and_the_call_stays_charged(backend, machine, project, odd_server):
    def trickle(handler, stopped):
        handler.send_response(200)
        handler.end_headers()
        while not stopped.wait(0.05):
            handler.wfile.write(b" ")

    os.environ["SOME_KEY"] = KEY
    payer = {"auth": "key", "endpoint": odd_server(trickle), "key_variable": "SOME_KEY"}
    machine.configure(json.dumps({"payers": {backend.name: payer}}))
    call = Call(system="", prompt="hello", max_output=100, timeout=1)
    with pytest.raises(BackendError, match="no answer in 1 s"):
        budget.complete(call, backend.name, project, budget.Purpose("extraction"))

    [spent] = calls.listed()
    assert (spent.state, spent.total) == ("failed", budget.reservation(call, backend.name).total)


def test_anthropic_takes_nothing_from_the_process_that_woke_the_worker(server):
    os.environ |= {"ANTHROPIC_API_KEY": "other", "ANTHROPIC_AUTH_TOKEN": "other", "ANTHROPIC_BASE_URL": CLOSED_URL}
    os.environ["ANTHROPIC_CUSTOM_HEADERS"] = "x-account: other"
    complete(Anthropic(), server.url)
    assert "other" not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("complaint", "dropped"),
    [
        ("response_format type json_schema is unavailable", "response_format"),
        ("max_tokens is not supported. Use max_completion_tokens instead.", "max_tokens"),
    ],
)
def test_openai_does_without_a_parameter_that_the_server_lacks(server, complaint, dropped):
    server.script = lambda seen: Say(complaint, status=400) if dropped in seen.body else "{}"
    assert complete(OpenAI(), server.url).text == "{}"
    assert len(server.requests) == 2 and "additionalProperties" in json.dumps(server.requests[1].body)


def test_a_local_server_needs_no_key_and_gets_none(server):
    payer = OpenAI().payer(Settings(extraction=Extraction(base_url=server.url)), {})
    OpenAI().complete(CALL, "llama", payer, {})
    assert payer.auth == "none" and "authorization" not in server.requests[0].headers
    assert OpenAI().payer(Settings(), {}).auth == "key"


@both
@pytest.mark.parametrize("url", ["localhost:11434", "file:///tmp/x", "https://me:secret@host.invalid", "http://["])
def test_an_endpoint_that_is_no_plain_web_address_is_refused(backend, url):
    with pytest.raises(SomtumError, match="http or https address"):
        backend.payer(Settings(extraction=Extraction(base_url=url)), {})


def test_listing_the_backends_does_not_import_the_sdk():
    script = "import sys; from somtum import registry; print(*registry.backends(), 'anthropic' in sys.modules)"
    *names, imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"anthropic", "openai"} <= set(names) and imported == "False"


def test_anthropic_sends_the_headers_that_were_recorded_with_its_gateway(machine, project, server):
    os.environ |= {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": server.url}
    os.environ["ANTHROPIC_CUSTOM_HEADERS"] = "x-team: made-up-team"
    payers.record("anthropic", None)
    call = Call(system="", prompt="hi", max_output=10)
    for _ in range(2):
        budget.complete(call, "anthropic", project, budget.Purpose("extraction"))
    assert [seen.headers["x-team"] for seen in server.requests] == ["made-up-team"] * 2
    assert b"made-up" not in machine.stored_bytes()
