"""Pinned npm packages, for the trials that use other people's clients."""

import json
import shutil
import subprocess
import sys


def install(folder, packages, *flags):
    wanted, done = json.dumps({"dependencies": packages}), folder / "installed.json"
    if done.exists() and done.read_text() == wanted:
        return
    npm = shutil.which("npm") or sys.exit("npm is not installed. Install Node.js 20 or later.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(wanted)
    quiet = ["--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([npm, "install", *quiet, *flags], cwd=folder, check=True)
    done.write_text(wanted)
