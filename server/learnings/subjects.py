"""The pins and rules on the same subject as a new one, which it may contradict."""

from collections import Counter
from collections.abc import Sequence

from projections.items import Item
from projections.learnings import learnings
from projections.search.text import terms
from projections.state import State

_MOST = 3
_LEAST_SHARE = 0.5
_IN_ANY_RULE = (
    "always never not no don't avoid prefer use run add make keep write ensure must only instead "
    "all every each before after over rather please now sure new"
)


def on_the_same_subject(state: State, text: str, standing: Sequence[Item]) -> list[Item]:
    """Those that have half of the shorter one's telling words in common with it, closest first."""
    generic = _terms(_IN_ANY_RULE)
    own = _terms(text) - generic
    others = {rule: _terms(learnings.text(state, rule)) - generic for rule in standing}
    rules_with = Counter(term for words in others.values() for term in words)

    def weight(words: set[str]) -> float:
        """A word that many rules have says little about the subject."""
        return sum(1 / max(1, rules_with[term]) ** 0.5 for term in words)

    shares = {
        rule: weight(own & words) / min(weight(own), weight(words))
        for rule, words in others.items()
        if own & words
    }
    close = [rule for rule, share in shares.items() if share >= _LEAST_SHARE]
    return sorted(close, key=lambda rule: (shares[rule], weight(own & others[rule])))[::-1][:_MOST]


def _terms(text: str) -> set[str]:
    return {word.term for word in terms.words(text) if not word.stop}
