#!/usr/bin/env python3
"""Compares `kn-usher check --stock-only` with a real cluster's verdicts on public manifests.

usage: wild.py BINARY FOLDER [FILE...], where FOLDER holds verdicts.tsv and files/.
"""

import csv
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from cases import arguments, tally

RULE_OF_STAGE: dict[str, str] = {
    "yaml": "yaml",
    "no-such-version": "api-version",
    "unknown-field": "schema",
    "schema": "schema",
    "webhook": "knative",  # Or "pod", which the webhook finds by a dry run.
}


def first_lines(text: str) -> list[int]:
    """The line on which each document starts, skipping those with nothing but comments."""
    starts: list[int] = []
    is_open = False
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("---"):
            is_open = False
        elif not is_open and not re.fullmatch(r"\s*(#.*)?\s*", line):
            starts.append(number)
            is_open = True
    return starts


def disagreements(binary: str, file: Path, rows: list[dict[str, str]]) -> list[str]:
    """For each document, the verdict and the stage that gives it must both match."""
    command = [binary, "check", "--stock-only", "--format", "json", str(file)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if run.returncode not in (0, 1):
        return [f"exit code {run.returncode}: {run.stderr.strip()}"]

    starts = first_lines(file.read_text(encoding="utf-8-sig"))
    found: dict[int, set[str]] = defaultdict(set)
    for finding in json.loads(run.stdout)["findings"]:
        if finding["severity"] == "error":
            found[sum(start <= finding["line"] for start in starts) - 1].add(finding["rule"].replace("pod", "knative"))

    recorded = {int(row["document index"]): RULE_OF_STAGE[row["stage"]] for row in rows if row["verdict"] == "rejected"}
    faults = [
        f"document {index}: the cluster said {recorded.get(index, 'accepted')}, check {sorted(found[index]) or 'accepted'}"
        for index in sorted({*recorded, *found})
        if recorded.get(index) not in found[index]
    ]
    if run.returncode != int(bool(recorded)):
        faults.append(f"exit code {run.returncode}")
    return faults


def main(binary: Path, folder: Path, names: list[str]) -> int:
    rows_of: dict[str, list[dict[str, str]]] = defaultdict(list)
    with (folder / "verdicts.tsv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            rows_of[row["file"]].append(row)

    def faults(name: str) -> list[str]:
        return disagreements(str(binary), folder / "files" / name, rows_of[name])

    return tally(names or rows_of, faults, "files got the recorded verdict")


if __name__ == "__main__":
    sys.exit(main(*arguments(__doc__)))
