"""The answers of a whole class: a row for each student and a column for each quantity."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

from exactrisk.checking.checker import Checker
from exactrisk.checking.verdicts import Judgement, Verdict, found
from exactrisk.errors import InvalidProblem
from exactrisk.reading.rows import open_sheet

_MONTH = "(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(rf"(?i)\d\d?[-. ]+{_MONTH}|{_MONTH}[-. ]+\d\d?|\d\d?[/.]\d\d?[/.](?:19|20)\d\d|20\d\d-\d\d-\d\d")


class Student(NamedTuple):
    """`details` are the cells that are not answers, such as a name."""

    row: int
    details: list[str]
    judgements: list[Judgement]

    @property
    def score(self) -> int:
        return sum(judgement.finding.holds for judgement in self.judgements)


@dataclass(frozen=True)
class Classroom:
    """`others` are the headings that name no quantity. Their columns are carried along, and not judged."""

    quantities: list[str]
    others: list[str]
    students: list[Student]
    delimiter: str

    def verdicts(self, column: int) -> Counter[Verdict]:
        return Counter(student.judgements[column].finding.verdict for student in self.students)

    def mistakes(self) -> list[tuple[str, str, int]]:
        """Each mistake, the quantity in which it was made, and by how many; the most common first."""
        judgements = (judgement for student in self.students for judgement in student.judgements)
        counts = Counter((j.finding.mistake, j.quantity) for j in judgements if j.finding.mistake)
        return [(mistake, quantity, count) for (mistake, quantity), count in counts.most_common()]


def _judge_cell(checker: Checker, quantity: str, text: str) -> Judgement:
    # A spreadsheet keeps a fraction as text if it follows an apostrophe, and else takes it for a date.
    judgement = checker.judge(quantity, text[1:] if text[:1] == "'" and text.count("'") == 1 else text)
    if not judgement.finding.holds and _DATE.fullmatch(text):
        said = "This looks like a date. A spreadsheet may have changed a fraction: format the column as text."
        return replace(judgement, stated=None, finding=found("unreadable", said))
    return judgement


def check_class(
    checker: Checker, path: str | PathLike[str], progress: Callable[[int, int], None] | None = None
) -> Classroom:
    """Judge every answer in a CSV file. `progress` is told how many rows are done, and of how many."""
    sheet = open_sheet(path, checker.knows)
    asked = [at for at, heading in enumerate(sheet.header) if heading and checker.knows(heading)]
    if not asked:
        headings = ", ".join(sheet.header)[:200]
        raise InvalidProblem(f"no heading of {path} names a quantity, such as bayes_risk or q1. They are: {headings}.")
    others = [at for at in range(len(sheet.header)) if at not in asked]
    rows, students = list(sheet.numbered()), []
    for number, cells in rows:
        if any(sheet.delimiter in cell.partition("\n")[2] for cell in cells) and sheet.text.count('"') % 2:
            raise InvalidProblem(f"a quote in row {number} of {path} is never closed, so later rows would be lost.")
        judgements = [_judge_cell(checker, sheet.header[at], cells[at]) for at in asked]
        if len(cells) > len(sheet.header):
            shifted = found(
                "unreadable",
                "The row has more cells than the header. Quote any answer that holds #1.",
                f'"{sheet.delimiter}"',
            )
            judgements = [replace(judgement, stated=None, finding=shifted) for judgement in judgements]
        students.append(Student(number, [cells[at] for at in others], judgements))
        if progress:
            progress(len(students), len(rows))
    if not students:
        raise InvalidProblem(f"{path} has no rows of answers below its header.")
    return Classroom([sheet.header[at] for at in asked], [sheet.header[at] for at in others], students, sheet.delimiter)
