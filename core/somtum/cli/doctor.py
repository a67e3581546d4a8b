"""`doctor`."""

import sys

import click

from somtum.cli import options, output
from somtum.reports import doctor

_COLOURS = {"ok": None, "advice": "yellow", "fault": "red"}


@click.command()
@options.as_json
def doctor_command(as_json: bool) -> None:
    """Check everything without spending a token. Exits 1 on a fault, and 0 on advice."""
    findings = doctor.examine(options.directory())
    if as_json:
        output.json(findings)
    for finding in () if as_json else sorted(findings, key=lambda each: list(_COLOURS).index(each.level)):
        output.paragraph(
            f"{finding.subject}: {finding.message}", label=f"{finding.level:<8}", colour=_COLOURS[finding.level]
        )
        if finding.fix.endswith("."):  # A sentence. A command stays on one line, to be copied.
            output.paragraph(finding.fix, label=f"{'':<8}fix: ")
        elif finding.fix:
            output.line(f"{'':<8}fix: {finding.fix}", bold=True)
    sys.exit(any(finding.level == "fault" for finding in findings))
