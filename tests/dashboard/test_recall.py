from playwright.sync_api import expect

from rig.statements import typed

PROMPT = "Why is the invoice queue on Redis slow?"


def test_the_page_shows_the_brief_and_what_the_hook_would_add_and_records_nothing(machine, project, serve, page):
    typed(project, "The invoice queue runs on Redis streams", body="One stream for each tenant")
    typed(project, "The test database is off", body="Run make db", errors=("ECONNREFUSED 127.0.0.1:5433",))
    (lessons := machine.project / "lessons").mkdir()
    (lessons / "queues.md").write_text("---\nmatch: {keywords: [invoice queue]}\n---\n# Queues\nDrain it first.\n")
    page.goto(serve().url("/explain"))
    brief = page.locator("#at-start pre").text_content()
    page.get_by_label("What would a prompt get?").fill(PROMPT)
    expect(page.locator("#at-prompt li").filter(has_text="lessons")).to_contain_text("added")
    shown = page.locator("#at-prompt pre").text_content()
    page.get_by_text("Add a file").click()
    page.get_by_label("fails with").fill("connect ECONNREFUSED 127.0.0.1:5433")
    expect(page.locator("#at-command")).to_contain_text("Run make db")
    assert machine.json("stats")["ledger"]["total"] == 0
    assert brief.strip() == machine.added("SessionStart", source="startup").strip() != ""
    assert shown.strip() == machine.prompt(PROMPT).strip() and "Drain it first" in shown


def test_it_is_not_added_for_an_agent_that_has_it_promoted_or_is_barred(machine, project, serve, page):
    typed(project, "The invoice queue runs on Redis streams")
    machine.somtum("suggest-claude-md", "--to", "CLAUDE.md", "-y")
    machine.configure("privacy: {agents: [claude-code, codex]}")
    page.goto(serve().url("/explain"))
    page.get_by_label("What would a prompt get?").fill(PROMPT)
    for agent, reason in (("claude-code", "instructions file"), ("gptme", "not in privacy.agents")):
        page.get_by_label("Agent").select_option(agent)
        expect(page.locator("#left-out")).to_contain_text(reason)
        expect(page.locator("#explanation pre")).to_have_count(0)
    page.get_by_label("Agent").select_option("codex")
    expect(page.locator("#explanation li")).to_contain_text(["added"])
    page.locator("#explanation a").first.click()
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Agent")).to_have_value("codex")
    expect(page.locator("#explanation li")).to_contain_text(["added"])
