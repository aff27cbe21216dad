"""The learnings that quote an error's code or message, or name its test. This loads no numpy.

Sharing words with an error is not enough: a failing test's output is full of the project's words.
"""

import builtins
import errno
import re
from difflib import SequenceMatcher
from itertools import islice

from projections import items
from projections.learnings import learnings
from projections.search import asking, bm25, choosing, naming
from projections.search.bm25 import Corpus
from projections.search.results import Hit
from projections.search.text import chatter, lookalikes, scripts, terms
from projections.state import State

_OUTPUT_CHARACTERS = 4000
_LEARNING_CHARACTERS = 8000
_CANDIDATES_A_LINE = 10
_CODE = (
    r"\b(?:(?!SHA|ISO|RFC|AES|RSA)[A-Z]{1,7}[0-9]{3,}|(?:ORA|MY|CVE)-[-0-9]{4,}|ERR_[A-Z_]+"
    r"|SIG[A-Z]{3,4}|(?:[A-Z][a-z0-9]+){2,}(?:Error|Exception))\b"
)
_MAY_BE_ERRNO = r"(?:\b(code|getaddrinfo) )?\b(E[A-Z_]{3,})\b"
_BETWEEN_CLAUSES = r"[:;,.!](?:\s|$)|\s-+\s|[()\[\]]"
_FAILING_TEST = (
    r"--- FAIL: (\w+)"  # Go
    r"|^(?:FAILED|ERROR) \S+::(\w+)"  # pytest
    r"|::(\w+)(?:\[.*\])? (?:FAILED|ERROR)\b"  # pytest -v
    r"|^(?:FAIL|ERROR): (\w+) \("  # unittest
    r"|^test (?:\w+::)*(\w+) \.\.\. FAILED"  # Rust
    r"|> (\w+)(?:\(.*\))? FAILED"  # Gradle
    r"|^\[ERROR\] +(?:\w+\.)*(\w+)\b.*<<< (?:FAILURE|ERROR)"  # Maven
    r"|^\[ERROR\] +\w+\.(\w+):\d+ "  # Maven's summary
    r"|^Failed (?:\w+\.)*(\w+) \["  # .NET
    r"|^\[ +FAILED +\] \w+\.(\w+)"  # GoogleTest
)
_SEVERAL_WORDS = r"[^\W_]_+[^\W_]|[a-z][A-Z]"
_FAILING_TESTS = 8
_SHARE_OF_A_CLAUSE = 0.6
_LONG_QUOTE = 5
"""This many words in a row are a quotation, however long the message."""


def quoting(state: State, output: str, corpus: Corpus) -> list[Hit]:
    """The learnings that quote a line of this output, best first and one for each text.

    Those that name a test which it reports as failed come before the others.
    """
    output = output[:_OUTPUT_CHARACTERS]
    causes = lookalikes.causes(output)
    hits: dict[int | None, Hit] = {}
    for line in filter(None, map(chatter.without_places, output.splitlines())):
        for hit in _candidates(state, line, corpus):
            text = learnings.text(state, hit.item)[:_LEARNING_CHARACTERS]
            if _quotes(text, line) and not lookalikes.has_another_cause(causes, text):
                hits.setdefault(hit.item.number, hit)
    best = max((hit.score for hit in hits.values()), default=0.0)
    for test in _failing_tests(output):
        for n in islice(naming.identifier(state, test, corpus), _CANDIDATES_A_LINE):
            learning = items.at(state, n)
            hits[learning.number] = Hit(learning, best + 1)
    return sorted(hits.values(), key=lambda hit: -hit.score)


def _failing_tests(output: str) -> list[str]:
    """The names of the tests that it reports as failed, less those that are a single word."""
    reports = (re.search(_FAILING_TEST, line.strip()) for line in output.splitlines())
    names = dict.fromkeys("".join(report.groups("")) for report in reports if report)
    return [name for name in names if re.search(_SEVERAL_WORDS, name)][:_FAILING_TESTS]


def _candidates(state: State, line: str, corpus: Corpus) -> list[Hit]:
    """The best learnings for the line's words, and apart for its codes, which words outweigh."""
    hits = []
    for text in filter(None, (" ".join(_codes(line)), line)):
        words = asking.with_forms(asking.as_text(text), corpus)
        weights = {forms: asked.weight for forms, asked in words.items()}
        worths = asking.worths(weights, corpus, bm25.rarity_of_learnings)
        scored = corpus.score(asking.strongest(worths, corpus, asking.TERMS), bm25.B_OF_LEARNINGS)
        hits += choosing.distinct(state, scored, _CANDIDATES_A_LINE)
    return hits


def _codes(line: str) -> list[str]:
    """The error codes and exceptions' names in a line.

    Python's own exceptions have too many causes to count, and `EXPECTED` is only a word.
    """
    named = [code for code in re.findall(_CODE, line) if not hasattr(builtins, code)]
    capitals = re.findall(_MAY_BE_ERRNO, line)
    return [*named, *(name for lead, name in capitals if lead or hasattr(errno, name))]


def _quotes(text: str, line: str) -> bool:
    """Whether the text has one of the line's codes, or most of one of its clauses."""
    written = terms.phrase(text)
    if any(terms.phrase(code) in written for code in _codes(line)):
        return True
    clauses = re.split(_BETWEEN_CLAUSES, line)
    matcher = SequenceMatcher(None, [], written.split(), autojunk=False)
    # The whole line too, for a message such as `jq: command not found`.
    for clause in (*clauses, line):
        words = terms.phrase(clause).split()
        matcher.set_seq1(words)
        start, _, size = matcher.find_longest_match()
        is_enough = size >= min(_LONG_QUOTE, _SHARE_OF_A_CLAUSE * len(words))
        if is_enough and _says_something(words[start : start + size]):
            return True
    return False


def _says_something(run: list[str]) -> bool:
    """Whether these words say more than any error does, as `exit status 1` does not."""
    words = [terms.of_token(token)[0] for token in run if terms.of_token(token)]
    general = [
        word
        for word in words
        if word.stop or chatter.is_chatter(word) or chatter.is_error_word(word)
    ]
    specific = len(words) - len(general) + sum(scripts.is_cjk(word.term) for word in general) // 2
    return specific >= 2 or (specific == 1 and len(words) >= 4)
