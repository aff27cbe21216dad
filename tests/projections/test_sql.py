import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
NUMBERED = re.compile(r"(?<![\w\\)\]*+])\?[1-9]")


def test_no_query_numbers_its_parameters():
    """Python 3.12.3, which Ubuntu 24.04 ships, warns of them wrongly."""
    sources = {path: path.read_text("utf-8") for path in (ROOT / "projections").rglob("*.py")}
    assert sources
    assert not [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path, source in sources.items()
        if NUMBERED.search(source)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and NUMBERED.search(str(node.value))
    ]
