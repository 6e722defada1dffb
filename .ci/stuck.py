#!/usr/bin/env python3
"""Holds `kn-usher explain` to dumps of objects whose trouble is known.

usage: stuck.py BINARY FOLDER, where each folder in FOLDER holds cluster.yaml and about.yaml.
"""

import json
import subprocess
import sys
from pathlib import Path

import yaml


def faults(binary: str, case: Path) -> list[str]:
    """The names must be in the first cause's sentence or, for an object that is ready, anywhere in the answer."""
    about = yaml.safe_load((case / "about.yaml").read_text(encoding="utf-8"))
    command = [binary, "explain", about["target"], "--from", str(case / "cluster.yaml"), "--format", "json"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if run.returncode != int(not about["ready"]):
        return [f"exit code {run.returncode}: {run.stderr.strip()}"]

    answer = json.loads(run.stdout)
    if answer["ready"] != about["ready"] or len(answer["causes"]) != int(not about["ready"]):
        return [f"ready is {answer['ready']}, with the causes {answer['causes']}"]
    text: str = run.stdout if about["ready"] else answer["causes"][0]["message"]
    return [f"{name!r} is not in {text}" for name in about["names"] if name not in text]


def main(binary: str, folder: Path) -> int:
    cases = sorted(about.parent for about in folder.glob("*/about.yaml"))
    right = 0
    for case in cases:
        found = faults(binary, case)
        right += not found
        for fault in found:
            print(f"{case.name}: {fault}")
    print(f"{right} of {len(cases)} dumps got the right answer")
    return 0 if cases and right == len(cases) else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
