"""Reads labels.csv, as editors and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from ml.events.incidents import KINDS
from ml.runtime.errors import InputError

COLUMNS = ("clip", "first_frame", "last_frame", "label")
LABELS = {"anomaly": "anomaly", "anomalous": "anomaly", "abnormal": "anomaly", "unsure": "unsure", "normal": "normal"}
MOST_BYTES = 50_000_000

_WHOLE = re.compile(r"\+?(\d+)(?:[.,]0{1,2})?")  # 60, or 60.0 from a data frame
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ’])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]0{1,2})?")  # 12,345 in any locale


@dataclass(frozen=True)
class Label:
    place: str  # for messages: "labels.csv, line 3"
    clip: str
    first_frame: int
    last_frame: int
    label: str
    kind: str = ""  # of the segment that must report it
    box: tuple[int, ...] = ()  # x, y, w and h of where it happens


def read_labels(path: Path) -> list[Label]:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    text = str(charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best() or "")
    for delimiter in ",;\t|":
        rows = _rows(path, text, delimiter)
        # Title rows may come first.
        header = next((names for _, row in rows if set(COLUMNS) <= set(names := _names(row))), None)
        if header:
            if repeated := [column for column in COLUMNS if header.count(column) > 1]:
                raise InputError(f"{path.name} has two columns called {repeated[0]}.")
            return [_label(place, dict(zip(header, row, strict=False))) for place, row in rows if _names(row) != header]
    raise InputError(f"{path.name} must be a CSV file with a header row that names {', '.join(COLUMNS)}.")


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The rows that are neither blank nor comments, each with its place."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [unicodedata.normalize("NFKC", cell).strip(" \t\ufeff\u200b\x1a") for cell in row]
            # A row that has a label is no comment: a clip's name may start with # too.
            if any(cells) and not (cells[0].startswith("#") and LABELS.keys().isdisjoint(_names(cells))):
                yield f"{path.name}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path.name}, line {reader.line_num}, is not CSV: {error}.") from error


def _names(row: list[str]) -> list[str]:
    return [re.sub(r"^(first|last)\W*frame$", r"\1_frame", cell.casefold()) for cell in row]


def _label(place: str, cells: dict[str, str]) -> Label:
    if missing := [column for column in COLUMNS if not cells.get(column)]:
        raise InputError(f"{place}, has no {missing[0]}.")
    if cells["label"].casefold() not in LABELS:
        raise InputError(f"{place}: the label “{cells['label']}” must be anomaly, unsure or normal.")
    first, last = _whole(place, cells["first_frame"]), _whole(place, cells["last_frame"])
    if last < first:
        raise InputError(f"{place}: last_frame {last} comes before first_frame {first}.")
    kind = cells.get("kind", "").casefold().replace(" ", "_")
    if kind and kind not in KINDS:
        raise InputError(f"{place}: the kind “{cells['kind']}” must be one of {', '.join(KINDS)}.")
    box = tuple(_whole(place, cells[name], "number of pixels") for name in "xywh" if cells.get(name))
    if len(box) not in (0, 4):
        raise InputError(f"{place}: a box takes all of x, y, w and h.")
    return Label(place, cells["clip"], first, last, LABELS[cells["label"].casefold()], kind, box)


def _whole(place: str, text: str, what: str = "frame number") -> int:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if re.fullmatch(r"\d+[.,]000", text):
        raise InputError(f"{place}: “{text}” could be {text[:-4]} or {text[:-4]}000; write it with digits alone.")
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"[.,]0{1,2}$|\D", "", text))
    raise InputError(f"{place}: “{text}” is not a {what}, which is a whole number from 0.")
