"""The review queue, and deciding on one memory or on many."""

from collections import Counter

from starlette.responses import Response

from somtum.dashboard.request import PAGE, PageRequest
from somtum.memory import editing, promotion
from somtum.model import Memory, SomtumError
from somtum.reports import review
from somtum.store import memories

_REASONS = {"held": "Held", "conflict": "Conflicts", "duplicate": "Near duplicates", "stale": "Stale", "new": "New"}
_DONE = {"keep": "Kept", "forget": "Forgot", "replace": "Replaced", "restore": "Restored"}


def queue(request: PageRequest) -> Response:
    items, reason = review.queue(request.project), request.choice("reason", _REASONS, "")
    counts = Counter[str](each for item in items for each in item.reasons)
    chosen = [item for item in items if not reason or reason in item.reasons]
    return request.page(
        "review.html",
        items=chosen[request.offset : request.offset + PAGE],
        more=len(chosen) > request.offset + PAGE,
        total=len(items),
        reasons={name: (label, counts[name]) for name, label in _REASONS.items() if counts[name] or name == reason},
        reason=reason,
        done=_DONE.get(request.query.get("done", "")),
        decided=_named(request, request.query.get("ids", "").split()),
        removals=promotion.removals(request.project),
    )


def decide(request: PageRequest) -> Response:
    """A memory's own button names it. The others act on those that are ticked."""
    project, (action, _, one) = request.project, request.form.get("action", "").partition(" ")
    marks = [one] if one else request.form.getlist("memory")
    named = _named(request, [mark.partition(" ")[0] for mark in marks])
    unchanged = [item for item in review.queue(project, named) if f"{item.id} {item.stamp}" in marks]
    match action:
        case "keep":
            done = review.keep(project, unchanged)
        case "replace":
            done = [old for item in unchanged for old in review.replace_older(project, item)]
        case "forget":
            done = editing.forget(project, [item.memory for item in unchanged])
        case "restore":
            done = [editing.restore(project, each.id) for each in named if each.deleted_at]
        case _:
            raise SomtumError("A memory can be kept or forgotten, or replace an older one.")
    skipped = len(marks) - len(done if action == "restore" else unchanged)
    outcome = {"done": action, "ids": " ".join(each.id for each in done), "skipped": skipped}
    return request.go("/review", reason=request.query.get("reason"), offset=request.offset, **outcome)


def _named(request: PageRequest, ids: list[str]) -> list[Memory]:
    return [memory for id in ids if (memory := memories.get(request.project.id, id)) and not memory.purged]
