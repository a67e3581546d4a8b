"""Stacked bar charts as inline SVG. pygal lays them out, and the stylesheet colours them."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from xml.etree.ElementTree import Element

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from somtum.features.usage.amounts import short
from somtum.features.usage.analysis import Report, Step
from somtum.features.usage.summary import Row, Timeline
from somtum.features.usage.totals import cost_text

_Bar = dict[str, object]


def _period_name(timeline: Timeline, key: str) -> str:
    day = date.fromisoformat(f"{key}-01"[:10])
    return f"{day:%b %Y}" if timeline.by == "month" else f"{day.day} {day:%b}"


def _axis_dollars(value: float) -> str:
    has_cents = round(value) != round(value, 2) == round(value, 9)
    return f"${value:.2f}" if has_cents else f"${short(value)}"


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
    return _drawn(title, series, labels, _axis_dollars if cost else short, (540, 250), {})


def context_size(report: Report, *, narrow: bool) -> Markup:
    """In a long session a bar stands for several steps, and shows the largest. A marked step has one of its own."""
    most_bars, size = (40, (540, 340)) if narrow else (140, (1100, 290))
    conversation = [step for step in report.steps if not step.aside] or report.steps
    steps = [step for step in conversation if not step.subagent] or conversation
    numbers = [step.step for step in steps]
    # A compaction is drawn before the first step that followed it.
    marked = [("compaction", place) for n in report.compactions if (place := bisect_left(numbers, n)) < len(steps)]
    turn, jump = report.biggest_turn, report.largest_jump
    named = {"biggest": turn and turn.step, "jump": jump and jump.step}
    named["cause"] = turn.cause_step if turn and turn.cause_step != named["jump"] else None
    marked += [(name, numbers.index(number)) for name, number in named.items() if number in numbers]
    starts = {*range(0, len(steps), math.ceil(len(steps) / most_bars)), len(steps)}
    for name, place in marked:
        starts |= {place} if name == "compaction" else {max(place - 1, 0), place, place + 1}
    if (costliest := report.costliest_step) and costliest.step in numbers:
        starts |= {numbers.index(costliest.step), numbers.index(costliest.step) + 1}
    edges = sorted(starts)
    groups = [steps[start:end] for start, end in pairwise(edges)]
    marks: dict[int, list[str]] = {}
    for name, place in marked:
        marks.setdefault(edges.index(place), []).append(name)

    def bar(group: list[Step], *, cached: bool) -> _Bar:
        step = max(group, key=lambda step: step.context)
        new = step.context - step.cache_read
        among = f" (the largest of {group[0].step} to {group[-1].step})" if group[1:] else ""
        tooltip = f"Step {step.step}{among}: {step.cache_read:,} cached, {new:,} new"
        return {"value": step.cache_read if cached else new, "tooltip": tooltip}

    cached = "fill-cached", [bar(group, cached=True) for group in groups]
    new = "fill-new", [bar(group, cached=False) for group in groups]
    labels = [str(group[0].step) for group in groups]
    return _drawn("Context size by step", [cached, new], labels, short, size, marks)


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
        margin_top=30 if marks else 10,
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
    root.attrib.update({"role": "img", "aria-label": title, "tabindex": "0"})
    return Markup(etree.tostring(root, encoding="unicode"))


def _mark(bar: Element, names: list[str]) -> None:
    box = bar.findall("rect")[0]
    left, top, width, height = (float(box.get(name, 0)) for name in ("x", "y", "width", "height"))
    middle = left + width / 2
    diamond = f"M{middle},{top - 4 - 12 * ('biggest' in names)} l-5,-5.5 l5,-5.5 l5,5.5 z"
    shapes = {
        "compaction": f"M{left - 0.5},-18 V{top + height}",
        "biggest": f"M{middle},{top - 4} l-6,-10 h12 z",
        "cause": diamond,
        "jump": diamond,
    }
    for name in names:
        etree.SubElement(bar, "path", {"class": f"mark-{name}", "d": shapes[name]})
