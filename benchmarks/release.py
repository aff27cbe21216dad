"""Rebuilding, beside the release, which is taken from this repository's history."""

import io
import json
import resource
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from benchmarks.report import heading, row, times

RELEASE = "7953297"
_ROOT = Path(__file__).resolve().parent.parent
_RUNS = 2
# The release writes the logs, so that both can read them.
_WRITE = """
from pathlib import Path
from benchmarks import stores
print(stores.write(Path(sys.argv[1]), getattr(stores, sys.argv[2]), int(sys.argv[3])))
"""
_WHOLE = """
from cli.main import main
sys.argv[1:1] = ["replay", "--json", "--store"]
main()
"""
_STATE_ALONE = """
import time
from journal.store import find_store
from {module} import Cache
cache, start = Cache(find_store(sys.argv[1])), time.perf_counter()
cache.rebuild()
assert cache.shared
print(time.perf_counter() - start)
"""


def checked_out(folder: Path) -> Path:
    target = folder / f"release-{RELEASE}"
    if not target.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=_ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(target, filter="data")
    return target


def _python(source: Path, program: str, *arguments: object) -> str:
    prelude = f"import sys; sys.path.insert(0, {str(source)!r})\n"
    words = [sys.executable, "-I", "-c", prelude + program, *map(str, arguments)]
    return subprocess.check_output(words, text=True)


def _timed(source: Path, program: str, store: Path) -> tuple[float, float, str]:
    """Seconds on the clock and of CPU, from no cache, and the output."""
    shutil.rmtree(store / "cache", ignore_errors=True)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = _python(source, program, store)
    took, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return took, sum(after[:2]) - sum(before[:2]), output


def replays(folder: Path, count: int) -> None:
    release = checked_out(folder)
    (folder / "released").mkdir(exist_ok=True)
    heading(
        f"Replay beside the release (the better of {_RUNS} runs)",
        *("What", "Ours", "The release", "Speed", "CPU seconds, ours and its"),
    )
    for kind in ("learnings", "nodes"):
        store = Path(_python(release, _WRITE, folder / "released", kind, count).strip())
        ours, theirs = ("projections.cache.lifecycle", "projections.cache")
        for what, programs in (
            ("The state alone", [_STATE_ALONE.format(module=each) for each in (ours, theirs)]),
            ("`journal replay`, index included", [_WHOLE, _WHOLE]),
        ):
            runs = [
                [_timed(*each, store) for each in zip((_ROOT, release), programs, strict=True)]
                for _ in range(_RUNS)
            ]
            best = [min(side) for side in zip(*runs, strict=True)]
            if programs[0] == _WHOLE:
                digests = {json.loads(output)["digest"] for _, _, output in best}
                assert len(digests) == 1, "The two replays gave different states."
                new, old = (took for took, _, _ in best)
            else:
                new, old = (float(output) for _, _, output in best)
            cpu = " and ".join(f"{seconds:.1f}" for _, seconds, _ in best)
            row(f"{what}, {count:,} {kind}", f"{new:.1f} s", f"{old:.1f} s", times(old / new), cpu)
