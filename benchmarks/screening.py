"""What screening masks in folders of ordinary code, what it misses, and what it costs."""

import argparse
import random
import re
import string
import sysconfig
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import report
from benchmarks.corpus import Corpus
from server.secrets import secrets

_SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".java", ".php", ".rb", ".pm", ".sh", ".md"}
_SUFFIXES |= {".mdx", ".yml", ".yaml", ".toml"}
_LEFT_OUT = {"site-packages", "test", "tests", "idle_test", "testdata", "spec", "__tests__"}
_ALPHABETS = {
    "letters and digits": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "Base64": string.ascii_letters + string.digits + "+/",
    "letters": string.ascii_letters,
    "with symbols": string.ascii_letters + string.digits + "!@#$%^&*-_",
}
_FORMS = ["DB_PASSWORD={}", '{{"password": "{}"}}', "client_secret: {}", "X-API-Key: {}"]
_FORMS += ["Authorization: ApiKey {}", "Cookie: session={}", "mysql -p{}", "GITEA_TOKEN={}"]
_FORMS += ["The password for staging is {}", "Log in as admin with password {}"]
_LENGTHS = (12, 16, 24, 32)
_TRIES = 2000


def _lines(folder: Path) -> Iterator[tuple[Path, str]]:
    """Tests are left out, since they are full of made-up credentials."""
    for path in sorted(folder.rglob("*")):
        inside = set(re.split(r"[./\\]|_(?=test\.)", str(path.relative_to(folder))))
        if path.suffix in _SUFFIXES and not _LEFT_OUT & inside and path.is_file():
            for line in path.read_text("utf-8", "replace").splitlines():
                yield path, line


def maskings(folders: list[Path], show: bool) -> None:
    report.heading("Lines masked in ordinary code", "Folder", "Lines", "Masked", "Kinds")
    for folder in folders:
        lines, kinds = 0, Counter[str]()
        for path, line in _lines(folder):
            lines += 1
            if found := secrets.mask(line)[1]:
                kinds[found[0]] += 1
                if show:
                    print(f"{path.name}: {found[0]}: {line.strip()[:160]!a}")
        report.row(folder.name, f"{lines:,}", kinds.total(), dict(kinds.most_common()))


def misses() -> None:
    report.heading("Random values left in clear", "Alphabet", *map(str, _LENGTHS))
    dice = random.Random(1)

    def missed(alphabet: str, length: int) -> bool:
        value = "".join(dice.choices(alphabet, k=length))
        return value[2:-2] in secrets.mask(dice.choice(_FORMS).format(value))[0]

    for name, alphabet in _ALPHABETS.items():
        counts = (sum(missed(alphabet, length) for _ in range(_TRIES)) for length in _LENGTHS)
        report.row(name, *(f"{count / _TRIES:.1%}" for count in counts))


def cost() -> None:
    corpus = Corpus(1)
    texts = [corpus.item() for _ in range(5000)]
    start = time.process_time()
    for text in texts:
        secrets.mask(text)
    print(f"\n{(time.process_time() - start) / len(texts) * 1e6:.0f} µs for 300 characters")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.screening", description=__doc__)
    parser.add_argument(
        "folders", nargs="*", type=Path, default=[Path(sysconfig.get_path("stdlib"))]
    )
    parser.add_argument("--show", action="store_true", help="Print each line that is masked.")
    asked = parser.parse_args()
    maskings(asked.folders, asked.show)
    misses()
    cost()
