from rig.sessions import answer, fact, is_extraction, use_server

FACTS = {
    "claude-code": "Invoices are rounded half even",
    "codex": "Webhooks are retried five times",
    "gptme": "Thumbnails are stored as avif",
}
QUESTION = "How are invoices rounded, how often are webhooks retried, and how are thumbnails stored?"


def test_a_fact_captured_in_each_agent_reaches_the_other_two(machine, server, drivers):
    def extract(seen):
        assert is_extraction(seen)
        digest = seen.text.partition("<somtum-digest>")[2]
        return answer(*(fact(title, title) for title in FACTS.values() if title in digest))

    use_server(machine, server, more="  min_new_tokens: 0")
    machine.somtum("init", "-y")
    for driver in drivers:
        driver.approve_hooks()
        server.script = extract
        driver.ask(f"{FACTS[driver.name]}. Keep that in mind.")
        machine.wait_until_idle()
    assert {memory["agent"]: memory["title"] for memory in machine.json("list")} == FACTS

    for driver in drivers:
        request = driver.ask(QUESTION)[0].text
        assert [request.count(title) for title in FACTS.values()] == [1, 1, 1], driver.name
        machine.wait_until_idle()
    agents_requests = [seen.answer.total for seen in server.requests if not is_extraction(seen)]
    totals = machine.json("usage")["totals"]
    assert sum(totals[name] for name in ("input", "output", "cache_read", "cache_write")) == sum(agents_requests)
    assert machine.git("status", "--porcelain", "--ignored") == ""
    assert " error " not in machine.log()
