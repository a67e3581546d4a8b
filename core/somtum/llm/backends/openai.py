"""Any server that speaks OpenAI's Chat Completions, local and keyless ones too."""

import json
from collections.abc import Mapping
from typing import Any

from somtum.hookspecs import Backend
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string
from somtum.llm.backends import http
from somtum.model import BackendError, Call, Completion, Usage
from somtum.settings import Payer, Settings

_OPENAI = "https://api.openai.com/v1"
_KEY = "OPENAI_API_KEY"
_MAX_BYTES = 8_000_000


class OpenAI(Backend):
    name = "openai"
    default_model: str | None = "gpt-6-luna"
    account_variables = "(?:AZURE_)?OPENAI_.*"
    allowed_variables = ""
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
                status, reply, retry_after = _post(f"{url}/chat/completions", key, body, call.timeout)
                answer, text = jsonl.decode(reply, jsonl.ANYTHING), reply.decode(errors="replace")
                if status == 200:
                    return _completion(answer)
                if status not in (400, 422, 500, 501) or not _adapt(body, text):
                    raise http.refusal(status, answer or text, retry_after)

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


def _post(url: str, key: str | None, body: dict[str, Any], timeout: float) -> tuple[int, bytes, str | None]:
    import httpx2

    headers = {"User-Agent": "somtum"} | ({"Authorization": f"Bearer {key}"} if key else {})
    try:
        # It follows no redirect, which would take the key to another host.
        with httpx2.stream("POST", url, json=body, headers=headers, timeout=timeout) as response:
            return response.status_code, next(response.iter_bytes(_MAX_BYTES), b""), response.headers.get("retry-after")
    except httpx2.TransportError as error:
        raise http.connection_failure(url, error) from None


def _completion(answer: object) -> Completion:
    if not isinstance(answer, dict):
        raise BackendError("the server did not answer as Chat Completions does")
    reported, usage = mapping(answer, "usage"), None
    if sent := count(reported.get("prompt_tokens")):  # Some servers report zeros, which is no report.
        details, output = mapping(reported, "prompt_tokens_details"), count(reported.get("completion_tokens"))
        read, written = count(details.get("cached_tokens")), count(details.get("cache_write_tokens"))
        usage = Usage(input=max(sent - read - written, 0), cache_read=read, cache_write=written, output=output)
    match answer.get("choices"):
        case [{"finish_reason": "length" | "content_filter" | "error" as reason}, *_]:
            raise http.unfinished(reason, usage)
        case [{"message": {"refusal": str(words)}}, *_] if words:
            raise http.unfinished("refusal", usage)
        case [{"message": dict(message)}, *_]:
            model = string(answer.get("model")) or None
            return Completion(text=string(message.get("content")), usage=usage, model=model)
    raise BackendError(f"the server gave no answer: {answer.get('error') or 'no reason'}", usage)
