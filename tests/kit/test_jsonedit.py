import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somtum.kit import jsonedit

VALUES = st.recursive(
    st.none() | st.integers(2) | st.text('a"/*,}\\é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b", "//"]), inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES)


@pytest.mark.parametrize(
    "text",
    [
        '{"servers": {"mine": {"args": ["é", 1.50]}}, "hooks": [1]}',
        '\ufeff{\r\n\t"servers": {\r\n\t\t"mine": {"url": "http://a/*"}\r\n\t},\r\n\t"hooks": [ 1 ]\r\n}',
        '// {Mine}\n{\n  "servers": {\n    "mine": 1 // why, though\n  }, /* } */\n  "hooks": [1,],\n}\n',
        '{\n    "servers": {\n        // "mine": 1\n    },\n    "hooks": [\n        1, // one\n    ]\n}\n',
        '{\n  "servers": {},\n  "hooks": []\n}\n',
    ],
)
def test_adding_and_removing_again_leaves_every_byte(text):
    def read(text):
        return json.loads(jsonedit.plain(text).lstrip("\ufeff"))

    old = read(text)
    new = {"servers": old["servers"] | {"ours": {"args": ["x"]}}, "hooks": [*old["hooks"], {"a": 1}], "more": {}}
    edited = jsonedit.changed(text, new)
    assert read(edited) == new and jsonedit.changed(edited, old) == text
    assert "\r" not in text or edited.count("\n") == edited.count("\r\n")


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]), st.sampled_from(["\n", " // a, ]\n"]))
def test_any_change_gives_the_new_value(old, new, indent, line_end):
    text = json.dumps(old, indent=indent).replace("\n", line_end)
    assert json.loads(jsonedit.plain(jsonedit.changed(text, new))) == new


@given(OBJECTS)
def test_a_new_file_has_the_usual_layout(value):
    assert jsonedit.changed("{}", value) == json.dumps(value, indent=2, ensure_ascii=False)
