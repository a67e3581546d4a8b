"""`usage --why` as text."""

from somtum.cli import output
from somtum.features.usage import catch_up, why
from somtum.features.usage.amounts import dollars
from somtum.features.usage.totals import cost_text
from somtum.features.usage.why import Why as Why

_BAR = 24


def report(project: str | None, since: float, until: float | None) -> Why:
    done = catch_up.run(behind := catch_up.behind(project, since, until))
    for _ in output.tracked(done, len(behind), "Reading new sessions") if len(behind) > catch_up.FEW else done:
        pass
    return why.report(project, since, until)


def show(report: Why) -> None:
    if not report.totals.priced_cost_usd:
        output.line("These requests have no known cost to split into causes.")
        return
    largest = report.causes[0].share or 1
    rows: list[list[object]] = [
        [each.label, dollars(each.cost_usd), f"{each.share:.1%}", "█" * round(each.share / largest * _BAR)]
        for each in report.causes
    ]
    output.table(["Cause", ">Cost", ">Share", ""], [*rows, ["Total", cost_text(report.totals), "", ""]])
    output.line()
    output.paragraph(
        "Output and cache breaks are metered, and the other causes are estimates. Every request reads the whole "
        "context again, so a file or an output keeps costing until the session is compacted."
    )
    if report.somtum_calls_usd != 0:
        output.paragraph(f"Somtum's own model calls are not in the total: {dollars(report.somtum_calls_usd)}.")
    output.line()
    output.line("What to change" if report.advice else "These sessions show no change that is worth making.", bold=True)
    for number, each in enumerate(report.advice, 1):
        share, cost = each.saving_usd / report.totals.priced_cost_usd, dollars(each.cost_usd)
        output.paragraph(each.text, label=f"{number}. ")
        after = f", after new costs of {cost}" if each.cost_usd else ""
        saving = f"Estimated saving: {dollars(each.saving_usd)} ({share:.1%} of the total){after}."
        output.paragraph(saving, label="   ", colour="green")
        output.paragraph(f"Method: {each.method}", label="   ")
    if report.advice[1:]:
        output.line("The savings overlap, so they do not add up.")
