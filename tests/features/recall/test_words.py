import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somtum.memory import searching
from somtum.text import words


def found(project, query):
    return [match.memory.title for match in searching.search(project, query).matches]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("getUserName returns null for guests", "getUserName"),
        ("getUserName returns null for guests", "get_user_name"),
        ("parseHTTPResponse drops trailers", "http response"),
        ("Set max_retry_count to 5", "retry count"),
        ("Set max_retry_count to 5", "maxRetryCount"),
        ("Tokens are checked in src/auth/login.py", "login.py"),
        ("Tokens are checked in src/auth/login.py", "src\\auth\\login.py"),
        ("TS2345 means that the client is stale", "ts2345"),
        ("TS2345 means that the client is stale", "2345"),
        ("Retry on ECONNRESET", "econnreset"),
        ("The café menu is cached", "cafe"),
        ("The resume is cached", "résumé"),
        (unicodedata.normalize("NFD", "Größe der Übersicht"), "übersicht"),
        ("Deployments were failing", "deployment fails"),
        ("今天讨论了部署方案", "部署"),
        ("今天讨论了部署方案", "帮我看一下我们的部署方案有没有问题"),
        ("重跑gen-itgc后", "itgc"),
        ("本番データベースは毎晩バックアップする", "バックアップ"),
        ("本番データベースは毎晩バックアップする", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("ฉันชอบกินข้าวผัดมาก", "ข้าว"),
        ("ต้องสำรองฐานข้อมูลก่อนอัปเกรด", "ฐานข้อมูล"),
        ("배포는 금요일에 하지 않는다", "배포"),
        ("तैनाती शुक्रवार को नहीं होती", "शुक्रवार"),
        ("Деплой идёт через Jenkins", "деплой"),
        ("Миграции запускаем только через alembic", "как откатить миграцию?"),
        ("今天讨论了部署方案", "我们怎么部署这个服务？"),
    ],
)
def test_words_are_found_as_they_are_typed(either, project, store, titles, stored, asked):
    store(stored, "Invoices are numbered by year", "会议改到星期三", "วันนี้ฝนตกหนัก")
    assert found(project, asked)[0] == stored
    assert titles(asked) == [stored]


@pytest.mark.parametrize(
    ("stored", "asked"), [("ข้าว", "ข่าว"), ("ฉันชอบกินข้าวผัด", "ข่าว"), ("दिन", "दान"), ("ガス", "カス")]
)
def test_a_mark_is_part_of_its_word(either, project, store, titles, stored, asked):
    store(stored)
    assert found(project, asked) == titles(asked) == []


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("Мы не деплоим в пятницу", "почему не работает поиск в админке"),
        ("Uploads are retried three times", "three more examples please"),
    ],
)
def test_words_that_any_text_has_bring_nothing(either, store, titles, stored, asked):
    store(stored)
    assert titles(asked) == []


LITERAL = {
    "don't": "Don't squash",
    "a/b": "Run a/b trials weekly",
    "multi-agent": "The multi-agent mode is slow",
    "C++": "The engine is in C++",
    "C#": "The editor is in C#",
    "NOT": "Emails are NOT NULL",
    "3.11": "Python 3.11 is the oldest",
}


@pytest.mark.parametrize("query", LITERAL)
def test_a_query_is_taken_literally(either, project, store, query):
    store(*LITERAL.values(), "The driver is in C", "An agent for multi tenancy", "Wait 11 seconds, 3 times")
    assert found(project, query)[0] == LITERAL[query]


@pytest.mark.parametrize("query", ['"', "'", "*", "(", "\0", "\ud83d", " ", "%"])
def test_signs_alone_find_nothing(either, project, store, titles, query):
    store(*LITERAL.values())
    assert found(project, query) == titles(query) == []


def test_a_whole_name_beats_its_scattered_parts(project, store):
    store("The id of each user is shown", "user_id is never null")
    assert found(project, "userId")[0] == "user_id is never null"


def test_tags_and_file_names_are_searched(project, store):
    store({"title": "Rounded half up", "tags": ("billing",), "files": ("src/invoice.ts",)})
    assert found(project, "billing") == found(project, "invoice.ts") == ["Rounded half up"]


_PIECES = ["getUser", "a/b", "C++", "don't", "NOT", "部署", "ข้าว", "é", "_", "-", ".", " ", '"', "\ud800", "\u0e49"]
TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=8), max_size=12).map("".join)


@given(TEXTS)
def test_a_query_holds_only_terms_that_the_same_text_is_indexed_by(text):
    query = words.query(text)
    assert set(query) <= set(words.terms(text))
    assert len(set(query)) == len(query)
    assert all(term.text and 0 <= words.key(term.text) < 2**32 for term in query)


@given(TEXTS)
def test_how_accents_are_encoded_changes_no_term(text):
    assert words.query(unicodedata.normalize("NFD", text)) == words.query(unicodedata.normalize("NFC", text))


def test_any_text_with_a_term_finds_itself(project, store):
    @given(TEXTS.map(lambda text: text.encode(errors="replace").decode()))
    def check(text):
        store({"id": "only", "title": text})
        assert found(project, text) == ([text] if words.query(text) else [])

    check()


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("www.shop.de and mail.shop.de die under load", True),
        ("Translate the de, es and la locales for the shop", True),
        ("x = café(1)", True),
        ("Die Rechnungen werden nicht mit dem Server gesendet", False),
        ("修复 login 页面的错误", False),
    ],
)
def test_only_prose_in_another_language_is_kept_from_the_model(text, english):
    assert words.is_english(text) == english
