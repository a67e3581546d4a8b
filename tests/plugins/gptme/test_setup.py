import ast
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from somtum import SomtumError
from somtum.runtime import installation
from somtum_gptme import install

OURS = install.SEARCH_PATH
FILES = [
    '# mine\n[env]\nMODEL = "local/x"\n',
    '[user]\nname = "สมชาย"',
    '\ufeff[user]\r\nname = "A"\r\n\r\n',
    "[plugins]\npaths = []\nenabled = []\n\n[env]\n",
    '[plugins]\nenabled = ["other"] # only these\n\n[env]\n',
    '[plugins]\npaths = [\n  "~/a", # first\n  "~/b",\n]\nenabled = ["a", "b"]\n',
    'plugins = { paths = ["~/a"] }\n',
    'plugins.enabled = ["a"]\n[env]\n',
    "[plugins.other]\nlevel = 1\n",
]


@pytest.fixture
def setup(machine, monkeypatch):
    monkeypatch.chdir(machine.project)
    return installation.setup()


@pytest.fixture
def settings(machine):
    path = machine.home / ".config/gptme/config.toml"
    path.parent.mkdir(parents=True)
    return path


def plugins(path):
    return tomllib.loads(path.read_text(encoding="utf-8-sig")).get("plugins", {})


@pytest.mark.parametrize("text", FILES)
def test_installing_twice_adds_one_entry_and_uninstalling_restores_the_file(harness, setup, settings, text):
    settings.write_bytes(text.encode())
    before = plugins(settings)
    harness.install(setup)
    harness.install(setup)
    allowed = {"enabled": [*before["enabled"], install.PLUGIN]} if before.get("enabled") else {}
    assert plugins(settings) == before | {"paths": [*before.get("paths", []), OURS]} | allowed
    harness.uninstall(setup)
    assert settings.read_bytes() == text.encode()
    assert list(settings.parent.iterdir()) == [settings] and not harness.installed()


def test_a_file_that_init_made_goes_again_unless_the_user_added_to_it(harness, setup, settings):
    harness.install(setup)
    harness.uninstall(setup)
    assert not settings.exists()
    harness.install(setup)
    settings.write_text(settings.read_text() + 'enabled = ["mine"]\n')
    harness.uninstall(setup)
    assert plugins(settings) == {"enabled": ["mine"]}


def test_the_entry_goes_where_it_counts_and_through_a_symlink(harness, setup, settings, tmp_path):
    dotfile = tmp_path / "dotfile"
    dotfile.write_text('[plugins]\npaths = ["~/a"]\n')
    settings.with_name("config.local.toml").symlink_to(dotfile)
    harness.install(setup)
    assert plugins(dotfile) == {"paths": ["~/a", OURS]} and not settings.exists()


@pytest.mark.parametrize("text", ["[plugins\n", '[plugins]\npaths = "a"\n', "plugins = 3\n"])
def test_a_broken_file_is_named_and_left_alone(harness, setup, settings, text):
    settings.write_text(text)
    with pytest.raises(SomtumError, match=r"config\.toml"):
        harness.install(setup)
    assert settings.read_text() == text and not harness.installed()


def test_each_fault_is_found_and_init_mends_it(harness, setup, settings, tmp_path):
    copy = Path(OURS, install.PLUGIN).expanduser()
    for words, damage in [
        ("not this version", lambda: (copy / "hooks" / "old.py").write_text("")),
        ("does not name", lambda: settings.write_text("")),
        ("leaves the plugin out", lambda: settings.write_text(settings.read_text() + 'enabled = ["a"]\n')),
        ("cannot run", lambda: harness.install(replace(setup, command=(str(tmp_path / "gone"),)))),
        ("another home", lambda: harness.install(replace(setup, home=tmp_path))),
    ]:
        harness.install(setup)
        damage()
        [finding] = harness.check(setup)
        assert words in finding.message and finding.fix == "somtum init --agent gptme"
    harness.install(setup)
    assert [finding.level for finding in harness.check(setup)] == ["ok"]


def test_a_projects_allowlist_is_found(harness, setup, machine):
    harness.install(setup)
    (machine.project / "gptme.toml").write_text('[plugins]\nenabled = ["theirs"]\n')
    [finding] = harness.check(setup)
    assert "gptme.toml" in finding.message and install.PLUGIN in finding.fix
    elsewhere = machine.somtum("-C", machine.project, "doctor", cwd=machine.home, check=False)
    assert "switches the plugin off" in elsewhere.stdout


def test_lone_carriage_returns_do_not_stop_the_installer(harness, setup, machine):
    path = machine.home / ".config/gptme/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b'[plugins]\rpaths = ["~/theirs"]\r')
    harness.install(setup)
    assert f'["~/theirs", "{install.SEARCH_PATH}"]' in path.read_text()


def test_the_copy_needs_only_python_3_10_and_gptme(harness, setup):
    harness.install(setup)
    sources = list(Path(OURS).expanduser().rglob("*.py"))
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 10)))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"gptme"}


def test_a_path_with_a_space_and_another_home_work_and_conversations_outlive_uninstall(harness, setup, gptme, machine):
    program, home = machine.folder / "my tools" / "somtum", machine.folder / "my home"
    program.parent.mkdir()
    shutil.copy(machine.bin / "somtum", program)
    machine.somtum("remember", "Deploy with fly from the release branch", env={"SOMTUM_HOME": str(home)})
    harness.install(replace(setup, command=(str(program),), home=home))
    gptme.ask("How do we deploy the release branch?", name="chat")
    assert "with fly" in gptme.steps()[0].text and not machine.somtum_home.exists()

    harness.uninstall(setup)
    gptme.ask("And staging?", name="chat")
    assert "And staging?" in gptme.steps()[-1].text
