"""A model folder: generations that never change, and one pointer, written last, that names the live one."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import orjson

from ..common.errors import DamagedModelError, ModelError
from ..common.publishing import locked, publishing, remove
from .files import damaged, verify
from .manifest import FORMAT, Manifest, read_versioned
from .stored import Model, open_generation

POINTER, GENERATIONS, WORK = "entroknn.json", "generations", ".entroknn-work"
_FINGERPRINT = re.compile("[0-9a-f]{16}")


@contextmanager
def using_model(folder: Path) -> Iterator[Model]:
    """The live generation. It is not removed before the block ends, however often it is replaced."""
    with ExitStack() as held:
        while True:
            generation = _live_generation(folder)
            try:
                held.enter_context(locked(generation, shared=True))
                break
            except FileNotFoundError as error:
                if generation == _live_generation(folder):
                    raise damaged(generation, "is missing") from error
        Model(generation).check()
        yield open_generation(generation)


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """Wait for any other writer, and yield a private work folder on the model's own disk."""
    with ExitStack() as held:
        while True:
            _refuse_foreign(folder)
            is_new = not folder.exists()
            with suppress(FileNotFoundError):  # a failed first training takes its folder away again
                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(locked(folder))
                break
        remove(folder / WORK / "draft")
        (folder / WORK).mkdir(mode=0o700, exist_ok=True)
        try:
            yield folder / WORK
        finally:
            remove(folder / WORK)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def publish_model(draft: Path, folder: Path) -> None:
    """Within `replacing_model`: make a finished draft the live generation, and keep the previous one."""
    if not draft.is_relative_to(folder.absolute()):
        draft = Path(shutil.move(draft, folder / WORK / "draft"))  # only a rename within one disk is atomic
    manifest = Manifest.read(draft)
    verify(draft, manifest.files)
    generation = folder / GENERATIONS / manifest.fingerprint
    if generation.exists():
        # The same model again. Replacing file by file mends any damage, and disturbs no reader.
        for file in [path for path in draft.rglob("*") if path.is_file()]:
            (generation / file.relative_to(draft)).parent.mkdir(parents=True, exist_ok=True)
            file.replace(generation / file.relative_to(draft))
    else:
        generation.parent.mkdir(exist_ok=True)
        draft.rename(generation)
    replaced = []
    with suppress(ModelError):  # there is none yet, or it is damaged and this is the remedy
        replaced = _read_pointer(folder)
    _point_to(folder, list(dict.fromkeys([generation.name, *replaced]))[:2])


def is_model_file(path: Path, folder: Path) -> bool:
    return any(path.is_relative_to(folder.resolve() / name) for name in (POINTER, GENERATIONS))


def _point_to(folder: Path, names: list[str]) -> None:
    with publishing(folder / POINTER, drafts=folder / WORK) as file:
        file.write(orjson.dumps({"format": FORMAT, "generations": names}, option=orjson.OPT_INDENT_2))
    for generation in (folder / GENERATIONS).iterdir():
        if generation.name not in names and _FINGERPRINT.fullmatch(generation.name):
            with suppress(BlockingIOError), locked(generation, wait=False):
                remove(generation)


def _read_pointer(folder: Path) -> list[str]:
    """The live generation's name, and then the previous one's."""
    path = folder / POINTER
    if not path.exists():
        raise ModelError(
            f"There is no model in {folder}. Train one with: entroknn train INPUT --model {folder}"
        )
    names = read_versioned(path).get("generations")
    if not (isinstance(names, list) and names and all(_FINGERPRINT.fullmatch(str(name)) for name in names)):
        raise damaged(path, "names no generation")
    return names


def _live_generation(folder: Path) -> Path:
    return (folder / GENERATIONS / _read_pointer(folder)[0]).resolve()


def _refuse_foreign(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelError(f"{folder} is a file. Give --model a new or empty folder, or an existing model.")
    names = {path.name for path in folder.iterdir()}
    if POINTER in names:
        with suppress(DamagedModelError):
            _read_pointer(folder)  # never write over a model of a later format
    # A first training that was killed leaves its work folder, and perhaps a generation.
    elif names - ({WORK, GENERATIONS} if WORK in names else set()):
        raise ModelError(
            f"{folder} is not empty and holds no entroknn model, so it was left alone. "
            "Give --model a new or empty folder, or an existing model."
        )
