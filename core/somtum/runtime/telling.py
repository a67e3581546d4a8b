"""The lines that tell the user what was added. They never reach the model."""

from collections.abc import Sequence

from somtum.kit.wording import some_of
from somtum.runtime.injection import Block


def lines(blocks: Sequence[Block]) -> list[str]:
    """One for all that was added, and one for each section in which something important did not fit."""
    added = [offer.shown or offer.label or offer.section.name for block in blocks for offer in block.added]
    told = [f"Somtum added {some_of(added)} (~{sum(block.tokens for block in blocks):,} tokens)."] if added else []
    for block in blocks:
        if missing := [offer.shown or offer.label for offer in block.dropped if offer.important]:
            told.append(f"Somtum: {some_of(missing)} did not fit. {block.section.advice}".strip())
    return told
