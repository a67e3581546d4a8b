"""The backends that call an HTTP API directly. This module is their plugin."""

from somtum.hookspecs import Backend, hookimpl


@hookimpl
def somtum_backends() -> list[Backend]:
    from somtum.llm.backends import anthropic, openai

    return [anthropic.Anthropic(), openai.OpenAI()]
