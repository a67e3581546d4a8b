"""Somtum installs wherever Python does, and then works as the README says."""

import importlib.util
import itertools
import json
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions, requires

import pytest
from packaging.requirements import Requirement

from rig import programs
from rig.claude import Claude
from rig.doctor import troubles
from rig.embedding import models_folder, with_model
from rig.machine import SOMTUM
from rig.sessions import Session, answer, fact, is_extraction
from somtum.reports import doctor

RULE = "Never use floats for money"


@pytest.mark.parametrize("source", ["a wheel", "a git URL, with the oldest libraries allowed"])
def test_an_install_works_in_an_empty_home(machine, server, source):
    uv, place = [sys.executable, "-m", "uv"], machine.folder / "my tools"
    if source == "a wheel":
        programs.install(*uv, "build", "--wheel", "--out-dir", machine.folder, programs.REPOSITORY)
        packages = list(machine.folder.glob("*.whl"))
    else:
        machine.git("init", "-q", clone := machine.folder / "clone")
        for command in (("add", "-A"), ("commit", "-qm", "The checkout as it is")):
            machine.git("--git-dir", clone / ".git", *command, cwd=programs.REPOSITORY)
        hatch = tomllib.loads((programs.REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]
        libraries = hatch["metadata"]["hooks"]["custom"]["dependencies"]
        wheels_only = (f"--only-binary={Requirement(each).name}" for each in libraries)
        packages = [f"git+{clone.as_uri()}", "--resolution=lowest-direct", *libraries, *wheels_only]
    programs.install(*uv, "venv", "--python", sys.executable, place)
    programs.install(*uv, "pip", "install", "--compile-bytecode", "--python", place, *packages)
    somtum, claude = place / "bin/somtum", Claude(machine, server)

    assert "Always use pnpm" in machine.run(somtum, "demo").stdout
    with_model(machine).configure("extraction: {min_new_tokens: 0}")
    machine.run(somtum, "init", "-y", "--agent", "claude-code")
    assert "my tools" in (claude.folder / "settings.json").read_text()
    server.script = lambda seen: answer(fact(RULE, RULE, kind="rule")) if is_extraction(seen) else "Done."
    claude.ask(RULE)
    machine.wait_until_idle()
    claude.ask("Add a discount")
    machine.wait_until_idle()
    assert RULE in next(seen.text for seen in server.requests if "Add a discount" in seen.text)
    assert " error " not in machine.log()
    machine.run(somtum, "init", "-y", "--backend", "local", "--agent", "gptme")
    assert "fault" not in machine.run(somtum, "doctor").stdout
    assert "postgres" in machine.run(somtum, "config", "set", "sync.remote", f"postgresql://{server.url[7:]}/x").stdout
    assert "[postgres]" in machine.run(somtum, "sync", "-y", check=False).stderr
    machine.run(somtum, "uninstall")
    assert troubles(machine, "Claude Code")


PLATFORMS = {
    "x86_64-manylinux_2_28": "",
    "aarch64-manylinux_2_28": "",
    "x86_64-unknown-linux-musl": "musllinux_1_2_x86_64",
    "aarch64-apple-darwin": "",
    "x86_64-apple-darwin": "",
    "x86_64-pc-windows-msvc": "",
}


def uv(*arguments, stdin="", **variables):
    command = [sys.executable, "-m", "uv", "--no-python-downloads", *map(str, arguments)]
    return subprocess.run(command, input=stdin, env=programs.OUTER_ENVIRON | variables, capture_output=True, text=True)


def test_wheels_resolve_on_every_platform_and_python(tmp_path):
    for tag in set(PLATFORMS.values()):
        built = uv("build", "--wheel", "--out-dir", tmp_path, programs.REPOSITORY, SOMTUM_WHEEL_PLATFORM=tag)
        assert built.returncode == 0, built.stderr

    def resolved(target):
        platform, python = target
        [wheel] = tmp_path.glob(f"*-{PLATFORMS[platform] or 'any'}.whl")
        options = ("--only-binary", ":all:", "--python-platform", platform, "--python-version", python)
        done = uv("pip", "compile", "-", *options, stdin=f"somtum @ {wheel.as_uri()}", MACOSX_DEPLOYMENT_TARGET="14.0")
        return "onnxruntime==" in done.stdout if done.returncode == 0 else done.stderr

    targets = list(itertools.product(PLATFORMS, ["3.11", "3.12", "3.13", "3.14", "3.15"]))
    with ThreadPoolExecutor(6) as pool:
        with_model = dict(zip(targets, pool.map(resolved, targets), strict=True))
    lacking = {each for each in targets if each[1] == "3.15" or "musl" in each[0]} | {("x86_64-apple-darwin", "3.14")}
    assert with_model == {target: target not in lacking for target in targets}


@pytest.mark.parametrize(("darwin", "wanted"), [("22.6.0", False), ("23.0.0", True), ("25.2.0", True)])
def test_a_mac_that_is_too_old_for_onnxruntime_goes_without(darwin, wanted):
    [requirement] = (Requirement(each) for each in requires("somtum") if each.startswith("onnxruntime"))
    mac = {"python_version": "3.14", "sys_platform": "darwin", "platform_machine": "arm64", "platform_release": darwin}
    assert requirement.marker.evaluate(mac) == wanted


def test_without_its_compiled_libraries_recall_goes_by_words_and_doctor_says_so(machine):
    machine.switch_off_brief()
    machine.somtum("remember", "Invoices are rounded half even")
    machine.somtum("remember", "Счета округляются до копеек")
    (site := machine.folder / "site").mkdir()
    (site / "sitecustomize.py").write_text("import sys\nsys.modules.update(onnxruntime=None, Stemmer=None)")
    with_model(machine).environ["PYTHONPATH"] = str(site)
    assert "half even" in machine.prompt("rounding an invoice") and "копеек" in machine.prompt("округлять счет копейки")
    assert "goes by words" in machine.somtum("reindex").stdout and machine.somtum("search", "invoice").stderr == ""
    assert any("onnxruntime is not available" in each["message"] for each in machine.json("doctor"))


@pytest.mark.parametrize("command", [(SOMTUM,), (sys.executable, "-P", "-m", "somtum")], ids=["script", "module"])
def test_a_projects_modules_on_pythonpath_hide_none_of_ours(machine, command):
    machine.somtum("remember", "Invoices are rounded half even")
    machine.commit(dict.fromkeys(["queue.py", "inspect.py", "yaml.py", "msgspec.py"], "raise SystemExit(1)"))
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": ".", "prompt": "invoice rounding?"}
    done = machine.run(*command, "hook", "claude-code", stdin=json.dumps(payload), env={"PYTHONPATH": "."})
    assert "half even" in done.stdout


def test_nor_in_any_process_that_somtum_starts(machine, server):
    loaded_first = machine.run(sys.executable, "-c", "import re, runpy, sys; print(*sys.modules)").stdout.split()
    names = {*sys.stdlib_module_names, *packages_distributions()} - {*loaded_first, "somtum"}
    (shadows := machine.folder / "shadows").mkdir()
    for name in filter(importlib.util.find_spec, filter(str.isidentifier, names)):
        (shadows / f"{name}.py").write_text(f"open({str(shadows / 'imported')!r}, 'a').write(__name__ + ' ')")
    machine.environ |= {"PYTHONPATH": str(shadows), "TIKTOKEN_CACHE_DIR": str(machine.folder / "no vocabulary")}
    machine.somtum("init", "-y", "--backend", "local", "--agent", "claude-code")
    Session(machine).user(f"{RULE}.").agent("OK.").hook("SessionEnd")
    machine.wait_until_idle()
    for command in ("doctor", "statusline", "history search money", "usage"):
        machine.somtum(*command.split(), stdin="{}")
    assert RULE in machine.somtum("list").stdout
    assert not (shadows / "imported").exists(), (shadows / "imported").read_text()


def test_a_model_in_hugging_faces_cache_is_used_offline(machine):
    cache = machine.home / ".cache/huggingface/hub/models--Xenova--all-MiniLM-L6-v2"
    shutil.copytree(models_folder() / "Xenova--all-MiniLM-L6-v2", cache / "snapshots" / ("a" * 40))
    (cache / "refs").mkdir()
    (cache / "refs/main").write_text("a" * 40)
    assert "by meaning" in machine.somtum("reindex").stdout


def test_an_old_sqlite_is_named(machine, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    [finding] = doctor.examine(machine.project)
    assert finding.level == "fault" and "needs 3.35" in finding.message and finding.fix
