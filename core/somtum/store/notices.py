"""Notices that the user is shown once, and that clear when the problem is over."""

from peewee import BooleanField, TextField

from somtum.store.database import Table, execute, rows


class Notice(Table):
    key = TextField(primary_key=True)
    text = TextField()
    told = BooleanField(default=False)


def post(key: str, text: str) -> None:
    """`text` must be redacted. Posting the same key again does not tell the user again."""
    Notice.insert(key=key, text=text).on_conflict(conflict_target=[Notice.key], update={Notice.text: text}).execute()


def clear(key: str) -> None:
    Notice.delete_by_id(key)


def replace_all(prefix: str, texts: dict[str, str]) -> None:
    """Make these the only notices whose keys have this prefix."""
    Notice.delete().where(Notice.key.startswith(prefix), Notice.key.not_in([prefix + key for key in texts])).execute()
    for key, text in texts.items():
        post(prefix + key, text)


def take_new() -> list[str]:
    if not rows("SELECT 1 FROM notice WHERE NOT told"):
        return []
    return [text for (text,) in execute("UPDATE notice SET told = 1 WHERE NOT told RETURNING text").fetchall()]
