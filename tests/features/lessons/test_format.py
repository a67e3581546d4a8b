import re

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from somtum.features.lessons import library, parsing
from somtum.features.lessons.matching import Matcher
from somtum.features.lessons.parsing import parse

CLEAN = "---\nmatch:\n  keywords: [ข้าว, deploy]\n---\n# 部署\n\nFirst --- second.\n---\nThird.\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\r"),
        "\n \n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "--- \n", 2).rstrip(),
    ],
)
def test_a_lesson_as_people_save_it_reads_like_a_clean_one(project, lesson, saved):
    lesson("a", "{}").write_bytes(saved.encode())
    [entry] = library.load(project).entries
    assert entry.lesson == parse(CLEAN)
    assert (entry.lesson.title, entry.lesson.body[-6:], len(entry.lesson.triggers)) == ("部署", "Third.", 2)


def test_another_encoding_is_named(project, lesson):
    lesson("a", "{}").write_bytes(CLEAN.encode("utf-16"))
    assert "Save it as UTF-8" in library.load(project).entries[0].lesson.problems[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nmatch: {keywords: [a]}\n# Title", "never ends"),
        ("---\n- a\n---\nx", "key: value"),
        ("---\nmatch: [a]\n---\nx", "`match` must hold"),
        ("---\nkeywords: [a]\n---\nx", "under `match`"),
        ("---\nmatch: {keyword: [a]}\n---\nx", "under `match`"),
        ("---\nmatch: {keywords: [a]}\n---\n", "no text"),
        ("---\nmatch: {keywords: [no]}\n---\nx", "in quotes"),
        ("---\nmatch: {patterns: ['(']}\n---\nx", "not a regular expression"),
        ("---\nmatch: {patterns: ['a{99999999999999999999}']}\n---\nx", "repeats too much"),
        (f"---\nmatch: {{patterns: ['{'(' * 499}{')' * 499}']}}\n---\nx", "nests"),
        (f"---\nmatch: {'[' * 3000}\n---\nx", "nest"),
        ("---\na: !!python/object/apply:os.getcwd []\n---\nx", "not valid YAML"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_wrong_is_named(text, cause):
    lesson = parse(text)
    assert not lesson.active and cause in lesson.problems[0]


def test_plain_markdown_is_neither_a_lesson_nor_broken():
    lesson = parse("---\ntitle: Week 1\n---\n# Fractions\n")
    assert (lesson.active, lesson.problems) == (False, ())


def test_a_bad_pattern_leaves_the_keywords_working():
    lesson = parse("---\nmatch: {keywords: 404, patterns: ['(']}\n---\nx")
    assert lesson.problems and Matcher([lesson]).match("a 404")


_FRAGMENTS = ["---\n", "match:", "keywords:", "patterns:", "tools:", "name:", "status:", "\n", "  ", " ", "- ", "a"]
_FRAGMENTS += [*"[]{},:'\"*&!|(#?\\", "1", "~", "ข", "2027-13-45", "!!set ", "!!binary ", "!!int ", "<<: ", "\0"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(_FRAGMENTS) | st.text(max_size=3), max_size=25))
def test_any_text_parses_to_a_lesson_that_can_be_matched(parts):
    lesson = parse(f"---\n{''.join(parts)}\n---\nbody")
    assert all("\n" not in problem for problem in lesson.problems)
    assert lesson.active or not Matcher([lesson]).match("a 1 ข")


@given(st.lists(st.text("abC ข部-*.(", max_size=7), max_size=5), st.text("aBc ข部-.(", max_size=40))
def test_keywords_score_as_their_definition_says(keywords, text):
    assume(text.strip())
    lesson = parse(f"---\n{yaml.safe_dump({'match': {'keywords': keywords}})}---\nbody")
    wanted = [re.escape(word.strip()).replace(r"\*", r"\w*") for word in keywords if word.strip().strip("*")]
    score = sum(bool(re.search(pattern, text, re.IGNORECASE)) for pattern in wanted)
    assert sum(match.score for match in Matcher([lesson]).match(text)) == score


_PATTERNS = st.recursive(
    st.sampled_from(["a", "B", "ab", "abc", ".", "[bc]", r"\b", ""]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "{}|{}", "({})?{}", "({})+{}", "(?:{})*{}", "(?!{}){}"]), inner, inner
    ),
    max_leaves=6,
)


@settings(max_examples=500)
@given(_PATTERNS, st.text("abc ", max_size=8))
def test_a_pattern_never_matches_without_what_it_needs(pattern, text):
    present = all(any(string in text for string in group) for group in parsing.needs(pattern))
    assert present or not re.search(pattern, text, re.IGNORECASE)
