"""The `gemini-cli` backend: one bare request through the user's own Gemini."""

import json
import re

from somtum import BackendError, Completion
from somtum.kit import jsonl
from somtum.kit.backend import CommandBackend, Job, complaint, summed
from somtum.kit.fields import count, mapping, string
from somtum_gemini import conversation, route
from somtum_gemini.harness import folder

_BARE = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": []},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False, "fileName": "none.md"},
    "general": {"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"maxSessionTurns": 1, "disableLoopDetection": True},  # It would ask again after what looks like a loop.
    "privacy": {"usageStatisticsEnabled": False},
}
_BEFORE_OBJECT = re.compile(r"^(?:\[ERROR\] )?(?=\{$)", re.MULTILINE)
_LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "installation_id")


class Runner(CommandBackend):
    program = "gemini"

    def run(self, job: Job) -> Completion:
        """A home with nothing but the login has no hooks, servers or instructions, and the session goes with it."""
        limit = {"generateContentConfig": {"maxOutputTokens": job.call.max_output}}
        settings = _BARE | {
            "security": {"auth": mapping(route.settings(job.environ, None)[1], "security", "auth")},
            "modelConfigs": {"customOverrides": [{"match": {"overrideScope": "core"}, "modelConfig": limit}]},
        }
        job.file("home/.gemini/settings.json", json.dumps(settings))
        job.file(".gemini/.env", "")  # Or it would look for one in the folders above.
        for name in _LOGIN_FILES:
            if (file := folder(job.environ) / name).is_file():
                job.file(f"home/.gemini/{name}", file.read_text(encoding="utf-8"))
        variables = {
            "GEMINI_CLI_HOME": str(job.folder / "home"),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_SYSTEM_MD": job.file("system.md", job.instructions),
            "NO_BROWSER": "true",
        }
        arguments = ["-o", "json", "--allowed-mcp-server-names", "none", *(["-m", job.model] if job.model else [])]
        # An @path would send that file, and a leading slash would run a command.
        done = job.run(*arguments, stdin="Input:\n" + job.call.prompt.replace("@", "\\@"), variables=variables)
        result = _printed(done.stdout) or _printed(done.stderr)
        models = mapping(result, "stats", "models")
        usage = summed(conversation.usage(mapping(each, "tokens"), "prompt", "candidates") for each in models.values())
        if done.returncode or result.get("error") or not (answer := string(result.get("response"))):
            refused = count(mapping(result, "error").get("code")) >= 400
            message = string(mapping(result, "error").get("message")) or complaint(done)
            raise BackendError(message, usage if usage.total or refused else None)
        answer = re.sub(r"\\+@", "@", answer)  # The model saw the backslashes, and may quote them.
        return Completion(text=answer, usage=usage if usage.total else None, model=next(iter(models), None))


def _printed(output: str) -> dict[str, object]:
    """The object that ends the output, after any warnings."""
    start = max((found.end() for found in _BEFORE_OBJECT.finditer(output)), default=0)
    return jsonl.decode(output[start:].encode(), jsonl.OBJECT) or {}
