"""Offers the HTTP backends. `local` makes no model call, so capture runs it without the spending door."""

from somtum.hookspecs import Backend, hookimpl


@hookimpl
def somtum_backends() -> list[Backend]:
    from somtum.backends.anthropic import Anthropic
    from somtum.backends.openai import OpenAI

    return [Anthropic(), OpenAI()]
