"""Writing so that a file appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .places import Place
from .remote import RemotePath


@contextmanager
def publishing(path: Path, *, drafts: Path | None = None, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a draft, in `drafts` or beside the file, that replaces the file once it is complete."""
    draft = (drafts or path.parent) / f".{secrets.token_hex(8)}.draft"
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # a private file must not become public by being replaced
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def publish(place: Place, data: bytes, *, durable: bool = True) -> None:
    """A file that no later run will read need not be `durable`: waiting for the disk is slow."""
    if isinstance(place, RemotePath):
        place.publish(data)
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    with publishing(place, durable=durable) as file:
        file.write(data)


def move(file: Place, target: Place) -> None:
    """Publish a file under another name, without reading it if its store can rename."""
    if isinstance(file, RemotePath) and isinstance(target, RemotePath) and file.root == target.root:
        file.rename(target)
    else:
        publish(target, file.read_bytes())
