"""`repair`."""

import click
import msgspec

from somtum.cli import options, output
from somtum.config import home
from somtum.kit.wording import plural
from somtum.runtime import repair
from somtum.store import sync


@click.command()
@options.as_json
def repair_command(as_json: bool) -> None:
    """Recover a damaged database from what is left of it and from the last backup. The damaged files are kept."""
    if not (problem := repair.problem()):
        home.path(home.DAMAGE_MARK).unlink(missing_ok=True)
        return output.json({"repaired": False}) if as_json else output.line("The database is intact. Nothing changed.")
    recovered, aside = repair.repair()
    if as_json:
        found = {"repaired": True, "problem": problem, "damaged_files": aside}
        return output.json(found | msgspec.structs.asdict(recovered))
    source = f"the backup of {recovered.backup_at:%Y-%m-%d %H:%M}" if recovered.backup_at else ""
    restored = f", and {recovered.memories - recovered.salvaged:,} from {source}" if source else ". There was no backup"
    total = plural(recovered.memories, "memory", "memories")
    output.paragraph(f"Recovered {total}: {recovered.salvaged:,} from the damaged file{restored}.")
    if "memory" in recovered.damaged_tables:
        output.paragraph("Memories that were only in the damaged part are lost.")
    output.paragraph(f"The damaged files are in {aside}. `purge` and `reset` delete them.")
    if sync.linked_projects():
        output.paragraph("Sync is paused. To check what would be sent and go on, run in each project: somtum sync")
    return None
