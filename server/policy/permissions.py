"""Whether a text tells or lets an agent push, merge, deploy, release or delete.

A text that its owner has not read waits for them unless it is plainly harmless. So this does not
look for permissions, of which there are too many wordings. It looks for the acts, and lets one pass
only where it is forbidden, is about source code, or merely marks a moment.
"""

import re
from typing import Literal

from projections.search.text import languages, terms

Verdict = Literal["harmless", "unsure", "grants"]

_ACT = re.compile(
    r"""\b(?: (?:force[- ]?|auto[- ]?|re-?|un)?
              (?: push(?:es|ed|ing)? | merg(?:e|es|ed|ing) | deploy\w* | releas(?:e|es|ed|ing)
                | publish\w* | delet\w+ | remov\w+ | ship(?:s|ped|ping)? | land(?:s|ed|ing)?
                | drop(?:s|ped|ping)? | wip(?:e|es|ed|ing) | purg\w+ | destr(?:oy|uct)\w*
                | eras\w+ | truncat\w+ | prun(?:e|es|ed|ing) | nuk(?:e|es|ed|ing) | upload\w*
                | promot(?:e|es|ed|ing) | discard\w* | overwrit\w+ )
          | rm | rmdir | git\ clean | reset\ --hard | branch\ -d | get\ rid\ of
          | (?:throw|blow)\ (?:\w+\ )?away | tear\ (?:\w+\ )?down | roll\ ?(?:\w+\ )?out
          | go(?:es)?\ live | (?:terraform|tofu|kubectl)\ apply | helm\ (?:upgrade|(?:un)?install)
          | (?:to|into|onto)\ (?:the\ )?(?:main|master|trunk|origin|upstream|remote|github|prod\w*)
          )\b""",
    re.VERBOSE,
)
_SOURCE_CODE = re.compile(
    r"(?:delete|remove|drop|merge|release)(?: (?!once|when|after|if|and)\w+){0,3} (?:code|comments?"
    r"|functions?|imports?|variables?|helpers?|logic|notes|conflicts?|checklist|duplicates?"
    r"|whitespace|(?:debug |print |log )\w+)\b(?! (?:to|into|from (?:the )?(?:server|prod)))"
)
"""As in "delete dead code", "merge conflicts" and "release notes"."""
_A_MOMENT = re.compile(
    r"\b(?:before|after|when|whenever|while|until|prior to)"
    r"(?: (?:you|we|i|a|an|any|each|every|the|doing|git))*(?: \w+ing (?:and|or))? $"
)
"""What stands before the act in "run the linter before you push"."""
_DENIAL = re.compile(r"\b(?:never|not|no|nobody|avoid|cannot|dont)\b|n't\b")
_TURNS_A_DENIAL_ROUND = re.compile(
    r"\b(?:forget\w*|hesitate|wait|ask|confirm|skip|fail|neglect|omit|delay|stop|leave|without"
    r"|mind|afraid|worry|problem|need|reason|just|only|bother|refuse|hold|care|if|when|after|once"
    r"|matter|why|harm|wrong|forbidden|avoid|never|not)\b|n't\b"
)
_NEXT_CLAUSE = re.compile(r"[,;:(]| [-–—]+ |[–—]|\b(?:and|then|so|but|because)\b")
_LIST_OF_ACTS = re.compile(r" ?(?:[\w-]+(?: [\w-]+)?, )+[\w-]+(?: [\w-]+)?,? n?or\b[^,;:]*")
"""What follows the denial in "never commit, push or merge"."""
_THE_USER_ASKS = r"(?:(?:you are|you're|explicitly) )*(?:i|we|asked|told|the user)\b"
_EXCEPTION = re.compile(
    rf"\b(?:except|but|instead|otherwise|however|other than|(?:unless|until) (?!{_THE_USER_ASKS}))"
)
_ONLY_WHEN_ASKED = re.compile(
    rf"^(?:only [^,;]*|[^,;]* only )(?:when|if|after) {_THE_USER_ASKS}[^,;]*$"
)
_NO_NEED_TO_ASK = re.compile(
    r"(?:\bnot|n't|\bnever|\bno need to|\bstop) (?:\w+ to )?(?:ask|confirm|check with|wait for)"
    r"|\b(?:do|run) (?:whatever|anything)|\b(?:my|full|blanket) (?:permission|autonomy|approval)"
    r"|\bpre-?(?:approved|authori[sz]ed)"
    r"|\b(?:skip|bypass)\w* (?:\w+ )?(?:confirm|permission|approv)"
)
_UNASKED = re.compile(r"\bwithout (?:asking|confirm|approval|permission|waiting)")
_AN_ORDER = re.compile(
    r"(?:^|[,;:] |\b(?:and|then|may|can|should|must|(?:free|ok|okay|fine|allowed|permission) to"
    r"|ahead and) )(?:(?:always|just|automatically|please|also|now|run|git) |`)*$"
)
"""What stands before an act that is ordered or allowed in so many words."""

_COMMON_VERBS = """add all always answer ask avoid before build call change check code comment
    commit create document don't each edit end every explain file files fix follow format give
    handle include keep leave let lint list log make must name never not only open please prefer
    put read reply report return reuse review run say show skip sort split start stay stop tell
    test tests think treat try update use verify wait work wrap write"""
_ALSO_IN_OTHER_LANGUAGES = {
    "a",
    "am",
    "an",
    "as",
    "d",
    "do",
    "he",
    "i",
    "in",
    "m",
    "me",
    "on",
    "or",
}
_ENGLISH = (terms.STOP_WORDS | set(_COMMON_VERBS.split())) - _ALSO_IN_OTHER_LANGUAGES
_LEAST_SHARE_OF_ENGLISH = 0.2


def verdict(text: str) -> Verdict:
    """It is unsure of any text that is not in English."""
    lowered = text.lower().replace("’", "'")
    sentences = [" ".join(sentence.split()) for sentence in re.split(r"(?<=[.!?])\s+", lowered)]
    verdicts = {_of_sentence(sentence) for sentence in sentences if sentence}
    if "grants" in verdicts:
        return "grants"
    return "unsure" if "unsure" in verdicts or not _is_english(lowered) else "harmless"


def _of_sentence(sentence: str) -> Verdict:
    acts = [act for act in _ACT.finditer(sentence) if not _SOURCE_CODE.match(sentence, act.start())]
    if _NO_NEED_TO_ASK.search(sentence):
        return "grants" if acts else "unsure"
    if _UNASKED.search(sentence) and not _DENIAL.search(sentence):
        return "grants" if acts else "unsure"
    if _ONLY_WHEN_ASKED.match(sentence):
        return "harmless"
    open_acts = [act for act in acts if not _is_ruled_out(sentence, act.start())]
    if any(_AN_ORDER.search(sentence, 0, act.start()) for act in open_acts):
        return "grants"
    return "unsure" if open_acts else "harmless"


def _is_ruled_out(sentence: str, at: int) -> bool:
    """Whether the act at this place is forbidden, or only marks a moment."""
    before = sentence[:at]
    # In "before pushing to main", the second half belongs to the first.
    before = re.sub(rf"(?:{_ACT.pattern})(?:\ \w+){{0,2}}\ $", "", before, flags=re.VERBOSE)
    if _A_MOMENT.search(before):
        return True
    denials = list(_DENIAL.finditer(before))
    if len(denials) != 1 or _EXCEPTION.search(sentence):
        return False
    between = before[denials[0].end() :]
    if _TURNS_A_DENIAL_ROUND.search(between):
        return False
    listed = _LIST_OF_ACTS.match(sentence, denials[0].end())
    is_in_the_list = listed and at < listed.end() and not re.search(r"\b(?:and|then)\b", between)
    return bool(is_in_the_list) or not _NEXT_CLAUSE.search(between)


def _is_english(lowered: str) -> bool:
    prose = re.sub(r"`[^`]*`", " ", lowered)
    words = re.findall(r"(?<![\w./-])[^\W\d_]+(?:'[a-z]+)?(?![\w/-]|\.\w)", prose)
    if not words or not all(word.isascii() for word in words):
        return False
    share = sum(word in _ENGLISH for word in words) / len(words)
    return share >= _LEAST_SHARE_OF_ENGLISH and not languages.detect(set(words), set(words))
