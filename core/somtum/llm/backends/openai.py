"""Any server that speaks OpenAI's Chat Completions, local and keyless ones too."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from somtum.llm.backends import http
from somtum.model import BackendError, Call, Completion, Usage
from somtum.settings import Payer, Settings

_OPENAI = "https://api.openai.com/v1"
_KEY = "OPENAI_API_KEY"
_MAX_BYTES = 8_000_000


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Answer(Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None
    model: str | None = None
    error: Any = None


class OpenAI:
    name = "openai"
    default_model: str | None = "gpt-6-luna"
    account_variables = "(?:AZURE_)?OPENAI_.*"
    overhead = 100

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        url = http.endpoint(settings.extraction.base_url or environ.get("OPENAI_BASE_URL") or _OPENAI)
        if environ.get(_KEY) or url.rstrip("/") == _OPENAI:
            return Payer(auth="key", endpoint=url, key_variable=_KEY)
        return Payer(auth="none", endpoint=url)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        url = (payer.endpoint or _OPENAI).rstrip("/")
        key = environ[payer.key_variable or _KEY] if payer.auth == "key" else None
        messages = [{"role": "system", "content": call.system}, {"role": "user", "content": call.prompt}]
        # Many compatible servers ignore the newer name, and would then answer without a limit.
        limit = "max_completion_tokens" if url == _OPENAI else "max_tokens"
        body: dict[str, Any] = {"model": model, "messages": messages, limit: call.max_output}
        if url == _OPENAI and model == self.default_model:
            body["reasoning_effort"] = "low"
        if call.schema:
            schema = {"name": "answer", "strict": True, "schema": call.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}

        def request() -> Completion:
            while True:
                status, reply = _post(f"{url}/chat/completions", key, body, call.timeout)
                if status == 200:
                    return _completion(reply)
                text = reply.decode(errors="replace")
                if status not in (400, 422, 500, 501) or not _adapt(body, text):
                    raise http.refusal(status, _json_or_text(text))

        return http.within(call.timeout, request)


def _adapt(body: dict[str, Any], complaint: str) -> bool:
    """Take out a parameter that the server says it lacks. No model ran, so asking again is not a second call."""
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        body["max_completion_tokens"] = body.pop("max_tokens")
        return True
    if "response_format" in body and any(word in complaint.lower() for word in ("response_format", "schema")):
        schema = body.pop("response_format")["json_schema"]["schema"]
        body["messages"][0]["content"] += f"\nAnswer with JSON only, in this schema: {json.dumps(schema)}"
        return True
    return False


def _post(url: str, key: str | None, body: dict[str, Any], timeout: float) -> tuple[int, bytes]:
    import httpx2

    headers = {"User-Agent": "somtum"} | ({"Authorization": f"Bearer {key}"} if key else {})
    try:
        # It follows no redirect, which would take the key to another host.
        with httpx2.stream("POST", url, json=body, headers=headers, timeout=timeout) as response:
            return response.status_code, next(response.iter_bytes(_MAX_BYTES), b"")
    except httpx2.TransportError as error:
        raise http.connection_failure(url, error) from None


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _completion(reply: bytes) -> Completion:
    try:
        answer = msgspec.json.decode(reply, type=_Answer)
    except msgspec.DecodeError:
        raise BackendError("the server did not answer as Chat Completions does") from None
    usage = None
    if (reported := answer.usage) and reported.prompt_tokens:  # Some servers report zeros, which is no report.
        cached = (reported.prompt_tokens_details and reported.prompt_tokens_details.cached_tokens) or 0
        usage = Usage(input=reported.prompt_tokens - cached, cache_read=cached, output=reported.completion_tokens or 0)
    if not answer.choices:
        raise BackendError(f"the server gave no answer: {answer.error or 'no reason'}", usage)
    choice = answer.choices[0]
    if choice.finish_reason in ("length", "content_filter", "error"):
        raise http.unfinished(choice.finish_reason, usage)
    return Completion(text=choice.message.content or "", usage=usage, model=answer.model)
