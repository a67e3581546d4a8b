"""Read the notes that Claude Code writes for itself: `projects/NAME/memory/*.md`, for `somtum import --from`."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from somtum import Note, SomtumError
from somtum.kit import files, front_matter, jsonfile, markdown, yamlfile
from somtum.kit.fields import mapping, string
from somtum_claude_code import paths, transcript

_LINK = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)")
_LONGEST_NAME = 200
"""A longer one is cut here, and a hash is added."""


def locate() -> Path | None:
    return paths.folder() if _folders(paths.folder()) or _moved() else None


def read(path: Path) -> Iterator[Note]:
    """The path is Claude Code's folder, its `projects`, one project's, a memory folder, or one file."""
    moved = _moved() if path == paths.folder() else {}
    for folder in dict.fromkeys([*_folders(path), *moved]) or [path if path.is_dir() else path.parent]:
        if folder in moved:
            name, origins = str(folder), moved[folder]
        elif folder.name == "memory" and folder.parent.parent.name == "projects":
            name, origins = folder.parent.name, _origins(folder.parent)
        else:
            name, origins = "", ()
        for file in [path] if path.is_file() else sorted(filter(Path.is_file, folder.rglob("*.md"))):
            at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            yield from (replace(note, project=name, folders=origins, at=at) for note in _notes(file, folder))


def _folders(path: Path) -> list[Path]:
    found = [folder for pattern in ("projects/*/memory", "*/memory", "memory") for folder in sorted(path.glob(pattern))]
    is_settings_folder = (path / "projects").is_dir() or path.name == "projects"
    if is_settings_folder and path != paths.folder() and not found:
        raise SomtumError(f"{path} holds no auto memory.")
    return found


def _moved() -> dict[Path, tuple[Path, ...]]:
    """The folders that `autoMemoryDirectory` names, with their projects. The user's own serves all, so it has none."""
    trusted = (Path(root) for root, kept in _projects().items() if mapping(kept).get("hasTrustDialogAccepted"))
    found: dict[Path, tuple[Path, ...]] = {}
    for root in (None, *trusted):
        for file in paths.project_settings(root) if root else [paths.settings()]:
            with contextlib.suppress(SomtumError, OSError, RuntimeError):
                folder = Path(string(jsonfile.load(file).get("autoMemoryDirectory"))).expanduser()
                if folder.is_absolute() and folder.is_dir():
                    found[folder] = found.get(folder, ()) + ((root,) if root and file != paths.settings() else ())
    return found


def _projects() -> dict[str, object]:
    """The folders in which Claude Code was started."""
    try:
        return jsonfile.table(paths.state(), jsonfile.load(paths.state()), "projects")
    except SomtumError:
        return {}


def _notes(file: Path, folder: Path) -> Iterator[Note]:
    """A file with a description is one memory. Others are lists, and MEMORY.md is also an index of the rest."""
    front, body = front_matter.split(text := files.read_text(file))
    if title := _field(front, "description") or _field(front, "name"):
        kind = "learning" if _field(front, "type") in ("feedback", "project") else "other"
        key = f"{folder.parent.name}/{file.relative_to(folder).as_posix()}"
        yield Note(key=key, title=title, body=body.strip(), kind=kind)  # type: ignore[arg-type]
        return
    for note in markdown.notes(text):
        link = _LINK.match(note.title)
        if note.body or not (link and file.name == "MEMORY.md" and (folder / link[1]).is_file()):
            yield note


def _field(front: str, name: str) -> str:
    """Each is read alone. The model writes these files, and a bare colon in a description is common."""
    found = re.search(rf"(?m)^([ \t]*){name}:(.*(?:\n\1[ \t]+.*)*)", front)
    value = found[2].strip() if found else ""
    if value.startswith(("'", '"', "|", ">")):
        with contextlib.suppress(SomtumError):
            value = str(yamlfile.parse(f"value: {value}", name)["value"])
    return " ".join(value.split())


def _name(folder: Path) -> str:
    return re.sub(r"[^a-zA-Z0-9]", "-", str(folder))


def _origins(project: Path) -> tuple[Path, ...]:
    """A project is named by its repository's path, with a dash for all but letters and digits."""
    described = filter(None, map(transcript.describe, project.glob("*.jsonl")))
    started = {Path(each.directory) for each in described if each.directory} | set(map(Path, _projects()))
    known = {folder for each in started for folder in (each, *each.parents)}
    same = tuple(folder for folder in known if _name(folder)[:_LONGEST_NAME] == project.name[:_LONGEST_NAME])
    drive = f"{project.name[0]}:/" if re.match(r"[A-Za-z]--", project.name) else "/"
    return same or tuple(_spelled(Path(drive), project.name))


def _spelled(folder: Path, name: str) -> Iterator[Path]:
    """The folders on this disk that have this name."""
    if _name(folder) == name:
        yield folder
    with contextlib.suppress(OSError):
        for child in folder.iterdir():
            if f"{name}-".startswith(f"{_name(child)}-") and child.is_dir():
                yield from _spelled(child, name)
