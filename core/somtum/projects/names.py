"""Names that tell projects apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from somtum.projects import Project


def of(projects: Iterable[Project]) -> dict[str, str]:
    """By id."""
    return distinct({each.id: (each.name, str(each.root)) for each in projects})


def distinct(places: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """From each one's name and folder. Namesakes get as many of the folders above them as it takes: `work/api`."""
    namesakes: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for key, (name, folder) in places.items():
        namesakes[name][key] = PureWindowsPath(folder).parts[1:]  # It splits at either kind of slash.
    names: dict[str, str] = {}
    for name, paths in namesakes.items():
        depth = 1
        while len({path[-depth:] for path in paths.values()}) < len(set(paths.values())):
            depth += 1
        names |= {key: "/".join(path[-depth:]) or name if len(paths) > 1 else name for key, path in paths.items()}
    return names
