"""The `copilot-cli` backend: one bare request through the user's own Copilot."""

import json
import re
from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from somtum import BackendError, Completion, Payer, Route, Usage
from somtum.kit import jsonfile
from somtum.kit.backend import CommandBackend, Job, complaint
from somtum.kit.fields import mapping
from somtum_copilot import transcript
from somtum_copilot.harness import folder

_FLAGS = (
    *("--silent", "--no-custom-instructions", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"),
    *("--no-remote-export", "--disable-client-telemetry", "--available-tools=none"),  # An empty list means all.
)
_OF_THE_LOGIN = re.compile("logged|token|auth", re.IGNORECASE)


class Runner(CommandBackend):
    program = "copilot"
    bundled = (".local/bin/copilot",)

    def payer_on(self, route: Route, environ: Mapping[str, str]) -> Payer:
        """A provider of the user's own may serve no model but theirs."""
        model = route.options.get("COPILOT_MODEL") or route.options.get("COPILOT_PROVIDER_MODEL_ID")
        return replace(super().payer_on(route, environ), model=model)

    def run(self, job: Job) -> Completion:
        """A home with nothing but the login has no hooks, servers or plugins, and the session goes with it."""
        config = jsonfile.load(folder(job.environ) / "config.json", comments=True)
        job.file("home/config.json", json.dumps({key: config[key] for key in filter(_OF_THE_LOGIN.search, config)}))
        job.file("home/settings.json", json.dumps({"disableAllHooks": True}))
        report = job.folder / "usage.json"
        variables = {
            "COPILOT_HOME": str(job.folder / "home"),
            "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS": str(job.call.max_output),
        }
        arguments = [*_FLAGS, "--usage-output-file", str(report), *(["--model", job.model] if job.model else [])]
        done = job.run(*arguments, stdin=f"{job.instructions}\n\n{job.call.prompt}", variables=variables)
        models = mapping(jsonfile.load(report), "modelMetrics")
        counts = sum((Counter(transcript.usage(mapping(each, "usage"))) for each in models.values()), Counter[str]())
        if done.returncode or not done.stdout.strip():
            raise BackendError(complaint(done), Usage(**counts) if report.exists() else None)
        return Completion(
            text=done.stdout.strip(), usage=Usage(**counts) if counts else None, model=next(iter(models), None)
        )
