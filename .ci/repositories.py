#!/usr/bin/env python3
"""Runs `check` and `migrate` in each of the small repositories, and holds them to what its about.txt expects.

usage: repositories.py BINARY FOLDER [CASE...], where FOLDER holds a folder for each case. Needs kustomize and helm.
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


def finds(copy: Copy, *wanted: str, flags: str = "") -> None:
    """Each finding is its severity, its rule, its place and its environments."""
    run = copy.run(f"check --format json {flags}")
    report = json.loads(run.stdout)
    found = [
        " ".join([it["severity"], it["rule"], f"{it.get('file')}:{it.get('line')}", *it.get("environments", [])])
        for it in report["findings"]
    ]
    assert found == list(wanted) and "unread" not in report, run.stdout
    assert run.returncode == any(it.startswith("error") for it in wanted), f"exit code {run.returncode}"


def fix_changes_nothing(copy: Copy) -> None:
    before = copy.files()
    run = copy.run("check --fix")
    assert run.returncode in (0, 1) and copy.files() == before and "Not built" not in run.stdout, (
        run.stdout + run.stderr
    )


def flags_are_named(copy: Copy) -> None:
    finds(copy, "warning knative cart.yaml:11", "warning knative till.yaml:9")
    copy.expect("check", 0, "podspec-persistent-volume-claim", "podspec-nodeselector")
    copy.expect("check --stock-only", 1, "2 errors")


def insecurity_is_one_line(copy: Copy) -> None:
    copy.expect("check", 0, "securityContext in 10 objects", CLEAN)
    copy.expect("check --rule insecure-defaults=warn", 0, "10 warnings")


def nothing_is_fetched(copy: Copy) -> None:
    # With no kustomize in reach, a fault in the refusal shows as another note, and not as a call.
    copy.environment["PATH"] = ""
    copy.expect("check", 1, "till.yaml:6", "manifests.example.invalid/shop/base.yaml", absent="PATH")


CLEAN: str = "0 errors, 0 warnings"

CASES: dict[str, Callable[[Copy], None]] = {
    "cloud-run": lambda it: it.expect("check .", 0, "Skipped 1 Cloud Run service"),
    "feature-off-no-config": lambda it: it.expect(
        "check .", 0, "podspec-nodeselector", "defaults were assumed", "--config"
    ),
    "foreign-files": lambda it: it.expect("check .", 0, CLEAN),
    "gitignored": lambda it: it.expect("check .", 0, CLEAN),
    "helm-stdin": lambda it: it.expect(
        "check --format github -", 1, "file=shop/templates/till.yaml,title=", stdin=it.read("rendered.txt")
    ),
    "helm-templates": lambda it: it.expect("check .", 0, "Checked 1 Knative object", CLEAN),
    "hook-dotfiles": hooks_pass,
    "insecure-warning": lambda it: it.expect("check --rule insecure-defaults=off .", 0, CLEAN),
    "is-required": lambda it: it.expect("check .", 1, "error[knative]: image is required"),
    "ko-capitals": lambda it: it.expect("check .", 0, "ko resolve"),
    "kustomize-base": lambda it: it.expect("check .", 0, "Checked 1 Knative object", CLEAN, absent="Skipped"),
    "migrate-json": json_stays_json,
    "migrate-label": label_is_renamed,
    "name-advice": lambda it: it.expect("check .", 1, "2 errors", "up to 63", absent="253"),
    "nothing-checked": emptiness_is_noticed,
    "placeholder-hides": lambda it: it.expect("check .", 1, "warning[placeholder]", "add up to 90", "1 error,"),
    "two-environments": lambda it: finds(
        it, "error knative prod/till.yaml:8 prod", "warning config-duplicate staging/features.yaml:4"
    ),
    "version-ignored": lambda it: it.expect("check .", 0, "1.12"),
    "waiver-typo": lambda it: it.expect("check .", 1, '"visibility-pubic"', "1 error, 1 warning"),
    "alternatives": lambda it: finds(it, "warning config-duplicate step-2/serving.yaml:4"),
    "common-labels": lambda it: finds(it, "error schema kustomization.yaml:4 ."),
    "environments-declared": lambda it: finds(
        it,
        "error visibility-public apps/cart.yaml:7 prod staging",
        "error knative apps/till.yaml:9 prod",
        "warning config-key-unknown cluster/prod/features.yaml:8 prod",
    ),
    "environments-merged": lambda it: finds(it, "error knative overlays/prod/cart.yaml:10 overlays/prod"),
    "feature-assumed": flags_are_named,
    "fix-shared-base": fix_changes_nothing,
    "generated-secret": lambda it: finds(it, "warning object-missing hashed/cart.yaml:12 hashed"),
    "helm-default-values": lambda it: finds(
        it, "error visibility-public charts/shop/templates/till.yaml:10 charts/shop"
    ),
    "helm-values-file": lambda it: finds(it, "error visibility-public charts/shop/templates/till.yaml:10 prod"),
    "inline-patch-settings": finds,
    "insecure-flood": insecurity_is_one_line,
    "json-patch-settings": finds,
    "kustomize-namespace": finds,
    "operator-version": finds,
    "operator-version-fix": fix_changes_nothing,
    "other-placeholders": lambda it: finds(
        it, "warning placeholder capitals.yaml:4", "warning placeholder expression.yaml:4"
    ),
    "overlay-completes-base": finds,
    "overlay-unseen": lambda it: finds(it, "error visibility-public overlays/prod/private.yaml:6 overlays/prod"),
    "patch-old-version": fix_changes_nothing,
    "remote-base": nothing_is_fetched,
    "revision-dump": lambda it: it.expect("check", 0, "Skipped 1 dumped object", CLEAN),
    "secret-made-elsewhere": finds,
    "stray-cloud-run-key": lambda it: finds(it, "error visibility-public apps/till.yaml:7"),
}

if __name__ == "__main__":
    sys.exit(run_on_copies(__doc__, CASES, "repositories do what is expected"))
