"""From what the user typed to files: globs, folders of parts, and folders of classes."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..common.errors import InputError, UsageError
from ..common.places import Place, place_of
from ..common.remote import RemotePath
from .formats.recognising import format_by_ending

STANDARD_INPUT = "-"
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
_MARKER = re.compile(
    r"_(SUCCESS|temporary|logs|metadata|common_metadata|started_.*|committed_.*|\w+_log)|.*_\$folder\$"
)
_PART = re.compile(r"part-|\d{6}_\d")


@dataclass(frozen=True)
class InputFile:
    """A file of rows. `path` is None for standard input."""

    path: Place | None
    sheet: str | None = None
    size: int = 0
    largest_part: Place | None = None  # of the table that this is a part of

    @property
    def source(self) -> str:
        return "standard input" if self.path is None else printable(self.path)


@dataclass(frozen=True)
class Pages:
    """A folder's files that are one text each. In a folder of classes, each lies under its label."""

    folder: Path
    paths: list[Path]
    has_classes: bool
    n_left_out: int = 0  # loose files beside the classes' folders


def expand(inputs: Sequence[str], format_name: str | None = None) -> list[InputFile | Pages]:
    """Keep the order of the inputs; within a glob or a folder, go by name."""
    if isinstance(inputs, str):
        raise TypeError("Expected a list of inputs, found one string.")
    if list(inputs).count(STANDARD_INPUT) > 1:
        raise UsageError("Standard input (-) can be read only once.")
    try:
        return [found for name in inputs for found in _as_table([*_expand_one(name, format_name)])]
    except OSError as error:
        raise InputError(f"{printable(error.filename or '')}: cannot be read: {error.strerror}.") from None


def printable(path: Place | str) -> str:
    """Spell a path in valid UTF-8, whatever the locale and the bytes of its name."""
    return os.fsencode(str(path)).decode(errors="backslashreplace")


def _as_table(found: list[InputFile | Pages]) -> list[InputFile | Pages]:
    """The parts that a job wrote share one shape, which a small part alone may not show."""
    parts = {
        item: item.path for item in found if isinstance(item, InputFile) and item.path and _PART.match(item.path.name)
    }
    if len(parts) < 2:
        return found
    largest = parts[max(parts, key=lambda part: part.size)]
    return [
        replace(item, largest_part=largest) if isinstance(item, InputFile) and item in parts else item for item in found
    ]


def _expand_remote(pattern: RemotePath) -> Iterator[InputFile]:
    """On a cluster, a folder always holds parts."""
    folder, globs = pattern, list[str]()
    while re.search(r"[*?[]", folder.key):
        folder, globs = folder.parent, [folder.name, *globs]
    if not folder.exists():
        raise InputError(f"{pattern}: no such file or folder.")
    found = []
    for relative, size in sorted(folder.sizes().items(), key=lambda item: item[0].split("/")):
        names = relative.split("/")
        if relative == ".":
            found.append(InputFile(folder, size=size))
        elif all(map(_is_data_name, names)) and len(names) >= len(globs) and all(map(fnmatchcase, names, globs)):
            found.append(InputFile(folder / relative, size=size))
    if not found:
        raise InputError(f"{pattern}: holds no files to read.")
    yield from found


def _expand_one(name: str, format_name: str | None) -> Iterator[InputFile | Pages]:
    book, _, sheet = name.rpartition("#")
    if name == STANDARD_INPUT:
        yield InputFile(None)
    elif isinstance(place := place_of(name), RemotePath):
        yield from _expand_remote(place)
    elif name and place.exists():
        yield from _expand_path(place, format_name)
    elif format_by_ending(book) == "xlsx" and Path(book).is_file():
        yield InputFile(Path(book), printable(sheet))
    else:
        # Path.glob takes no absolute pattern.
        matches = [path for path in map(Path, sorted(glob.glob(name, recursive=True))) if _is_data(path)]  # noqa: PTH207
        if "**" in name:  # it matches both a folder and what the folder holds
            matches = [path for path in matches if not path.is_dir()]
        if not matches:
            cause = "matches no file" if re.search(r"[*?]", name) else "no such file or folder"
            raise InputError(f"{printable(name)}: {cause}.")
        for path in matches:
            yield from _expand_path(path, format_name)


def _expand_path(path: Path, format_name: str | None) -> Iterator[InputFile | Pages]:
    if not path.is_dir():
        yield InputFile(path, size=path.stat().st_size)
        return
    files = list(_walk(path, ()))
    if not files:
        raise InputError(f"{printable(path)}: the folder holds no files to read.")
    nested = [file for file in files if file.parent != path]
    asks_for_pages = format_name in ("html", "document")
    has_parts = any(_is_part(file.relative_to(path)) for file in nested)
    if nested and (asks_for_pages or not (format_name or has_parts)):
        loose_tables = [file for file in files if file.parent == path and _is_part(Path(file.name))]
        if loose_tables and not asks_for_pages:
            raise InputError(
                f"{printable(path)}: holds both tables ({printable(loose_tables[0].name)}) and folders of "
                "texts. Name the tables, or pass --format document to read a folder for each class."
            )
        yield Pages(path, nested, has_classes=True, n_left_out=len(files) - len(nested))
    elif asks_for_pages or (not format_name and all(format_by_ending(file.name) == "html" for file in files)):
        yield Pages(path, files, has_classes=False)
    else:
        yield from (InputFile(file, size=file.stat().st_size) for file in files)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    entries = sorted(filter(_is_data, folder.iterdir()), key=lambda path: os.fsencode(path.name))
    # A browser saves a page's images and scripts in a folder named after the page.
    assets = {f"{path.stem}_files" for path in entries if format_by_ending(path.name) == "html"}
    for path in entries:
        if not path.is_dir():
            yield path
        elif path.name not in assets:
            yield from _walk(path, (*above, real))


def _is_data(path: Path) -> bool:
    return _is_data_name(path.name)


def _is_data_name(name: str) -> bool:
    return not (name.startswith((".", "~$")) or name.lower() in _CLUTTER or _MARKER.fullmatch(name))


def _is_part(relative: Path) -> bool:
    """Whether a file holds rows, going by its ending, a Hadoop part's name or a `key=value` folder."""
    is_table = format_by_ending(relative.name) not in (None, "html")
    return is_table or bool(_PART.match(relative.name)) or "=" in str(relative.parent)
