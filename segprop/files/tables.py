"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def encode_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")):
        return f"'{value}"  # or a spreadsheet would run a file's name as a formula
    return round(value, 6) if isinstance(value, float) else value
