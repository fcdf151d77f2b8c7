"""The table of all four scorers beside the paper: python -m benchmarks.scorers [SET ...] [--write]

Each finished row is kept in the cache folder, so a run that is stopped goes on where it was.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from benchmarks.exports import CACHE, FOOTAGE
from ml.evaluation.report import as_json
from ml.evaluation.sets import open_set
from ml.evaluation.trial import evaluate
from ml.scorers.names import SCORERS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "scorers.md"
COLUMNS = {
    "auc": "AUC",
    "eer": "EER",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "training_seconds": "Training, s",
    "training_cpu_seconds": "Training, CPU s",
    "frames_per_second": "Frames/s",
}
PAPER = [
    ["Ped1", "the paper", "", "", "", "72.7", "", "", "", "", ""],
    ["Ped2", "the paper", "", "", "", "87.5", "", "", "", "", ""],
    ["not stated", "the paper", "", "89.6", "11.4", "", "89.5", "88", "", "", ""],
]


def measured(folder: Path, scorer: str, seeds: int, again: bool) -> dict[str, Any]:
    kept = CACHE / "scorers" / f"{folder.resolve().name}-{scorer}.json"
    if again or not kept.exists() or len(json.loads(kept.read_text())["seeds"]) < seeds:
        document = as_json(evaluate(open_set(folder), scorer, range(seeds), processes=1))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(document))
    return json.loads(kept.read_text())


def cells(document: dict[str, Any]) -> list[str]:
    figures = {name: f"{document[name]:,.0f}" if "second" in name else f"{document[name]:.1f}" for name in COLUMNS}
    if len(document["seeds"]) > 1:
        figures["auc"] += " ({:.1f} to {:.1f})".format(*document["range"]["auc"])
    about = [f"{document['set']}, {document['test_clips']} clips", f"`{document['scorer']}`"]
    return [*about, str(len(document["seeds"])), *figures.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=[FOOTAGE / "ped2", FOOTAGE / "ped1"])
    parser.add_argument("--scorers", nargs="+", choices=SCORERS, default=list(SCORERS))
    parser.add_argument("--seeds", type=int, default=1, help="at least this many for each row (default: 1)")
    parser.add_argument("--again", nargs="+", choices=SCORERS, default=[], help="forget these scorers' kept rows")
    parser.add_argument("--write", action="store_true", help="put the table into docs/scorers.md")
    arguments = parser.parse_args()

    lines = []

    def add(row: list[str]) -> None:
        lines.append(f"| {' | '.join(row)} |\n")
        print(lines[-1], end="", flush=True)

    add(["Set", "Scorer", "Seeds", *COLUMNS.values()])
    add(["---"] * 2 + ["---:"] * (1 + len(COLUMNS)))
    for folder in arguments.sets:
        for scorer in arguments.scorers:
            add(cells(measured(folder, scorer, arguments.seeds, scorer in arguments.again)))
    for row in PAPER:
        add(row)
    if arguments.write:
        PAGE.write_text(re.sub(r"(?m)^\| Set \| Scorer .*\n(\|.*\n)*", "".join(lines), PAGE.read_text()))


if __name__ == "__main__":
    main()
