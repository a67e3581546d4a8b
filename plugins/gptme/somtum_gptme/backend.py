"""The `gptme-cli` backend: `gptme-util llm generate`, which loads no tools and writes no conversation."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum import BackendError, Call, Completion, Payer, SomtumError, Usage
from somtum.kit import calling, jsonl, processes
from somtum_gptme import messages, provider, tools

_MODEL = "GPTME_MODEL"
_FRUGAL = {"GPTME_LLM_MAX_RETRIES": "1", "GPTME_REASONING": "0", "GPTME_TIKTOKEN_TIMEOUT": "0", "NO_COLOR": "1"}
_REFUSED = re.compile(r"Error code: (?:4\d\d|529)|^Usage: |not set in env|^KeyError", re.MULTILINE)


class _Answer(Struct):
    content: str
    model: str | None = None
    usage: messages.Counts | None = None


class _Recommended(Struct):
    provider: str
    model: str = ""
    summary_model: str = ""


_ANSWER = msgspec.json.Decoder(_Answer)
_RECOMMENDED = msgspec.json.Decoder(list[_Recommended])


def payer(environ: Mapping[str, str]) -> Payer:
    program = _program(environ)
    chosen = provider.chosen(environ)
    model = _small_model(program, chosen, environ)
    return Payer(
        auth=chosen.auth,
        endpoint=chosen.endpoint,
        program=program,
        key_variable=chosen.key_variable,
        environment={**chosen.environment, _MODEL: model},
    )


def complete(call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
    system = call.system
    if call.schema:
        system += f"\n\nAnswer with nothing but JSON of this schema:\n{json.dumps(call.schema)}"
    command = [
        *(str(payer.program), "llm", "generate", "--output-format=json", f"--system={system}"),
        *(f"--model={_at_provider(model, payer.environment[_MODEL])}", f"--max-tokens={call.max_output}"),
    ]
    # This variable says where gptme's stored keys are, so only the recorded one may count.
    environ = {name: value for name, value in environ.items() if name != "XDG_CONFIG_HOME"} | payer.environment
    done = _run(command, environ, call.timeout, call.prompt)
    answer = jsonl.decode(done.stdout.strip().rpartition("\n")[2].encode(), _ANSWER)
    if done.returncode or answer is None:
        output = done.stderr.strip() or done.stdout.strip() or f"gptme said nothing, with status {done.returncode}."
        raise BackendError(output.rpartition("\n")[2], Usage() if _REFUSED.search(output) else None)
    return Completion(
        text=tools.without_reasoning(answer.content).strip(),
        usage=answer.usage.tokens if answer.usage else None,
        model=answer.model and messages.bare_model(answer.model),
    )


def _at_provider(model: str | None, recorded: str) -> str:
    """`extraction.model` chooses among the recorded provider's models, and never another provider."""
    prefix = recorded.partition("/")[0] + "/"
    return prefix + model.removeprefix(prefix) if model else recorded


def _program(environ: Mapping[str, str]) -> str:
    found = shutil.which("gptme-util", path=environ.get("PATH"))
    if not found and (gptme := shutil.which("gptme", path=environ.get("PATH"))):
        found = shutil.which("gptme-util", path=Path(gptme).resolve().parent)
    if not found:
        raise SomtumError("gptme-util is not on the PATH. Install gptme, or choose another extraction.backend.")
    return str(Path(found).absolute())


def _small_model(program: str, chosen: provider.Provider, environ: Mapping[str, str]) -> str:
    """The one that gptme uses for titles and summaries. Where it has none, the user's own."""
    listing = _run([program, "models", "recommended", "--format=json"], environ, timeout=60).stdout
    rows = jsonl.decode(listing.encode(), _RECOMMENDED) or []
    row = next((row for row in rows if row.provider == chosen.name), _Recommended(chosen.name))
    model = row.summary_model or (chosen.model and f"{chosen.name}/{chosen.model}") or row.model
    if not model:
        raise SomtumError(f'gptme has no model for "{chosen.name[:40]}". Set models.default in its config.toml.')
    return model


def _run(
    command: list[str], environ: Mapping[str, str], timeout: float, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    with calling.in_empty_folder("gptme-util") as folder:
        environ = {**environ, **_FRUGAL, "PYTHONUTF8": "1"}
        return processes.run(command, stdin=stdin, timeout=timeout, environ=environ, directory=folder)
