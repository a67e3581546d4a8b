"""Anthropic's API, through its SDK, which takes seconds to import and so waits for a call."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from somtum.hookspecs import Backend
from somtum.kit.fields import messages_usage
from somtum.kit.routes import fingerprint
from somtum.llm.backends import http
from somtum.model import BackendError, Call, Completion, Usage
from somtum.settings import Payer, Route, Settings

_KEY, _TOKEN = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
_HEADERS, _ANTHROPIC = "ANTHROPIC_CUSTOM_HEADERS", "https://api.anthropic.com"


@contextmanager
def _own_headers(environ: Mapping[str, str]) -> Iterator[None]:
    """The SDK reads them from the process whatever it is given, and they can name another account."""
    before = os.environ.get(_HEADERS, "")
    os.environ[_HEADERS] = environ.get(_HEADERS, "")
    try:
        yield
    finally:
        os.environ[_HEADERS] = before


class Anthropic(Backend):
    name = "anthropic"
    default_model: str | None = "claude-haiku-5-5"
    account_variables = "ANTHROPIC_.*"
    allowed_variables = ""
    overhead = 300  # The API explains a schema to the model in a prompt of its own.

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        url = settings.extraction.base_url or environ.get("ANTHROPIC_BASE_URL") or _ANTHROPIC
        variable = _TOKEN if environ.get(_TOKEN) and not environ.get(_KEY) else _KEY
        # A gateway's headers are recorded with it, and go to no other server.
        headers = environ.get(_HEADERS) if url == environ.get("ANTHROPIC_BASE_URL", _ANTHROPIC) else None
        route = Route(account="key", keys={_HEADERS: fingerprint(headers)}) if headers else None
        return Payer(auth="key", endpoint=http.endpoint(url), key_variable=variable, route=route)

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        import anthropic

        key = environ[payer.key_variable or _KEY]
        output: dict[str, Any] = {"format": {"type": "json_schema", "schema": call.schema}} if call.schema else {}
        if model == self.default_model:  # Thinking is billed as output. Older models refuse the setting.
            output["effort"] = "low"
        options: dict[str, Any] = {"output_config": output} if output else {}

        def request() -> Completion:
            with _own_headers(environ):
                client = anthropic.Anthropic(
                    api_key=None if payer.key_variable == _TOKEN else key,
                    auth_token=key if payer.key_variable == _TOKEN else None,
                    base_url=payer.endpoint,
                    max_retries=0,
                    timeout=call.timeout,
                    open_telemetry=False,
                    http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
                )
            with client:
                message = client.messages.create(
                    model=model or "",
                    max_tokens=call.max_output,
                    system=call.system,
                    messages=[{"role": "user", "content": call.prompt}],
                    **options,
                )
            if not isinstance(message, anthropic.types.Message) or message.content is None:
                raise BackendError(f"{payer.endpoint} did not answer as the Messages API does")
            # The SDK checks nothing, and a gateway may leave any of it out.
            reported = message.usage.to_dict(warnings=False) if message.usage else {}
            usage = None if reported.get("input_tokens") is None else Usage(**messages_usage(reported))
            if message.stop_reason not in (None, "end_turn", "stop_sequence"):
                raise http.unfinished(str(message.stop_reason), usage)
            text = "".join(block.text for block in message.content if block.type == "text")
            return Completion(text=text, usage=usage, model=message.model)

        try:
            return http.within(call.timeout, request)
        except anthropic.APIStatusError as error:
            raise http.refusal(error.status_code, error.body, error.response.headers.get("retry-after")) from None
        except anthropic.APIConnectionError as error:
            raise http.connection_failure(payer.endpoint, error.__cause__ or error) from None
