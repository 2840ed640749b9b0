"""Rows as every reader yields them, and the options that say how to read a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the input files. `None` leaves it to the reader."""

    columns: tuple[str, ...] | None = None
    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    format: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Records:
    """Consecutive rows of one file, by column. Only JSON types, so that a batch can be staged as it is."""

    source: str
    layout: str  # for the summary, such as "TSV, utf-8; text: 内容, label: 评价"
    lines: list[int]  # where each row starts in the file, from 1
    ids: list[str]  # "" for a row without one
    texts: list[str]
    labels: list[list[str]] | None  # None when labels were not asked for
    pinned: list[int]  # positions in this batch of the pinned rows
    broken: list[tuple[int, str]]  # positions of the unreadable rows, each with its cause
    has_pinned: bool  # whether the file has that column at all
    kept: dict[str, list[str]]  # input columns to carry into the output

    def __len__(self) -> int:
        return len(self.texts)

    def faults(self, most: int) -> list[str]:
        """Where the first few unreadable rows are, and what is wrong with them."""
        return [f"{self.source}, line {self.lines[row]}: {cause}" for row, cause in self.broken[:most]]
