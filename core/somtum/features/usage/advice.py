"""Choose and word the advice that a period's sessions bear out."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from somtum.features.usage import savings
from somtum.features.usage.amounts import short
from somtum.features.usage.savings import Kind, Lead
from somtum.kit.wording import plural

MOST = 3
_SMALLEST_SHARE, _SMALLEST_SAVING = 0.005, 0.05
_NEARLY_AS_GOOD = 0.75
_FEWEST_TIMES: dict[Kind, int] = {"files": 3, "commands": 3, "server": 3}
"""Fewer are no habit."""
_ABSOLUTE = re.compile(r"[/…]|\w:\\")
_IN_ONE_PROJECT = ("files", "commands", "instructions")


class Advice(Struct, frozen=True, kw_only=True):
    kind: Kind
    text: str
    """What the sessions show, and the one thing to do."""
    saving_usd: float
    """An estimate for the period, after `cost_usd`. Two pieces may save the same money."""
    cost_usd: float
    """Of following it."""
    method: str
    subject: str
    """The context's size, the file, the command or the server."""
    times: int
    sessions: int


def chosen(sessions: Iterable[tuple[str, list[Lead]]], bill: float) -> list[Advice]:
    """From each session's project and leads. The best of each kind, the largest saving first."""
    summed: dict[tuple[Kind, str, str], Lead] = {}
    spread: Counter[tuple[Kind, str, str]] = Counter()
    for project, leads in sessions:
        for lead in leads:
            relative = lead.kind in _IN_ONE_PROJECT and not (lead.kind == "instructions" and _ABSOLUTE.match(lead.name))
            key = lead.kind, lead.name, project if relative else ""
            summed.setdefault(key, Lead(lead.kind, lead.name)).add(lead.tokens, lead.saved, lead.spent, lead.times)
            spread[key] += 1
    found = [
        _worded(lead, key[2], spread[key])
        for key, lead in summed.items()
        if lead.times >= _FEWEST_TIMES.get(lead.kind, 1)
        and lead.saved - lead.spent >= max(bill * _SMALLEST_SHARE, _SMALLEST_SAVING)
        and not (lead.kind.startswith("server") and (("server called", lead.name, "") in summed or _is_ours(lead)))
    ]
    best = {each.kind: each for each in sorted(found, key=lambda each: each.saving_usd)}
    if "compact" in best:  # A summary loses detail, so a later one is better than its price says.
        enough = best["compact"].saving_usd * _NEARLY_AS_GOOD
        sizes = (each for each in found if each.kind == "compact" and each.saving_usd >= enough)
        best["compact"] = max(sizes, key=lambda each: int(each.subject))
    return sorted(best.values(), key=lambda each: -each.saving_usd)[:MOST]


def _is_ours(server: Lead) -> bool:
    """Somtum's server answers hooks, which no transcript shows as calls."""
    return "somtum" in server.name


def _worded(lead: Lead, project: str, sessions: int) -> Advice:
    usual, several, where = (
        short(lead.tokens / lead.times),
        plural(sessions, "session"),
        f" in {project}" * bool(project),
    )
    rebuilt, kept = short(savings.REBUILT), short(savings.SHORT)
    cut_short = (
        f"All but {kept} tokens of it are no longer sent and reread. Every other time, the agent asks for the rest, "
        "in one more request."
    )
    if lead.kind == "compact":
        size, more = short(int(lead.name)), plural(lead.times, "more compaction")
        text = f"{several} went on past {size} tokens of context. When a session reaches {size}, run /compact."
        method = (
            f"Those sessions were recalculated with {more}. Each reads the context once, writes a "
            f"{short(savings.SUMMARY)} summary, and leaves the starting context plus {rebuilt} tokens."
        )
    elif lead.kind == "pause":
        text = (
            f"{plural(lead.times, 'prompt')} came after a pause in which the cache had expired, so about {usual} "
            f"tokens were sent again at full price. With over {short(savings.SIZES[0])} of context, start a new "
            "session after a break."
        )
        method = f"A new session sends the starting context and {rebuilt} tokens, in place of the old context."
    elif lead.kind == "files":
        text = (
            f"{lead.name}{where} was read {lead.times:,} times in {several}, at about {usual} tokens each. "
            "Split it, or tell the agent to read only the part that it needs."
        )
        method = cut_short
    elif lead.kind == "commands":
        text = (
            f"`{lead.name}`{where} ran {lead.times:,} times in {several}, and printed about {usual} tokens each. "
            "Put a quieter form of it into the agent's instructions file."
        )
        method = cut_short
    elif lead.kind == "instructions":
        text = (
            f"{lead.name}{where} added about {usual} tokens to the context of {several}. "
            f"Cut it to {kept}, and move the rest into files that the agent reads when it needs them."
        )
        method = f"All but {kept} tokens are no longer reread at each request. The agent still reads half of the rest."
    else:
        text = (
            f"The MCP server {lead.name} added about {usual} tokens to the context of {several}, and was never called. "
            "Switch it off with /mcp until you need it."
        )
        method = "Its tools and instructions, as the transcripts show them, are no longer reread at each request."
    return Advice(
        kind=lead.kind,
        text=text,
        saving_usd=round(lead.saved - lead.spent, 4),
        cost_usd=round(lead.spent, 4),
        method=method,
        subject=lead.name,
        times=lead.times,
        sessions=sessions,
    )
