"""Register the HTTP backends. `local` is no backend here, since it makes no model call."""

from somtum.hookspecs import Backend, hookimpl


@hookimpl
def somtum_backends() -> list[Backend]:
    from somtum.llm.backends.anthropic import Anthropic
    from somtum.llm.backends.openai import OpenAI

    return [Anthropic(), OpenAI()]
