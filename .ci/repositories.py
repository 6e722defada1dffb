#!/usr/bin/env python3
"""Runs `check` and `migrate` in each of the small repositories, and holds them to what its about.txt expects.

usage: repositories.py BINARY FOLDER [CASE...], where FOLDER holds a folder for each case.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from cases import Copy, run_on_copies

HOOKS: list[str] = re.findall(
    r"entry: scripts/hook (.*)", (Path(__file__).parent.parent / ".pre-commit-hooks.yaml").read_text()
)


def hooks_pass(copy: Copy) -> None:
    assert len(HOOKS) >= 2
    for hook in HOOKS:
        copy.expect(f"{hook} till.yaml .vscode/settings.json", 0)


def json_stays_json(copy: Copy) -> None:
    copy.expect("migrate --in-place kiosk.json", 0)
    assert json.loads(copy.read("kiosk.json"))["spec"]["template"]["spec"]["containers"][0]["image"]


def label_is_renamed(copy: Copy) -> None:
    wanted = copy.read("till.yaml").replace("serving.knative.dev/visibility", "networking.knative.dev/visibility")
    copy.expect("check --fix .", 0)
    assert copy.read("till.yaml") == wanted


def emptiness_is_noticed(copy: Copy) -> None:
    copy.expect("check .", 0, "warning[nothing-checked]")
    copy.expect("check --fail-on-empty .", 1, "error[nothing-checked]")


CLEAN: str = "0 errors, 0 warnings"

CASES: dict[str, Callable[[Copy], None]] = {
    "cloud-run": lambda it: it.expect("check .", 0, "Skipped 1 Cloud Run service"),
    "feature-off-no-config": lambda it: it.expect("check .", 1, "defaults were assumed", "--config"),
    "foreign-files": lambda it: it.expect("check .", 0, CLEAN),
    "gitignored": lambda it: it.expect("check .", 0, CLEAN),
    "helm-stdin": lambda it: it.expect(
        "check --format github -", 1, "file=shop/templates/till.yaml,line=6,", stdin=it.read("rendered.txt")
    ),
    "helm-templates": lambda it: it.expect("check .", 0, "Skipped 2 Helm templates", "helm template", CLEAN),
    "hook-dotfiles": hooks_pass,
    "insecure-warning": lambda it: it.expect("check --rule insecure-defaults=off .", 0, CLEAN),
    "is-required": lambda it: it.expect("check .", 1, "error[knative]: image is required"),
    "ko-capitals": lambda it: it.expect("check .", 0, "ko resolve"),
    "kustomize-base": lambda it: it.expect("check .", 0, "Skipped 1 kustomize patch", CLEAN),
    "migrate-json": json_stays_json,
    "migrate-label": label_is_renamed,
    "name-advice": lambda it: it.expect("check .", 1, "2 errors", "up to 63", absent="253"),
    "nothing-checked": emptiness_is_noticed,
    "placeholder-hides": lambda it: it.expect("check .", 1, "warning[placeholder]", "add up to 90", "1 error,"),
    "two-environments": lambda it: it.expect("check .", 0, "prod/features.yaml", "staging/features.yaml", "1 warning"),
    "version-ignored": lambda it: it.expect("check .", 0, "1.12"),
    "waiver-typo": lambda it: it.expect("check .", 1, '"visibility-pubic"', "1 error, 1 warning"),
}

if __name__ == "__main__":
    sys.exit(run_on_copies(__doc__, CASES, "repositories do what is expected"))
