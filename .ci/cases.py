"""What the scripts beside this one share: their arguments, their tally, and a copy of a case to run commands in."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import environ
from pathlib import Path


def arguments(usage: str | None) -> tuple[Path, Path, list[str]]:
    """The binary, the folder, and the names of the cases to run."""
    if len(sys.argv) < 3:
        sys.exit(usage)
    return Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:]


def tally(names: Iterable[str], faults: Callable[[str], list[str]], verdict: str) -> int:
    """Prints each case's faults and how many had none, and gives the exit code."""
    passed: list[bool] = []
    for name in names:
        found = faults(name)
        passed.append(not found)
        for fault in found:
            print(f"{name}: {fault}", flush=True)
    print(f"{sum(passed)} of {len(passed)} {verdict}")
    return 0 if passed and all(passed) else 1


def folders_with(folder: Path, file: str) -> list[str]:
    return sorted(found.parent.name for found in folder.glob(f"*/{file}"))


@dataclass
class Copy:
    """A case that may be written to."""

    binary: Path
    folder: Path
    environment: dict[str, str] = field(default_factory=dict)

    def program(self, *command: str | Path, stdin: str = "", timeout: float = 60) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env={**environ, **self.environment},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def run(self, command: str, stdin: str = "", timeout: float = 60) -> subprocess.CompletedProcess[str]:
        return self.program(self.binary, *shlex.split(command), stdin=stdin, timeout=timeout)

    def expect(self, command: str, code: int, *present: str, absent: str = "\0", stdin: str = "") -> None:
        run = self.run(command, stdin)
        output = run.stdout + run.stderr
        faults = [f"no {text!r}" for text in present if text not in output]
        faults += [f"has {absent!r}"] * (absent in output)
        faults += [f"exit code {run.returncode}"] * (run.returncode != code)
        assert not faults, f"{command}: {', '.join(faults)}\n{output}"

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def files(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.folder.rglob("*") if file.is_file()}


def writable_copy(case: Path, scratch: Path) -> Path:
    """kn-usher leaves a read-only file alone, so a read-only case would prove nothing."""
    copy = Path(shutil.copytree(case, scratch / case.name))
    for path in [copy, *copy.rglob("*")]:
        path.chmod(path.stat().st_mode | 0o200)
    return copy


def run_on_copies(usage: str | None, cases: Mapping[str, Callable[[Copy], None]], verdict: str) -> int:
    """For a folder whose cases each have an about.txt."""
    binary, folder, names = arguments(usage)

    def faults(name: str) -> list[str]:
        if name not in cases:
            return ["this script does not know the case"]
        with tempfile.TemporaryDirectory() as scratch:
            try:
                cases[name](Copy(binary, writable_copy(folder / name, Path(scratch))))
            except (AssertionError, ValueError, LookupError, OSError, subprocess.SubprocessError) as fault:
                return [str(fault) or repr(fault)]
        return []

    return tally(names or folders_with(folder, "about.txt"), faults, verdict)
