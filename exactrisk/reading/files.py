"""Problem files: TOML, in whichever encoding an editor saved it."""

import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from exactrisk import limits
from exactrisk.errors import InvalidProblem, LimitExceeded

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
"""What editors and spreadsheets write. Among all code pages, a short file would be guessed wrongly."""

_ESCAPED = {"\a": "a", "\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r"}
_SWALLOWED_COMMAND = re.compile(
    r"\x08(?:eta|egin|inom|oxed|igl?|ar)|\x0c(?:rac|box)|\t(?:frac|imes|heta|ext|anh?\b|au\b)|\r(?:ight|ho|floor|vert|ceil)"
)
_QUOTE_LATEX = "In double quotes, a backslash starts an escape. Put LaTeX in single quotes: '\\frac{1}{2}'."


def read_text(path: str | PathLike[str], limit: int = limits.FILE_BYTES) -> str:
    from charset_normalizer import from_bytes

    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InvalidProblem(f"cannot open {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise LimitExceeded(f"{path} is too large: the limit is {limit:,} bytes.")
    decoded = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if decoded is None or data.startswith(b"PK\x03\x04"):
        raise InvalidProblem(f"{path} is not a text file. Save it as plain text (or CSV) in UTF-8.")
    return str(decoded)


def read_problem_file(path: str | PathLike[str]) -> dict[str, Any]:
    """The keys of a problem file. Decimals stay text, so that they keep the digits that were typed."""
    text = _unpasted(read_text(path))
    try:
        keys = tomllib.loads(text, parse_float=lambda digits: digits.replace("_", ""))
        _check_escapes(keys)
    except RecursionError:
        raise LimitExceeded(f"{path} is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidProblem(_explained(str(error), text)) from None
    except ValueError as error:
        if isinstance(error, InvalidProblem):
            raise
        raise LimitExceeded(f"a number is too large: the limit is {limits.NUMBER_DIGITS:,} digits.") from None
    return _with_decimal_points(keys)


def _with_decimal_points(table: dict[str, Any], holds_points: bool = False) -> dict[str, Any]:
    """TOML reads the bare key 0.5 as a table 0 with the key 5."""
    mended: dict[str, Any] = {}
    for key, value in table.items():
        if holds_points and isinstance(value, dict) and all(re.fullmatch(r"-?\d+\.\d+", f"{key}.{k}") for k in value):
            mended |= {f"{key}.{places}": entry for places, entry in value.items()}
        else:
            nested = isinstance(value, dict) and key != "tree"
            mended[key] = _with_decimal_points(value, key in ("pmf", "eta", "counts")) if nested else value
    return mended


def _unpasted(text: str) -> str:
    """Without what copying from a page adds: a code fence, and no-break spaces outside quotes."""
    text = re.sub(r"^```\w*[ \t]*$", "", re.sub(r"\r\n?", "\n", text), flags=re.MULTILINE)
    return re.sub(r"""("[^"\n]*"|'[^'\n]*')|\xa0""", lambda found: found[1] or " ", text) if "\xa0" in text else text


def _check_escapes(value: Any) -> None:
    r"""TOML reads "\frac" as a form feed and "rac", and says nothing."""
    if isinstance(value, str):
        if found := _SWALLOWED_COMMAND.search(value):
            raise InvalidProblem(f"\\{_ESCAPED[found[0][0]]}{found[0][1:]} lost its backslash. {_QUOTE_LATEX}")
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_escapes(part)


def _explained(message: str, text: str) -> str:
    place = re.search(r"at line (\d+)", message)
    line = (text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]).strip()
    unquoted = re.sub(r"""("[^"]*"|'[^']*')""", '""', line).partition("#")[0]
    if re.search(r'"[^"]*\\', line) and re.search("escape|hex|Unescaped", message, re.IGNORECASE):
        advice = _QUOTE_LATEX
    elif re.search("[“”„‘’]", unquoted):
        advice = 'Use straight quotes, "like these", in place of curly ones.'
    elif "overwrite" in message or "twice" in message or "Duplicate" in message:
        advice = "Each key may be given only once."
    elif fraction := re.search(r"[\d.]+\s*/\s*[\d.]+|[\d.]+%|(?<![\w.])\.\d+", unquoted):
        advice = f'Put it in quotes: "{fraction[0]}".'
    elif re.fullmatch(r"[^=]*=\s*\d+,\d+\s*", unquoted):
        advice = "Write the decimal with a point, or put it in quotes."
    elif "=" not in unquoted and ":" in unquoted:
        advice = "Write key = value, with an equals sign."
    elif unquoted.count("{") > unquoted.count("}"):
        advice = "A table in braces must stay on one line. For a long one, use a [heading] and a line for each entry."
    else:
        advice = 'Formulas, regions and laws go in quotes, as in eta = "x^2".'
    return f"this is not valid TOML: {message}.\n    {line[:200]}\n{advice}"
