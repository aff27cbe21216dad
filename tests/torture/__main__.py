"""The trials of benchmarks/README.md: python -m tests.torture [--quick] [--seed N] [TRIAL ...]"""

import argparse
import os
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

# The trials fork, so numpy must start no threads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from tests.torture import (
    caches,
    crowd,
    cuts,
    faults,
    fuzz,
    guards,
    histories,
    hooks,
    kills,
    power,
    sabotage,
    sizes,
)

TRIALS = {
    "kills": kills.kills,
    "backups": kills.backups,
    "helpers": hooks.helpers,
    "power": power.power,
    "faults": faults.faults,
    "capped": faults.capped,
    "cuts": cuts.cuts,
    "caches": caches.caches,
    "crowd": crowd.crowd,
    "connection": crowd.connection,
    "stuck": crowd.stuck,
    "clock": crowd.clock,
    "arguments": fuzz.arguments,
    "lines": fuzz.lines,
    "messages": fuzz.messages,
    "files": fuzz.files,
    "limits": sizes.past_limits,
    "linear": sizes.linear,
    "without-sync": sabotage.without_sync,
    "without-folder-sync": sabotage.without_folder_sync,
    "without-lock": sabotage.without_lock,
    "without-seal": sabotage.without_seal,
    "without-guards": guards.guards,
    "histories": histories.histories,
}


def passes(name, seed, full):
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="journal-torture-") as temporary:
        folder = Path(temporary).resolve()
        os.environ["HOME"] = str(folder / "home")
        try:
            verdict, result = "ok", TRIALS[name](folder, random.Random(seed), full)
        except Exception:
            verdict, result = "FAILED", f"\n{traceback.format_exc()}"
    print(f"{verdict:6} {name:19} {time.monotonic() - start:4.0f} s  {result}", flush=True)
    return verdict == "ok"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.torture")
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}")
    parser.add_argument("--quick", action="store_true", help="the short form, as in `make test`")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(unknown)}")
    prefixes = ("XDG_", "REASONING_", "GIT_", "CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        del os.environ[name]
    passed = [passes(name, options.seed, not options.quick) for name in options.trials or TRIALS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
