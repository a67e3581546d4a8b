def test_a_subagent_starts_with_only_pins_rules_and_what_the_user_typed(machine):
    machine.somtum("remember", "Never push to main", "--kind", "rule")
    machine.somtum("remember", "Staging is in Frankfurt", "--pin")
    machine.somtum("remember", "Use pnpm")
    machine.somtum("import", "-", stdin='{"title": "Invoices are rounded half even", "kind": "decision"}')
    wanted = ("push to main", "Frankfurt", "pnpm", "half even")
    own, theirs = machine.added("SessionStart", source="startup"), machine.added("SubagentStart", agent_id="a1")
    assert [each in own for each in wanted] == [True, True, True, True]
    assert [each in theirs for each in wanted] == [True, True, True, False]
