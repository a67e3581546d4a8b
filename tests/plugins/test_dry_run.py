import pytest

from somtum import registry


@pytest.mark.parametrize("name", registry.harnesses())
def test_a_dry_run_names_exactly_the_files_that_init_changes(machine, name):
    def files():
        return {path for path in machine.home.rglob("*") if path.is_file()}

    def named():
        printed = machine.somtum("init", "--agent", name, "--dry-run").stdout.partition("It will change these files:")[
            2
        ]
        return [line.strip().removesuffix(" (Somtum's own settings and data)") for line in printed.strip().splitlines()]

    before, planned = files(), named()
    assert files() == before
    machine.somtum("init", "--agent", name, "--backend", "local", "-y")
    assert {next((each for each in planned if path.is_relative_to(each)), path) for path in files() - before} == {
        *planned
    }
    assert named() == [str(machine.somtum_home)]
