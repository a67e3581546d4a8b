"""The `gptme-cli` backend: `gptme-util llm generate`, which loads no tools and writes no conversation."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import BackendError, Completion, Payer, Settings, SomtumError, Usage
from somtum.kit import jsonl, processes
from somtum.kit.backend import CommandBackend, Done, Job, complaint, empty_folder
from somtum_gptme import messages, provider, tools

_MODEL = "GPTME_MODEL"
_FRUGAL = {"GPTME_LLM_MAX_RETRIES": "1", "GPTME_REASONING": "0", "GPTME_TIKTOKEN_TIMEOUT": "0"}
_FRUGAL |= {"NO_COLOR": "1", "PYTHONUTF8": "1"}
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


class Runner(CommandBackend):
    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        program, chosen = _program(environ), provider.chosen(environ)
        return Payer(
            auth=chosen.auth,
            endpoint=chosen.endpoint,
            program=program,
            key_variable=chosen.key_variable,
            environment={**chosen.environment, _MODEL: _small_model(program, chosen, environ)},
        )

    def run(self, job: Job) -> Completion:
        call, recorded = job.call, job.payer.environment
        schema = f"\n\nAnswer with nothing but JSON of this schema:\n{json.dumps(call.schema)}" if call.schema else ""
        arguments = ["llm", "generate", "--output-format=json", f"--system={call.system}{schema}"]
        arguments += [f"--model={_at_provider(job.model, recorded[_MODEL])}", f"--max-tokens={call.max_output}"]
        # This variable says where gptme's stored keys are, so only the recorded one may count.
        job = replace(job, environ={name: value for name, value in job.environ.items() if name != "XDG_CONFIG_HOME"})
        return _completion(job.run(*arguments, stdin=call.prompt, variables=recorded | _FRUGAL))


def _completion(done: Done) -> Completion:
    answer = jsonl.decode(done.stdout.strip().rpartition("\n")[2].encode(), _ANSWER)
    if done.returncode or answer is None:
        output = complaint(done)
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
    with empty_folder(program) as folder:
        command = [program, "models", "recommended", "--format=json"]
        listing = processes.run(command, timeout=60, environ={**environ, **_FRUGAL}, directory=folder).stdout
    rows = jsonl.decode(listing.encode(), _RECOMMENDED) or []
    row = next((row for row in rows if row.provider == chosen.name), _Recommended(chosen.name))
    model = row.summary_model or (chosen.model and f"{chosen.name}/{chosen.model}") or row.model
    if not model:
        raise SomtumError(f'gptme has no model for "{chosen.name[:40]}". Set models.default in its config.toml.')
    return model
