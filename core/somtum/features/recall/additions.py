"""Turn memories into additions: the sections that they go in, and the form that each takes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from somtum import registry
from somtum.features.recall import indexing
from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.memory import instruction_files, render, trust
from somtum.memory.visibility import View, Visibility
from somtum.model import Addition, Event, Memory, Pool, PromptSubmit, Section
from somtum.store import ledger, memories, recall_index

PINS, BRIEF, MATCHES = "pins", "brief", "memories"
AFTER_ERROR = "about an error that appeared"
_RESERVED_SHARE = 0.1
"""Of `injection.context_tokens`. Only rules and the fixes for errors may use it, so a long session still gets them."""

Form = Literal["brief", "title", "full"]


class Found(NamedTuple):
    memory: Memory
    reason: str
    form: Form = "full"
    visibility: Visibility | None = None
    """If it has been looked into."""


class Moment:
    """One event, as recall sees it."""

    def __init__(self, event: Event, project: Project) -> None:
        self.event, self.project, self.settings = event, project, project.settings.injection
        self._harness, start = registry.harness(event.agent), Path(event.directory)
        self.view = View(project, self._harness, start if start.is_relative_to(project.root) else None)
        self.context_cap = Pool(self.settings.context_tokens, (PINS, BRIEF, MATCHES))

    @cached_property
    def context(self) -> list[ledger.Item]:
        return ledger.in_context(self.event)

    @cached_property
    def given(self) -> dict[str, ledger.Item]:
        """The latest item for each key that the context holds."""
        return {item.key: item for item in self.context if not item.dropped}

    def is_in_instructions(self, memory: Memory) -> bool:
        """Whether the agent's instruction files seem to say the same. It is a guess, so only the brief goes by it."""
        return instruction_files.says(self._instructions, memory.title)

    @cached_property
    def _instructions(self) -> list[instruction_files.Sentence]:
        return instruction_files.sentences(self._harness, self.project.root, self.view.directory)

    def matches(self, found: Iterable[Found]) -> list[Addition]:
        """The best `injection.k`. A title that the brief gave takes no place, unless there is a body to add."""
        section = Section(
            name=MATCHES,
            note=fence.NOTES,
            max_chars=self.settings.max_chars,
            pools=(self.context_cap,),
            optional_tokens=int(self.settings.context_tokens * (1 - _RESERVED_SHARE)),
            advice="Raise injection.context_tokens.",
            may_cut=True,
            header=isinstance(self.event, PromptSubmit),  # Between prompts, it would be a third of a usual addition.
        )
        offers: list[Addition] = []
        places = self.settings.k
        for group in self.offers(section, found) if places else ():
            offers += group
            known = self.given.get(group[0].key)
            places -= not (known and known.section != MATCHES and (known.whole or not group[0].whole))
            if not places:
                break
        return offers

    def offers(self, section: Section, best_first: Iterable[Found]) -> Iterator[list[Addition]]:
        """Each memory that holds here, together with those that it is in conflict with."""
        seen: set[str] = set()
        for found in best_first:
            if found.memory.id in seen:
                continue
            if not (visibility := found.visibility or self.view.visibility(found.memory)).injectable:
                continue
            group = self._with_conflicts(found.memory, visibility)
            yield [
                replace(self.addition(section, found._replace(memory=memory), how), group=group[0][0].id)
                for memory, how in group
                if memory.id not in seen
            ]
            seen.update(memory.id for memory, _ in group)

    def addition(self, section: Section, found: Found, visibility: Visibility) -> Addition:
        memory, view = found.memory, self.view
        if found.form == "full":
            title = render.heading(memory, visibility, view)
        else:
            title = render.title(memory, visibility, *([view.short_id(memory.id)] if found.form == "title" else []))
        details = render.details(memory)
        return Addition(
            section=section,
            key=memory.id,
            text=title + details * (found.form == "full"),
            short=title,
            whole=found.form == "full" or not details,
            revision=render.revision(memory),
            instruction=trust.is_instruction(memory),
            important=section.name == PINS or trust.is_instruction(memory) or found.reason == AFTER_ERROR,
            reason=found.reason,
            shown=render.quoted(memory),
        )

    def _with_conflicts(self, memory: Memory, visibility: Visibility) -> list[tuple[Memory, Visibility]]:
        """Newest first, and each marked."""
        project = self.project.id
        hits = recall_index.hits(project, [indexing.conflict_key(memory.id)]) if self._has_conflicts else []
        if not (hits or memory.conflicts_with):
            return [(memory, visibility)]
        newer = memories.numbered([hit.number for hit in hits]).values()
        older = recall_index.with_ids(project, memory.conflicts_with).values()
        judged = [(each, self.view.visibility(each)) for each in (*newer, memory, *older)]
        group = [(each, how) for each, how in judged if how.injectable]

        def marked(place: int, how: Visibility) -> Visibility:
            flags = [
                f"in conflict with the {'newer' if n < place else 'older'} {render.quoted(other)}"
                for n, (other, _) in enumerate(group)
                if other.id in group[place][0].conflicts_with or group[place][0].id in other.conflicts_with
            ]
            return replace(how, flags=(*how.flags, *flags))

        return [(each, marked(place, how)) for place, (each, how) in enumerate(group)]

    @cached_property
    def _has_conflicts(self) -> bool:
        return recall_index.has_keys(self.project.id, indexing.conflict_key(""))
