import pytest

from somtum import config
from somtum.model import SomtumError


def test_a_project_overrides_the_global_value_but_not_the_budget(machine):
    other = machine.repository("other")
    machine.somtum("config", "set", "injection.k", "5", "--global")
    machine.somtum("config", "set", "injection.k", "1")
    machine.somtum("config", "set", "budget.daily_tokens", "50,000")
    assert [machine.json("-C", place, "config", "get", "injection.k") for place in (machine.project, other)] == [1, 5]
    assert machine.json("-C", other, "config", "get", "budget.daily_tokens") == 50_000
    machine.somtum("config", "unset", "injection.k")
    assert machine.somtum("config", "get", "injection.k").stdout == "5\n"


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("injection.kk", "1", "Did you mean injection.k?"),
        ("injection.k", "-1", "injection.k"),
        ("enabled", "perhaps", "bool"),
        ("retrieval.strategy", "magic", "hybrid"),
        ("extraction.backend", "magic", "anthropic"),
        ("privacy.redact_patterns", "(", "regular expression"),
        ("privacy.agents", "claude", "claude-code"),
        ("extraction.base_url", "localhost:1", "http"),
    ],
)
def test_keys_and_values_are_checked(machine, key, value, cause):
    assert cause in machine.refused("config", "set", key, value)
    assert config.written(None) == {}


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("privacy.agents", "codex, gptme", ["codex", "gptme"]),
        ("privacy.redact_patterns", r"[A-Z]{2,4}-\d+", [r"[A-Z]{2,4}-\d+"]),
        ("lessons.dirs", '["a,b", "c"]', ["a,b", "c"]),
        ("extraction.model", "1.10", "1.10"),
        ("cache.enabled", "off", False),
        ("sync.remote", "postgresql://me:123/made-up@127.0.0.1/db", "postgresql://me@127.0.0.1/db"),
    ],
)
def test_values_as_people_type_them(machine, key, value, expected):
    assert "made-up" not in machine.somtum("config", "set", key, value).stdout
    assert machine.json("config", "get", key) == expected


def test_hybrid_without_embeddings_is_never_silent(machine):
    assert "words alone" in machine.somtum("config", "set", "retrieval.embeddings.enabled", "false").stdout
    machine.somtum("config", "set", "retrieval.strategy", "bm25")
    assert "needs embeddings" in machine.refused("config", "set", "retrieval.strategy", "hybrid")
    assert machine.json("config", "get", "retrieval.strategy") == "bm25"
    assert "prompt hook stays local" in machine.somtum("config", "set", "retrieval.strategy", "index").stdout


def test_a_backend_says_who_pays_and_init_again_does_not_change_it(machine):
    first, second = ({"ANTHROPIC_API_KEY": f"made-up-{n}"} for n in (1, 2))
    assert "ANTHROPIC_API_KEY" in machine.somtum("init", "-y", "--backend", "anthropic", env=first).stdout
    before = config.load()
    machine.somtum("init", "-y", env=second)
    assert config.load() == before
    assert b"made-up" not in machine.stored_bytes()


def test_a_misspelt_setting_can_be_unset(machine):
    machine.configure("injection: {kay: 1}")
    assert "kay" in machine.refused("config", "get")
    machine.somtum("config", "unset", "injection.kay", "--global")
    assert machine.json("config", "get", "injection.k") == 3


def test_a_file_as_people_save_it(machine):
    machine.configure("\ufeff# ตั้งค่า\r\n\r\ninjection:\r\n  k: '2'\r\ncache:\r\n#  enabled: false\r\n")
    assert (config.load().injection.k, config.load().cache.enabled) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("injection:\n\tk: 1", "line 2"),
        ("- a list", "key: value"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: &a [*a]\n" + "".join(f"b{n}: *a\n" for n in range(30)), "aliases"),
        ("a: &a {b: *a}", "aliases"),
        ("budget: {daily_tokens: 1}\nbudget: {}", "twice"),
        ("# " + "x" * 1_000_000, "over 1,000,000 bytes"),
    ],
    ids=range(7),
)
def test_a_broken_file_names_its_cause(machine, text, cause):
    machine.configure(text)
    with pytest.raises(SomtumError, match=cause):
        config.load()
