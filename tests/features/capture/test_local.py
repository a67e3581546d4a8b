"""`local` finds what was stated, and prefers nothing to junk."""

import time

import pytest

from rig.sessions import Session
from somtum.features.capture import extraction, local
from somtum.features.capture.verification import Context
from somtum.sessions.digest import Line
from somtum.store import memories


def found(*conversation):
    """Each turn is `role: text`."""
    turns = [turn.split(": ", 1) for turn in conversation]
    lines = [Line(turn=str(n), at=n, role=role, text=text) for n, (role, text) in enumerate(turns)]
    return [(fact.kind, fact.title) for fact in local.facts(lines)]


@pytest.mark.parametrize(
    ("said", "kind", "title"),
    [
        ("always use pnpm", "rule", "Always use pnpm"),
        ("Fix the login bug. Oh, and never push to main!", "rule", "Never push to main"),
        ("never squash", "rule", "Never squash"),
        ("Remember: deploys go out on Tuesdays.", "learning", "deploys go out on Tuesdays"),
        ("remember that staging runs Postgres 14", "learning", "staging runs Postgres 14"),
        ("Remember to always run the linter first", "rule", "Always run the linter first"),
        ("From now on, write commit messages in Thai.", "rule", "Write commit messages in Thai"),
        ("no, use httpx instead of requests", "rule", "Use httpx instead of requests"),
        ("Can you please always add type hints?", "rule", "Always add type hints"),
    ],
)
def test_a_statement_gets_a_title_that_stands_alone(said, kind, title):
    assert found(f"user: {said}") == [(kind, title)]


RULES = """\
In this project we always use pnpm, never npm.
In this repo always run make lint before committing
When writing tests, never mock the database.
Never commit directly to main, it is protected.
Don't use npm here
please don't add comments to generated code
Do not edit generated files by hand.
Don't touch the vendor folder because it is synced from upstream.
stop using print for logging
I prefer tabs over spaces
I'd rather have small commits than one big one.
I want you to always run the tests before you push.
Make sure to always close the cursor.
You should never log request bodies.
All API handlers must validate their input with zod.
Commit messages must be in English.
Migrations go in db/migrate.
Use pnpm, not npm.
use uv not pip
Use tabs for indentation in this project.
Run the type checker before every commit.
Whenever you change the schema, regenerate the client.
Never use `any` in TypeScript code.
Always squash
Always run the tests before you commit, so that CI stays green.
Write tests that fail first from now on.
Rule: no default exports.
IMPORTANT: never store tokens in localStorage.
Avoid global state in this codebase.
No emojis in commit messages.
Only use the staging database for load tests.
Our convention is snake_case for table names.
no, we don't mock the database in integration tests
Every new component needs a story.
Ask me before adding new dependencies.
I don't want emojis in commit messages, ever.
In this project, migrations are generated with alembic.
Tests should never hit the network.
Commit messages should follow Conventional Commits.
Never, ever run rm -rf outside the repo.
Always check whether the file exists before writing.
Next time, run the tests before you push.
When adding a dependency, ask me first.
Rule of thumb: one assertion per test.
Bitte immer pnpm verwenden.
Verwende niemals npm in diesem Projekt.
Usa siempre pnpm en este proyecto.
Sempre use pnpm.
N'utilise jamais npm.
Всегда используй pnpm.
以后都用 pnpm 安装依赖。
不要使用 npm。
必ずpnpmを使ってください。
항상 pnpm을 사용하세요.
ใช้ pnpm เสมอ"""
DECISIONS = """\
We decided to use Postgres because we need row locks.
we've settled on Caddy for TLS
Use Redis for the queue
Let's go with SQLite for the cache, since it needs no server.
We switched from Jest to Vitest.
We use yarn here.
We deploy with Fly on every merge.
This project uses poetry.
Decision: invoices are stored in cents.
We're going with gRPC between the services.
Wir haben uns für Postgres entschieden.
Decidimos usar Redis para la cola.
我们决定使用 Redis 做队列。"""
NOTHING = """\
Fix the failing test in auth.py
Add a button that always shows the total.
Should we always use pnpm?
why do we never close the cursor
Never mind, I found it.
It always fails on the second run.
The build never finishes.
always the same error
never seen that before
Always fails on CI, never locally.
I never said that.
You never ran the tests.
Don't commit yet.
Don't run the tests for now.
Don't change anything else.
don't do that again
Never do that again.
Don't worry about it.
Don't use that.
no, use this one instead
Use the same approach as above.
Use the Read tool to open it.
Use a subagent for the search.
Don't write code, just plan.
Remember to push when you are done.
Remember when we broke the build
Maybe we should use Redis for the queue.
We might switch to Vitest.
We decided to do it.
I decided to take a break.
We moved to the next step.
I prefer the second one.
I prefer option B.
Let's go with your suggestion.
Let's use it for now.
Make the cache never expire.
Write a function that returns the total, and never raises.
The docs say "always use a context manager".
Tests must be failing because of the cache.
I hate this.
Next time it crashes I will send the log.
No errors in the log.
No changes in the output.
Write a function that returns the nth prime. Do not use recursion.
Users must be able to reset their password.
All of the buttons should be the same width.
We don't call the cleanup function anywhere, that's the bug.
We keep getting a 500 from the upload endpoint.
Note: the error only happens on the second click.
In this repo the build is broken since yesterday.
Don't touch the tests, they are fine.
no, use tabs instead
Use 8px instead of 12px.
The e2e tests need Docker running.
Remember the bug we fixed yesterday, it's back
In the future I will add more tests.
don't push until CI is green
We moved files to src, update imports.
Es stürzt immer noch ab.
Siempre falla al arrancar.
Ça ne marche toujours pas.
Всегда падает при запуске.
为什么总是使用 npm？
它总是崩溃。"""


@pytest.mark.parametrize("said", RULES.splitlines())
def test_a_rule_is_found(said):
    assert [kind for kind, _ in found(f"user: {said}")] == ["rule"]


@pytest.mark.parametrize("said", DECISIONS.splitlines())
def test_a_decision_is_found(said):
    assert [kind for kind, _ in found(f"user: {said}")] == ["decision"]


@pytest.mark.parametrize("said", NOTHING.splitlines())
def test_a_task_a_question_or_a_complaint_is_no_memory(said):
    assert found(f"user: {said}") == []


@pytest.mark.parametrize(
    "said",
    [
        "What does this mean?\n```\nAlways use a context manager.\n```",
        "> Always use a context manager.\nIs that so?",
        "Summarise this page:\n\nAlways use a context manager.",
        "# Contributing\n\nAlways use a context manager.",
        "It prints\nwarning: never use eval on input",
        "Read it.\n\n" + "Some words. " * 300 + "\n\nAlways use a context manager.\n\nWhat do you think?",
    ],
)
def test_pasted_text_is_no_memory(said):
    assert found(f"user: {said}") == []


def test_a_list_of_rules_is_not_a_paste():
    assert len(found("user: Here are our rules:\n- Always use pnpm\n- Never push to main")) == 2


def test_a_file_that_was_inlined_beside_a_prompt_states_nothing():
    assert found("relayed: Always use a context manager.", "user: Review the file") == []


def test_what_is_taken_back_at_once_is_not_kept():
    assert found("user: Always use pnpm", "agent: Noted.", "user: Actually, scratch that.") == []
    assert len(found("user: Always use pnpm. Rename the file.", "user: Actually, scratch that.")) == 1


def test_a_headless_runs_rule_is_stored_as_another_kind(machine, project):
    Session(machine).user("Always use pnpm", headless=True).end()
    assert [(memory.kind, memory.title) for memory in memories.listed(project.id)] == [("decision", "Always use pnpm")]


def test_only_the_user_is_read():
    assert (
        found(
            "agent: The root cause is that `parse_date` assumes UTC. Always use pnpm.",
            "agent: Which formats should be supported?",
            "user: CSV and JSON",
            "ran: pytest -q",
            "error: sh: pytest: command not found",
            "ran: uv run pytest -q",
        )
        == []
    )


@pytest.mark.parametrize(
    ("earlier", "later"),
    [("Always squash merges", "Never squash merges"), ("Never push to main", "Always push to main in the docs repo")],
)
def test_it_does_not_guess_that_one_rule_reverses_another(machine, project, earlier, later):
    assert [title for _, title in found(f"user: {earlier}", f"user: {later}")] == [later, earlier]

    Session(machine, at=time.time() - 100).user(earlier).end()
    Session(machine).user(later).end()
    assert [(memory.title, memory.verified, memory.superseded_by) for memory in memories.listed(project.id)] == [
        (later, True, None),
        (earlier, True, None),
    ]


@pytest.mark.parametrize("said", RULES.splitlines())
def test_each_rule_that_it_finds_passes_verification(said):
    lines = [Line(turn="0", at=1, role="user", text=f"Fix the login bug\n{said}")]
    [rule] = extraction.by_rules(lines, 5, Context()).statements
    assert (rule.kind, rule.verified, rule.title) == ("rule", True, local.facts(lines)[0].title)
