"""Stacked bar charts as inline SVG. pygal lays them out, and the stylesheet colours them."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from xml.etree.ElementTree import Element

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from somtum.features.usage.amounts import short
from somtum.features.usage.analysis import Report, Step
from somtum.features.usage.summary import Row, Timeline
from somtum.features.usage.totals import cost_text

_MOST_BARS = 140
_Bar = dict[str, object]


def _period_name(timeline: Timeline, key: str) -> str:
    day = date.fromisoformat(f"{key}-01"[:10])
    return f"{day:%b %Y}" if timeline.by == "month" else f"{day.day} {day:%b}"


def over_time(timeline: Timeline, colours: Mapping[str, int], *, cost: bool) -> Markup:
    def bar(agent: str, row: Row | None) -> _Bar:
        if row is None:
            return {"value": 0}
        tooltip = f"{row.key}, {agent}: {row.total:,} tokens, {cost_text(row)}"
        return {"value": row.priced_cost_usd if cost else row.total, "tooltip": tooltip}

    series = [
        (f"fill-{colours[agent]}", [bar(agent, rows.get(key)) for key in timeline.keys])
        for agent, rows in timeline.agents.items()
    ]
    labels = [_period_name(timeline, key) for key in timeline.keys]
    title = f"{'Cost' if cost else 'Tokens'} by {timeline.by}, stacked by agent"
    return _drawn(title, series, labels, (lambda value: f"${short(value)}") if cost else short, (540, 250), {})


def context_size(report: Report) -> Markup:
    """In a long session a bar stands for several steps, and shows the largest."""
    steps = [step for step in report.steps if not step.subagent] or report.steps
    each = math.ceil(len(steps) / _MOST_BARS)
    groups = [steps[start : start + each] for start in range(0, len(steps), each)]
    shown = [max(group, key=lambda step: step.context) for group in groups]
    places = {step.step: place for place, group in enumerate(groups) for step in group}
    marked = [("compaction", step) for step in report.compactions]
    if turn := report.biggest_turn:
        marked += [("cause", turn.cause_step or 0), ("biggest", turn.step)]
    marks: dict[int, list[str]] = {}
    for name, number in marked:
        if number in places:
            marks.setdefault(places[number], []).append(name)

    def bar(step: Step, value: int) -> _Bar:
        cached, new = step.cache_read, step.context - step.cache_read
        return {"value": value, "tooltip": f"Step {step.step}: {cached:,} cached, {new:,} new"}

    cached = "fill-cached", [bar(step, step.cache_read) for step in shown]
    new = "fill-new", [bar(step, step.context - step.cache_read) for step in shown]
    labels = [str(group[0].step) for group in groups]
    return _drawn("Context size by step", [cached, new], labels, short, (1100, 290), marks)


def _drawn(
    title: str,
    series: Sequence[tuple[str, list[_Bar]]],
    labels: Sequence[str],
    unit: Callable[[float], str],
    size: tuple[int, int],
    marks: Mapping[int, list[str]],
) -> Markup:
    chart = pygal.StackedBar(
        width=size[0],
        height=size[1],
        js=[],
        css=[],
        style=Style(label_font_size=13, major_label_font_size=13),
        show_legend=False,
        margin=6,
        margin_top=26 if marks else 10,
        margin_right=22,
        min_scale=3,
        max_scale=6,
        value_formatter=unit,
        truncate_label=-1,
        x_labels=labels,
        x_labels_major_every=math.ceil(len(labels) / (size[0] // 90)),
        show_minor_x_labels=False,
    )
    for _, bars in series:
        chart.add("", bars)
    root: Element = chart.render_tree()
    # Its own style and script are inline, which the content policy forbids.
    for parent in list(root.iter()):
        for child in list(parent):
            is_its_name = child.tag == "title" and parent is root
            if child.tag in ("defs", "desc", etree.Comment) or "style" in child.attrib or is_its_name:
                parent.remove(child)
    for (fill, _), group in zip(series, root.findall(".//g[@class='bars']"), strict=False):
        group.set("class", fill)
    for place, names in marks.items():
        _mark(root.findall(f".//g[@class='{series[-1][0]}']/g")[place], names)
    root.attrib.pop("id")
    root.attrib.update({"role": "img", "aria-label": title})
    return Markup(etree.tostring(root, encoding="unicode"))


def _mark(bar: Element, names: list[str]) -> None:
    box = bar.findall("rect")[0]
    left, top, width, height = (float(box.get(name, 0)) for name in ("x", "y", "width", "height"))
    middle = left + width / 2
    shapes = {
        "compaction": f"M{left - 0.5},-18 V{top + height}",
        "biggest": f"M{middle},{top - 4} l-6,-10 h12 z",
        "cause": f"M{middle - 14 * ('biggest' in names)},{top - 4} l-5,-5.5 l5,-5.5 l5,5.5 z",
    }
    for name in names:
        etree.SubElement(bar, "path", {"class": f"mark-{name}", "d": shapes[name]})
