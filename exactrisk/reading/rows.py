"""CSV files as spreadsheets save them: class answers and tables of data."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike

from exactrisk import limits
from exactrisk.errors import InvalidProblem
from exactrisk.reading.files import read_text

TABLE_BYTES = 500_000_000
_TITLE_ROWS = 30
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Sheet:
    """A table's header, and its rows on demand. Rows are numbered as a spreadsheet shows them, from 1."""

    header: tuple[str, ...]
    header_row: int
    delimiter: str
    text: str

    def column(self, name: str) -> int | None:
        """Where the column with this heading is, in any letter case."""
        if name in self.header:
            return self.header.index(name)
        return next((at for at, heading in enumerate(self.header) if heading.casefold() == name.casefold()), None)

    def raw(self) -> Iterator[list[str]]:
        """The rows below the header, just as csv gives them: blank ones too, unstripped and of any length."""
        return islice(_reader(self.text, self.delimiter), self.header_row, None)

    def numbered(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its number. It is stripped, and padded to the header's length."""
        number = self.header_row
        try:
            for number, row in enumerate(self.raw(), self.header_row + 1):
                limits.enforce(number - self.header_row, limits.ROWS, "rows")
                if cells := self.tidy(row):
                    yield number, cells
        except csv.Error as error:
            raise InvalidProblem(f"row {number + 1} cannot be read: {error}. Is a quote left open?") from None

    def tidy(self, row: list[str] | tuple[str, ...]) -> list[str]:
        """A row is longer than the header only if something is written out there."""
        cells = list(map(str.strip, row))
        while len(cells) > len(self.header) and not cells[-1]:
            cells.pop()
        return cells + [""] * (len(self.header) - len(cells)) if any(cells) else []


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=False)


def _lines(text: str) -> Iterator[str]:
    """Lines a block at a time, since a StringIO of the whole would take four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def open_sheet(path: str | PathLike[str], is_heading: Callable[[str], bool]) -> Sheet:
    """Read a CSV file. Its header is the early row in which `is_heading` accepts the most cells.

    That also settles the delimiter, and passes over a title. If no heading is known, the first widest row is taken.
    """
    text = read_text(path, TABLE_BYTES)
    # One overlong cell is then refused by whoever reads it, and does not cost the whole file.
    csv.field_size_limit(max(csv.field_size_limit(), TABLE_BYTES))
    declared = re.match(r'"?sep=(.)"?\r?\n', text)
    text = text[declared.end() :] if declared else text
    best, sheet = (0, 0), None
    for delimiter in [declared[1]] if declared else ",;\t":
        try:
            early = list(islice(_reader(text[:_BLOCK], delimiter), _TITLE_ROWS))
        except csv.Error:
            continue
        for number, row in enumerate(early, 1):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            score = sum(1 for cell in cells if cell and is_heading(cell)), sum(map(bool, cells))
            if score > best:
                best, sheet = score, Sheet(tuple(cells), number, delimiter, text)
    if sheet is None:
        raise InvalidProblem(f"{path} has no header row.")
    return sheet
