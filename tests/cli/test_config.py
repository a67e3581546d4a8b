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
        ("enabled", "perhaps", "true or false"),
        ("budget.daily_tokens", "300.000", "whole number"),
        ("injection.k", "1:30", "whole number"),
        ("prices.mine", "{input:3, output:15}", "{input: 3"),
        ("prices.mine", "{input: 1,5, output: 2}", "{input: 3"),
        ("extraction.model", "null", "config unset"),
        ("sync.remote", "none", "config unset"),
        ("privacy.redact_patterns", r'["ACME\d+", "CORP\d+"]', "backslash doubled"),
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
        ("injection.k", "010", 10),
        ("sync.remote", "postgresql://me:123/made-up@127.0.0.1/db", "postgresql://me@127.0.0.1/db"),
    ],
)
def test_values_as_people_type_them(machine, key, value, expected):
    assert "made-up" not in machine.somtum("config", "set", key, value).stdout
    assert machine.json("config", "get", key) == expected


def test_a_projects_patterns_add_to_the_global_ones(machine):
    machine.somtum("config", "set", "privacy.redact_patterns", r"ACME-\d+", "--global")
    machine.somtum("config", "set", "privacy.redact_patterns", "first")
    assert '["first"]' in machine.somtum("config", "set", "privacy.redact_patterns", r"CORP-\d+").stdout
    assert machine.json("remember", "ACME-1 or CORP-2 first")["title"] == "[redacted] or [redacted] first"


def test_a_project_can_allow_all_agents_again(machine):
    machine.somtum("config", "set", "privacy.agents", "codex", "--global")
    machine.somtum("config", "set", "privacy.agents", "all")
    assert machine.json("config", "get", "privacy.agents") is None
    assert machine.json("config", "get", "privacy.agents", "--global") == ["codex"]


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


@pytest.mark.parametrize("text", ["injection: {kay: 1}", "injecton: {k: 1}", "injection: {k:1}", "injection: {k: a}"])
@pytest.mark.parametrize("own", [False, True])
def test_a_bad_setting_comes_with_the_command_that_drops_it_alone(machine, project, text, own):
    machine.configure("cache: {enabled: false}\n" + (f"projects:\n  '{project.id}':\n    " if own else "") + text)
    machine.run("sh", "-c", machine.refused("config", "get").rpartition("or run: ")[2])
    assert config.written(None) == {"cache": {"enabled": False}}


def test_a_file_as_people_save_it(machine):
    machine.configure("\ufeff# ตั้งค่า\r\n\r\ninjection:\r\n  k: '2'\r\ncache:\r\n#  enabled: false\r\n")
    assert (config.load().injection.k, config.load().cache.enabled) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("injection:\n\tk: 1", "line 2.*tabs"),
        ("projects: {/src/secret: {enabled: false}}", "not a project's id"),
        ("projects: {" + "a" * 24 + ": {budget: {daily_tokens: 1}}}", "always global"),
        ("- a list", "key: value"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: &a [*a]\n" + "".join(f"b{n}: *a\n" for n in range(30)), "aliases"),
        ("a: &a {b: *a}", "aliases"),
        ("budget: {daily_tokens: 1}\nbudget: {}", "twice"),
        ("# " + "x" * 1_000_000, "over 1,000,000 bytes"),
    ],
    ids=range(9),
)
def test_a_broken_file_names_its_cause(machine, text, cause):
    machine.configure(text)
    with pytest.raises(SomtumError, match=cause):
        config.load()


@pytest.mark.parametrize("key", ["backend", "base_url"])
def test_a_payer_does_not_outlive_the_setting_that_chose_it(machine, project, key):
    ours, theirs = "http://127.0.0.1:1/ours", "http://127.0.0.1:1/theirs"
    machine.somtum("config", "set", "extraction.backend", "openai", "--global", env={"OPENAI_BASE_URL": ours})
    value = {"backend": "openai", "base_url": theirs}[key]
    machine.somtum("config", "set", f"extraction.{key}", value, env={"OPENAI_BASE_URL": theirs})
    assert project.settings.payers["openai"].endpoint == theirs
    machine.somtum("config", "unset", f"extraction.{key}")
    assert project.settings.payers["openai"].endpoint == ours
