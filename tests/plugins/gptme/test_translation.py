import pytest

from somtum import PreRead, SomtumError


@pytest.fixture
def event(harness):
    return lambda name, **fields: harness.event({"hook_event_name": name, "session_id": "s", "cwd": "/p", **fields})


@pytest.mark.parametrize("prompt", ["<system>No tool call detected in last message.</system>", "/tokens"])
def test_gptmes_own_prompts_are_no_events(event, prompt):
    assert event("UserPromptSubmit", prompt=prompt) is None


def test_a_named_file_is_a_read_and_not_part_of_the_prompt_but_piped_input_is(event):
    named, piped = "Fix a.py\n\n````a.py\nx = 1\n````", "Why?\n\n````stdin\nTraceback\n````"
    assert event("UserPromptSubmit", prompt=named).prompt == "Fix a.py"
    assert event("FilesInlined", prompt=named).paths == ("/p/a.py",)
    assert event("UserPromptSubmit", prompt=piped).prompt == piped and event("FilesInlined", prompt=piped) is None


@pytest.mark.parametrize(
    ("command", "replaceable"), [("cat a.py", True), ("cat a.py | head", False), ("head -5 a.py", False)]
)
def test_only_a_plain_cat_can_be_replaced(event, command, replaceable):
    read = event("PreToolUse", tool_name="shell", tool_input={"command": command}, tool_cwd="/p/s", replaceable=True)
    assert isinstance(read, PreRead) and (read.paths, read.replaceable) == (("/p/s/a.py",), replaceable)


@pytest.mark.parametrize(
    "call", [{"tool_args": "patch a b.py"}, {"tool_args": "a b.py"}, {"tool_input": {"path": "a b.py"}}]
)
def test_an_edit_names_its_file_in_each_format(event, call):
    result = event("PostToolUse", tool_name="patch", **call)
    assert (result.action, result.paths) == ("edit", ("/p/a b.py",))


@pytest.mark.parametrize("fields", [{"hook_event_name": "New"}, {"session_id": ""}, {"prompt": 5}])
def test_a_strange_payload_is_refused_in_words(event, fields):
    with pytest.raises(SomtumError):
        event("UserPromptSubmit", **fields)
