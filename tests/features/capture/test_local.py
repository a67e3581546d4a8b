"""`local` finds what was stated, and prefers nothing to junk."""

import time

import pytest

from rig.sessions import Session
from somtum.features.capture import local
from somtum.sessions.digest import Line
from somtum.store import memories


def found(*conversation):
    """Each turn is `role: text`. A command that ends in `!` failed."""
    turns = [turn.split(": ", 1) for turn in conversation]
    lines = [
        Line(turn=str(n), at=n, role=role, text=text.rstrip("!") if role == "ran" else text, failed=text.endswith("!"))
        for n, (role, text) in enumerate(turns)
    ]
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
Don't edit schema.rb, it's generated.
Ask me before adding new dependencies.
I don't want emojis in commit messages, ever.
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
This project uses poetry.
Decision: invoices are stored in cents.
We're going with gRPC between the services.
We deploy with Fly on every merge.
We're dropping IE11 support.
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


@pytest.mark.parametrize(
    "said",
    [
        "Note that `yarn build` has to be run from packages/web.",
        "In this project, migrations are generated with alembic.",
        "That's wrong, prices are in cents everywhere, not dollars.",
        "The e2e tests need Docker running.",
    ],
)
def test_how_things_are_here_is_found(said):
    assert [kind for kind, _ in found(f"user: {said}")] == ["learning"]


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


def test_a_bare_correction_is_completed_from_what_it_answered():
    assert found("ran: npm install", "user: no, use pnpm instead") == [("rule", "Use pnpm instead of npm")]
    assert found("agent: I'll use requests.", "user: no, use httpx instead")[0][1] == "Use httpx instead of requests"
    assert found("ran: pytest", "user: no, use tabs instead") == [("rule", "Use tabs instead")]


def test_an_answer_to_a_question_of_design_is_a_decision():
    assert found("agent: Which formats should be supported?", "user: CSV and JSON") == [
        ("decision", "Which formats should be supported? CSV and JSON")
    ]
    assert found("agent: Should I commit the change?", "user: yes, go ahead") == []
    assert found("agent: Which formats should be supported?", "user: first run the tests") == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Always squash merges", "Never squash merges"),
        ("Never use mocks", "Always use mocks"),
        ("Always use npm", "Actually, use pnpm instead of npm"),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("Use Redis for the queue", "Use RabbitMQ instead of Redis for the queue"),
        ("We decided to use Redis for the queue because it is there", "We decided to use RabbitMQ for the queue"),
        ("Always use npm", "Always use pnpm"),
        ("We use Jest", "We switched from Jest to Vitest"),
    ],
)
def test_the_last_word_counts_within_a_session_and_across_two(machine, project, earlier, later):
    [(_, last)] = found(f"user: {later}")
    assert [title for _, title in found(f"user: {earlier}", f"user: {later}")] == [last]

    Session(machine, at=time.time() - 100).user(earlier).end()
    Session(machine).user(later).end()
    assert [(memory.title == last, not memory.superseded_by) for memory in memories.listed(project.id)] == [
        (True, True),
        (False, False),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Use Redis for the cache", "Use Redis for the queue"),
        ("Use Redis for the cache", "Never use Redis for the queue"),
        ("Always use Redis", "Never use Redis for sessions"),
        ("Always use pnpm", "Never use npm"),
        ("Use Redis for the cache", "Use RabbitMQ instead of Redis for the queue"),
        ("Always use pytest for tests", "Always use fixtures for tests"),
    ],
)
def test_statements_that_can_both_hold_both_stay(earlier, later):
    assert len(found(f"user: {earlier}", f"user: {later}")) == 2


def test_what_is_taken_back_at_once_is_not_kept():
    assert found("user: Always use pnpm", "agent: Noted.", "user: Actually, scratch that.") == []
    assert len(found("user: Always use pnpm. Rename the file.", "user: Actually, scratch that.")) == 1


def test_a_rule_said_again_in_other_words_is_confirmed(machine, project):
    Session(machine, at=time.time() - 100).user("Always use pnpm instead of npm").end()
    Session(machine).user("I told you, use pnpm, not npm!").end()
    [memory] = memories.listed(project.id)
    assert [each.correction for each in memory.confirmations] == ["missed"]


def test_a_headless_runs_rule_is_stored_as_another_kind(machine, project):
    Session(machine).user("Always use pnpm", headless=True).end()
    assert [(memory.kind, memory.title) for memory in memories.listed(project.id)] == [("decision", "Always use pnpm")]


def test_a_command_that_failed_and_the_way_that_worked_are_kept():
    failure = ("ran: pytest -q!", "error: sh: pytest: command not found")
    assert found(*failure, "ran: uv run pytest -q 2>&1") == [("command", "Run `uv run pytest -q`, not `pytest -q`")]
    assert found(*failure, "ran: pip install pytest", "ran: uv run pytest -q") == []
    assert found(*failure, "ran: uv run pytest -q!") == found(*failure, "ran: git status") == []
    assert found("ran: pytest!", "error: 1 failed", "edited: a.py", "ran: uv run pytest") == []


CAUSE = "agent: The root cause is that `parse_date` assumes UTC, so local times shift by a day."
GUESS = "agent: The root cause is that the CDN caches the old bundle for an hour."


def test_the_last_cause_counts_and_none_if_the_fault_is_still_there():
    expected = [("bugfix", "`parse_date` assumes UTC, so local times shift by a day")]
    assert found(GUESS, CAUSE, "user: thanks") == found(GUESS, "user: still broken", CAUSE) == expected
    assert found(GUESS, "agent: I was wrong about that.") == []


@pytest.mark.parametrize(
    "said",
    [
        "SQLite doesn't support dropping a column that has an index.",
        "The upload failed because nginx limits `client_max_body_size` to 1 MB.",
        "Note that `make docs` must be run from the site folder.",
        "The flaky test was caused by two workers sharing one temp directory.",
        "It turns out that the SDK retries POST requests, which made duplicate orders.",
        "I chose SQLite over Postgres because the tool has to run without a server.",
        "Git skips `out/app.css`, which is gitignored. The folder `out/` is gitignored too.",
    ],
)
def test_a_gotcha_is_found(said):
    assert len(found(f"agent: {said}")) == 1


@pytest.mark.parametrize(
    "said",
    [
        "Let me check why SQLite doesn't support the statement.",
        "The issue might be that Vite caches the module.",
        "The issue is that the Save button is missing.",
        "I'll always use pnpm from now on.",
        "It doesn't support that flag on Linux.",
        "The root cause is a typo on line 12 of `app.py`.",
        "Next I will fix the parser, then run the tests.",
        "The tests failed because the mock did not record `update()` calls.",
        "The checker says `trace_id` always gives a string, so the clause is dead.",
        "It turns out the `User` model already has that field, so no migration is needed.",
        "I chose to read the file instead of searching because it is short.",
    ],
)
def test_a_guess_a_plan_or_a_symptom_is_no_memory(said):
    assert found(f"agent: {said}") == []
