import re
import subprocess
import sys
from pathlib import Path

FORMAT_PAGE = Path(__file__).parents[2] / "docs" / "reference" / "format.md"


def documented_verifier(store):
    """Runs the script printed in the format's page, with none of this project importable."""
    [script] = re.findall(
        r"```python\n(.*?)```", FORMAT_PAGE.read_text(encoding="utf-8"), re.DOTALL
    )
    command = [sys.executable, "-I", "-S", "-c", script, str(store / "log")]
    return subprocess.run(command, capture_output=True, text=True)
