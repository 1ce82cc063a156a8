"""What queries, `verify` and a writer's `close` give."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ._values import Array, Box

Quality: TypeAlias = Literal["exact", "bounds", "partial", "absent"]
QUALITIES: tuple[Quality, ...] = ("exact", "bounds", "partial", "absent")


@dataclass(frozen=True)
class Range:
    """The extremes of some real numbers, which are None if `count` is 0."""

    min: float | None
    max: float | None
    count: int
    """The values that are neither NaN nor masked, as the fill value is."""
    nan_count: int


@dataclass(frozen=True)
class Statistics:
    """Of the written cells, as they are stored: before `scale_factor` and `add_offset`.

    `min`, `max`, `count` and `nan_count` are None unless all the cells were scanned. Of a complex variable,
    the first two are each made of the two parts' own extremes, and the counts take in both parts.
    """

    quality: Quality
    """"bounds" if cells were overwritten, so that the true range lies inside this one."""
    reason: str
    """Why the quality is not "exact"."""
    real: Range
    imag: Range | None

    @property
    def _is_whole(self) -> bool:
        return self.quality in ("exact", "bounds")

    def _joined(self, real: float | None, imag: float | None) -> Any:
        if not self._is_whole or real is None:
            return None
        return real if self.imag is None else complex(real, float("nan") if imag is None else imag)

    @property
    def min(self) -> Any:
        """The least value."""
        return self._joined(self.real.min, self.imag.min if self.imag else None)

    @property
    def max(self) -> Any:
        """The greatest value."""
        return self._joined(self.real.max, self.imag.max if self.imag else None)

    @property
    def count(self) -> int | None:
        """How many values are neither NaN nor masked."""
        return self.real.count + (self.imag.count if self.imag else 0) if self._is_whole else None

    @property
    def nan_count(self) -> int | None:
        """How many are NaN."""
        return self.real.nan_count + (self.imag.nan_count if self.imag else 0) if self._is_whole else None


def statistics_of(raw: tuple[Any, ...], is_complex: bool) -> Statistics:
    quality, reason, *ranges = raw
    real, imag = (Range(*each) if each[2] else Range(None, None, 0, each[3]) for each in ranges)
    return Statistics(QUALITIES[quality], reason, real, imag if is_complex else None)


@dataclass(frozen=True)
class BlockStatistics:
    """What still holds of one put."""

    box: Box
    cells: int
    """Fewer than the box has for a map, strides or a triangle."""
    stats: Statistics


@dataclass(frozen=True, eq=False)
class Matches:
    """The cells that `find` has found, in C order. It iterates over pairs of an index and its value."""

    cells: Array
    """A row of indices for each match."""
    values: Array
    has_more: bool
    """Beyond the limit."""
    blocks: int
    """Where it looked."""
    blocks_read: int
    """Those of them that could match."""

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Any]]:
        return zip(map(tuple, self.cells.tolist()), self.values, strict=True)


@dataclass(frozen=True)
class Flaw:
    """A part of a variable that cannot be relied on."""

    kind: Literal["missing", "corrupt", "unreadable"]
    variable: str
    box: Box
    cells: int
    """Fewer than the box has for a map, strides or a triangle."""
    cause: str
    """Why it is unreadable."""


@dataclass(frozen=True)
class Verification:
    """What `verify` has found. It is true if it is `sound`."""

    flaws: list[Flaw]
    checked_cells: int
    """Those whose checksum is right."""
    unchecked_cells: int
    """Those that have none."""
    damage: list[str]
    """What has made cells missing that may have been written."""

    @property
    def sound(self) -> bool:
        """Whether no cell is missing or wrong."""
        return not self.flaws

    def __bool__(self) -> bool:
        return self.sound


@dataclass(frozen=True)
class Overlap:
    """Cells that two ranks wrote with no collective call in between, so that either may have won."""

    variable: str
    box: Box
    rank: int
    other_rank: int
    same_values: bool


@dataclass(frozen=True)
class CloseReport:
    """What a writer found as it closed its file; the same on every rank."""

    complete: bool
    """No cell of any variable is missing."""
    overlap_count: int
    overlaps: list[Overlap]
    """Up to 100 of them, those with differing values first."""
