"""A scripted model server on loopback. It speaks Anthropic's Messages, OpenAI's Chat and Responses, and Gemini."""

import contextlib
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """One scripted answer."""

    text: str = ""
    tools: list = field(default_factory=list)
    """(name, input) pairs. For Responses, a string input makes a custom tool call, and a dict alone is a raw item."""
    status: int = 200
    input: int | None = None
    """Uncached input tokens to report. By default, a quarter of the request's bytes."""
    output: int = 20
    cache_read: int = 0
    cache_write: int = 0
    stop: str | None = None
    model: str | None = None
    """The model to report, if not the one asked for."""
    headers: dict = field(default_factory=dict)
    """For an error."""

    @property
    def total(self):
        return self.input + self.output + self.cache_read + self.cache_write if self.status == 200 else 0


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    size: int
    answer: Say | None = None

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(strings(self.body))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings(child)


class ModelServer:
    """Answers from `queue` while it lasts, and then with `script(seen)`. Either may give a `Say` or a string."""

    def __init__(self):
        self.requests = []
        self.queue = []
        self.headers = {}
        """Sent with every answer."""
        self.script = lambda seen: "Done."
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._send(404, {"error": {"type": "not_found_error", "message": "no such page"}})

    def do_POST(self):
        owner, raw = self.server.owner, self.rfile.read(int(self.headers["content-length"]))
        path = self.path.partition("?")[0]
        dialect = next((speak for ending, speak in _DIALECTS.items() if path.endswith(ending)), None)
        if dialect is None:
            return self.do_GET()
        seen = Seen(path, {name.lower(): value for name, value in self.headers.items()}, json.loads(raw), len(raw))
        owner.requests.append(seen)
        say = owner.queue.pop(0) if owner.queue else owner.script(seen)
        say = Say(say) if isinstance(say, str) else Say(**vars(say))
        say.input = len(raw) // 4 if say.input is None else say.input
        seen.answer = say
        if say.status != 200:
            error = {"type": "error", "error": {"type": "api_error", "message": say.text}}
            return self._send(say.status, error, say.headers)
        model = say.model or seen.body.get("model") or path.rpartition("/")[2].partition(":")[0]
        whole, events = dialect(say, model, uuid.uuid4().hex)
        return self._send(200, events if seen.body.get("stream") or ":stream" in path else whole)

    def _send(self, status, content, headers=None):
        stream = isinstance(content, list)
        body = "".join(map(_frame, content)) if stream else json.dumps(content)
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("content-type", "text/event-stream" if stream else "application/json")
        self.send_header("content-length", str(len(body.encode())))
        for name, value in self.server.owner.headers.items():
            self.send_header(name, str(value))
        with contextlib.suppress(OSError):  # Tests kill clients in mid-call.
            self.end_headers()
            self.wfile.write(body.encode())


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _messages(say, model, id):
    blocks = [{"type": "text", "text": say.text}] if say.text or not say.tools else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{id}{number}", "name": name, "input": arguments}
        for number, (name, arguments) in enumerate(say.tools)
    ]
    usage = {
        "input_tokens": say.input,
        "output_tokens": say.output,
        "cache_read_input_tokens": say.cache_read,
        "cache_creation_input_tokens": say.cache_write,
    }
    stop = {"stop_reason": say.stop or ("tool_use" if say.tools else "end_turn"), "stop_sequence": None}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return message | stop | {"content": blocks}, events


def _chat(say, model, id):
    calls = [
        {
            "index": n,
            "id": f"call_{id}{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for n, (name, given) in enumerate(say.tools)
    ]
    message = {"role": "assistant", "content": say.text} | ({"tool_calls": calls} if calls else {})
    usage = {
        "prompt_tokens": say.total - say.output,
        "completion_tokens": say.output,
        "total_tokens": say.total,
        "prompt_tokens_details": {"cached_tokens": say.cache_read, "cache_write_tokens": say.cache_write},
    }
    head = {"id": f"chatcmpl-{id}", "created": 1, "model": model, "usage": usage}
    choice = {"index": 0, "finish_reason": say.stop or ("tool_calls" if calls else "stop")}
    chunk = head | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return head | {"object": "chat.completion", "choices": [choice | {"message": message}]}, [chunk, "[DONE]"]


def _responses(say, model, id):
    content = [{"type": "output_text", "text": say.text}]
    items = [{"type": "message", "role": "assistant", "id": f"msg_{id}", "content": content}] if say.text else []
    for number, tool in enumerate(say.tools):
        call = {"call_id": f"call_{id}{number}"}
        if isinstance(tool, dict):
            items.append(tool)
        elif isinstance(tool[1], str):
            items.append(call | {"type": "custom_tool_call", "name": tool[0], "input": tool[1]})
        else:
            items.append(call | {"type": "function_call", "name": tool[0], "arguments": json.dumps(tool[1])})
    usage = {
        "input_tokens": say.total - say.output,
        "input_tokens_details": {"cached_tokens": say.cache_read, "cache_write_tokens": say.cache_write},
        "output_tokens": say.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": say.total,
    }
    response = {"id": f"resp_{id}", "model": model, "usage": usage}
    events = [{"type": "response.created", "response": {"id": response["id"]}}]
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    return response | {"output": items}, [*events, {"type": "response.completed", "response": response}]


def _gemini(say, model, id):
    parts = [{"text": say.text}] if say.text or not say.tools else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.tools]
    thoughts = say.output // 4
    usage = {
        "promptTokenCount": say.total - say.output,
        "cachedContentTokenCount": say.cache_read,
        "candidatesTokenCount": say.output - thoughts,
        "thoughtsTokenCount": thoughts,
        "totalTokenCount": say.total,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": say.stop or "STOP"}
    whole = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model, "responseId": id}
    return whole, [whole]


_DIALECTS = {"/messages": _messages, "/chat/completions": _chat, "/responses": _responses, "enerateContent": _gemini}
