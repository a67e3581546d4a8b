"""The references say what the code does."""

import re
import tomllib

import click
import msgspec
import pytest

from rig.programs import REPOSITORY
from somtum import config
from somtum.cli.main import somtum
from somtum.settings import Settings

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def rows(page, before):
    """The first two cells of the rows that start with a name in code type."""
    text = (REPOSITORY / "docs/reference" / page).read_text(encoding="utf-8").partition(before)[0]
    return dict(re.findall(r"^\| `([^`]+)`[^|]*\| ?([^|]*?) ?\|", text, re.MULTILINE))


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]


def test_the_command_reference_has_every_command_and_option():
    def options(command):
        given = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
        return {name for each in given for name in (max(each.opts, key=len), *each.secondary_opts)}

    documented = {name: set(re.findall("`(.+?)`", cell)) for name, cell in rows("commands.md", "## JSON").items()}
    assert documented == {name: options(command) for name, command in commands(somtum)}


def test_help_fits_eighty_columns():
    for name, command in [("", somtum), *commands(somtum)]:
        text = command.get_help(click.Context(command, info_name=f"somtum {name}", terminal_width=80))
        assert max(map(len, text.splitlines())) <= 80, name


def test_the_settings_reference_has_every_key_and_default():
    defaults = config.flattened(msgspec.to_builtins(Settings()))
    documented = rows("settings.md", "## Environment")
    assert documented.keys() == defaults.keys()
    del defaults["file_gating.exclude_globs"]  # Too long to list.
    for key, value in defaults.items():
        assert documented[key] == f"`{msgspec.json.encode(value).decode().strip(chr(34))}`", key


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_picture_of_the_layers_is_the_import_contract():
    contracts = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    picture = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8").split("```")[1]
    assert [line.partition("  ")[0] for line in picture.strip().splitlines()] == contracts[0]["layers"]
