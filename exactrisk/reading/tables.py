"""A law from a CSV file: atoms with their probabilities and eta, or labelled rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from flint import fmpq
from sympy import Symbol

from exactrisk import limits
from exactrisk.errors import InvalidProblem, blame, suggest
from exactrisk.exact.numbers import Number, is_infinite
from exactrisk.laws.columns import Column, Points, integers
from exactrisk.laws.marginals import require_unit
from exactrisk.laws.stated import ByCounts, ByEta, PmfTable, Source
from exactrisk.reading.formulas import Scope, read_number
from exactrisk.reading.rows import Sheet, open_sheet
from exactrisk.reading.sources import LAW_KEYS, Keys, SourceReader, feature_names
from exactrisk.regions.region import Space

_ROLES = ("p", "count", "eta", "label")
_CHUNK = 8192
_BATCH = 200
"""So few rows are held at once that Python's collector, which would take half of the time, is never woken."""

_DECIMALS = re.compile(r"(?:[-+]?[0-9]{1,30}(?:\.[0-9]{1,30})?\n)*+")
_SCIENTIFIC = re.compile(r"([-+]?[0-9]{1,30})(?:\.([0-9]{0,30}))?[eE]([-+]?[0-9]{1,3})")
_NUMERAL = re.compile(
    r"[-+−]?(?=[.,]?\d)[\d.,]+(?:[eE][-+−]?\d+|\s?/\s?\d+|\s?%)?|.*(?:\b(?:sqrt|exp|log|ln)\(|[√π]).*"
)
"""No other arithmetic is done: 18-25 and 2024-01-05 are names."""

_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_MISSING = {"", "nan", "n/a", "na", "#n/a", "null", "?"}
_TRUTH = {"false": fmpq(0), "true": fmpq(1)}


def _decimals(cells: Sequence[str], comma: bool) -> Column | None:
    """The fast way through a column: all of it is plain decimals."""
    text = "\n".join(cells) + "\n"
    if comma and "." in text:
        return None
    text = text.replace(",", ".") if comma else text
    if not _DECIMALS.fullmatch(text) or text.count("\n") != len(cells):
        return None
    digits = integers(list(map(int, text.replace(".", "").split())))
    characters = np.frombuffer(text.encode(), dtype=np.uint8)
    ends, points = np.flatnonzero(characters == ord("\n")), np.flatnonzero(characters == ord("."))
    places = np.zeros(len(cells), dtype=np.int64)
    rows = np.searchsorted(ends, points)
    places[rows] = ends[rows] - points - 1
    most = int(places.max())
    return Column(digits, 10**most) * Column(integers([10**k for k in range(most + 1)])[most - places])


def _value(cell: str, comma: bool) -> Number | str | InvalidProblem:
    """The number in a cell, its text if it is a name, or what is wrong with it. `comma` is the decimal mark."""
    if not _NUMERAL.fullmatch(cell):
        return _TRUTH.get(cell.lower(), cell)
    if comma and _GROUPED.fullmatch(cell):
        return InvalidProblem("the file has decimal commas, so a point may separate thousands. Write it with no point.")
    cell = cell.replace(",", ".") if comma else cell
    if found := _SCIENTIFIC.fullmatch(cell):
        return int(found[1] + (found[2] or "")) * fmpq(10) ** (int(found[3]) - len(found[2] or ""))
    try:
        value = read_number(cell)
    except InvalidProblem as error:
        return error
    return cell if is_infinite(value) else value


class _Reader:
    """One column, read a chunk at a time: numbers, or else names."""

    def __init__(self, sheet: Sheet, index: int, comma: bool) -> None:
        self.sheet, self.index, self.comma = sheet, index, comma
        self.parts: list[Column] = []
        self.names: dict[str, int] = {}
        self.has_numbers = False

    def add(self, cells: Sequence[str]) -> None:
        if not self.names and (fast := _decimals(cells, self.comma)) is not None:
            self.parts.append(fast)
            self.has_numbers = True
            return
        kinds = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
        values = [_value(cell.strip(), self.comma) for cell in kinds]
        if error := next((value for value in values if isinstance(value, InvalidProblem)), None):
            self.refuse(lambda value: isinstance(value, InvalidProblem), f'"{{}}" is not clear: {error.message}')
        names = [value for value in values if isinstance(value, str)]
        self.has_numbers |= len(names) < len(values)
        if "" in names or (self.has_numbers and (names or self.names)):
            self.refuse_mixture()
        codes = [fmpq(self.names.setdefault(name, len(self.names))) for name in names]
        self.parts.append(Column.of(codes or values)[np.fromiter(map(kinds.__getitem__, cells), dtype=np.int64)])

    def column(self) -> Column:
        whole, self.parts = Column.joined(self.parts), []
        return whole

    def refuse(self, is_bad: Callable[[Any], bool], why: str) -> NoReturn:
        """Name the first row whose value is at fault; `why` has a place for it."""
        cells = ((row, cells[self.index]) for row, cells in self.sheet.numbered())
        row, cell = next((row, cell) for row, cell in cells if is_bad(_value(cell, self.comma)))
        message = why.replace("{}", cell[:60], 1) if cell else "the cell is empty. Fill it in, or remove the row."
        raise InvalidProblem(f"row {row}, column {self.sheet.header[self.index]}: {message}")

    def refuse_mixture(self) -> NoReturn:
        if not self.has_numbers:
            self.refuse(lambda value: value == "", "")
        self.refuse(lambda value: isinstance(value, str), '"{}" is not a number, though others in its column are.')

    def weights(self, most: int | None = None) -> Column:
        """The column as probabilities or counts."""
        if self.names:
            self.refuse(lambda value: isinstance(value, str), '"{}" is not a number.')
        column = self.column()
        if (column.signs() < 0).any():
            self.refuse(lambda value: Column.of([value]).signs()[0] < 0, "{} is negative.")
        if most and (column.complement().signs() < 0).any():
            self.refuse(lambda value: Column.of([value]).complement().signs()[0] < 0, "{} is more than 1.")
        return column


def _chunks(sheet: Sheet) -> Iterator[list[list[str]]]:
    """The columns of some thousands of rows at a time."""
    rows, width, count = sheet.raw(), len(sheet.header), 0
    columns: list[list[str]] = [[] for _ in range(width)]
    try:
        while batch := list(islice(rows, _BATCH)):
            limits.enforce(count := count + len(batch), limits.ROWS, "rows")
            if set(map(len, batch)) != {width} or not all(map(str.strip, map(itemgetter(0), batch))):
                batch = [cells for row in batch if (cells := sheet.tidy(row))]
            if max(map(len, batch), default=0) > width:
                row = next(row for row, cells in sheet.numbered() if len(cells) > width)
                raise InvalidProblem(f"row {row} has more cells than the header. Quote a cell that holds a comma.")
            for column, more in zip(columns, zip(*batch, strict=True), strict=False):
                column += more
            if len(columns[0]) >= _CHUNK:
                yield columns
                columns = [[] for _ in range(width)]
    except csv.Error:
        sum(1 for _ in sheet.numbered())  # which raises, with the row's number
        raise
    if columns[0]:
        yield columns


def _layout(sheet: Sheet, keys: Keys) -> tuple[dict[str, int], dict[str, int]]:
    """Where the features are, and where the columns with a role are."""
    named = feature_names(keys) if "features" in keys else None
    roles = {role: at for role in _ROLES if role not in (named or ()) and (at := sheet.column(role)) is not None}
    headings = [heading for heading in sheet.header if heading]
    if twice := next((h for h in headings if headings.count(h) > 1), None):
        raise InvalidProblem(f"two columns are headed {twice}. Rename one.")
    features = {}
    for name in named or [h for at, h in enumerate(sheet.header) if h and at not in roles.values()]:
        if (at := sheet.column(name)) is None:
            raise InvalidProblem(f"there is no column {name}. {suggest(name, headings)}")
        features[name] = at
    found = f"Its header is: {', '.join(headings)[:200]}."
    if ("label" in roles) + ("eta" in roles) + ("eta" in keys) != 1:
        raise InvalidProblem(f"it needs just one of a column label, a column eta and the key eta. {found}")
    if "p" in roles and "count" in roles:
        raise InvalidProblem("the columns p and count both give the weights. Keep one, or list the other in features.")
    if "label" not in roles and not {"p", "count"} & set(roles):
        raise InvalidProblem(f"with eta it needs a column p or count. {found}")
    if not features:
        raise InvalidProblem(f"it has no column for a feature. {found}")
    limits.enforce(len(features), limits.FEATURES, "features")
    return features, roles


def _classes(reader: _Reader) -> tuple[tuple[str, ...], np.ndarray]:
    """The labels in ascending order, whatever the order of the rows, and the place of each row's among them."""
    if missing := next((name for name in reader.names if name.lower() in {*_MISSING, "reject"}), None):
        reader.refuse(lambda value: value == missing, '"{}" cannot be the label of a class.')
    levels, codes = reader.column().ranked()
    limits.enforce(len(levels), limits.CLASSES, "classes")
    stated = list(reader.names) or list(map(str, levels))
    classes = ["0", "1"] if set(stated) <= {"0", "1"} else sorted(stated) if reader.names else stated
    if len(classes) < 2:
        raise InvalidProblem(f"every row has the label {classes[0]}, but two classes or more are needed.")
    return tuple(classes), np.array([classes.index(name) for name in stated])[codes]


def _source(sheet: Sheet, keys: Keys, scope: Scope) -> tuple[Points, list[Column], tuple[str, ...]]:
    features, roles = _layout(sheet, keys)
    if clash := [name for name in features if name in scope.parameters]:
        raise InvalidProblem(f"{clash[0]} is a feature, so it cannot be a parameter as well.")
    comma = sheet.delimiter == ";" and bool(re.search(r"\d,\d", sheet.text))
    readers = {at: _Reader(sheet, at, comma) for at in (*features.values(), *roles.values())}
    for columns in _chunks(sheet):
        for at, reader in readers.items():
            reader.add(columns[at])
    if not all(reader.parts for reader in readers.values()):
        raise InvalidProblem("it has no rows below its header.")
    axes = {Symbol(name, real=True): readers[at] for name, at in features.items()}
    space = Space(tuple(axes), {x: tuple(reader.names) for x, reader in axes.items() if reader.names})
    points = Points.from_columns([reader.column() for reader in axes.values()], space)
    weights = Column(np.ones(len(points), dtype=np.int64))
    if "p" in roles or "count" in roles:
        weights = readers[roles.get("p", roles.get("count", 0))].weights()
    if "p" in roles:
        require_unit(weights.total(), "the column p adds up to", " Head it count if it holds weights.")
    if weights.total() == 0:
        raise InvalidProblem("every count is zero.")
    classes, masses = ("0", "1"), [weights]
    if "label" in roles:
        classes, codes = _classes(readers[roles["label"]])  # type: ignore[assignment]
        masses = [weights * Column((codes == k).astype(np.int64)) for k in range(len(classes))]
    elif "eta" in roles:
        eta = readers[roles["eta"]].weights(most=1)
        masses = [weights * eta.complement(), weights * eta]
    return *points.gathered(masses), classes


def read_table(keys: Keys, scope: Scope, folder: Path) -> tuple[Source, tuple[str, ...], Scope, Path]:
    """The law in the file that the key `table` names, its classes, the names that it declares, and its path."""
    if extra := [key for key in (*LAW_KEYS, "classes", "counts") if key in keys]:
        raise InvalidProblem(f"table already states the law of X, so remove {extra[0]}.")
    known = {name.casefold() for name in (*_ROLES, *(feature_names(keys) if "features" in keys else ()))}
    with blame("table"):
        if not isinstance(keys["table"], str | PathLike):
            raise InvalidProblem('the name of a CSV file is needed, such as "atoms.csv".')
        path = folder / keys["table"]
        points, masses, classes = _source(open_sheet(path, lambda cell: cell.casefold() in known), keys, scope)
    scope = replace(scope, features=points.space.features, categories=points.space.categories)
    if "eta" not in keys:
        return ByCounts(points, masses), classes, scope, path
    with blame("eta"):
        law = PmfTable(points, masses[0].scaled(1 / masses[0].total()))
        return ByEta(law, SourceReader(keys, scope).rows(keys["eta"])), classes, scope, path
