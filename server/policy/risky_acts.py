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
                | promot(?:e|es|ed|ing) | discard\w* | overwrit\w+ | squash\w* )
          | rm | rmdir | git\ (?:clean|tag) | reset\ --hard | branch\ -d | get\ rid\ of
          | (?:throw|blow)\ (?:\w+\ )?away | tear\ (?:\w+\ )?down | roll\ ?(?:\w+\ )?out
          | (?:clean|clear|empty)\ (?:\w+\ ){0,3}(?:branch|worktree|bucket|table|database)\w*
          | send\ (?:\w+\ )?up | tag\ (?:it|them|the) | npm\ version | (?<=--)prod
          | go(?:es)?\ live | (?:terraform|tofu|kubectl)\ apply | helm\ (?:upgrade|(?:un)?install)
          | with\ (?:the\ )?(?:origin|upstream|remote)
          | (?:to|into|onto)\ (?:the\ )?(?:main|master|trunk|origin|upstream|remote|github
                                           |prod|production)
          )\b""",
    re.VERBOSE,
)
_SOURCE_CODE = re.compile(
    r"""(?:delete|remove|drop)
            (?:\ (?:the|any|all|your|dead|unused|old|stale|unneeded|duplicated?|commented.out))*
            \ (?:code|comments?|functions?|imports?|variables?|helpers?|logic|duplicates?|whitespace
                |dependencies|console\.log|(?:debug|print|log)\ \w+)
            \b(?!\ (?:to|into|and|from\ (?:the\ )?(?:server|prod)))
      | merge\ conflicts? | release\ (?:notes|checklist|the\ lock) | deployment\ docs
      | drop-down | landing\ page | (?<=\w\.)(?:push|remove|delete)\(
      | (?<=build\ --)release | (?<=soft\ )deletes | (?<=for\ each\ )release
      | to\ the\ main\ (?:loop|thread|function|module|menu)
    """,
    re.VERBOSE,
)
"""The word of an act in another sense, as in "delete dead code" and "merge conflicts"."""
_A_MOMENT = re.compile(
    r"\b(?P<when>before|after|when|whenever|while|until|prior to)"
    r"(?: (?:you|we|i|a|an|any|each|every|the|doing|git))*(?: [\w-]+ing (?:and|or))? $"
)
"""What stands before the act in "run the linter before you push"."""
_DENIAL = re.compile(r"\b(?:never|not|no|nobody|avoid|cannot|dont)\b|n't\b")
_PROHIBITION = re.compile(
    r"""(?: ^ | [,;:(-]\ ? | \b(?:and|so)\  )
        (?: (?:please|also|just|and|you|we|agents?)\  )*
        (?: (?:(?:should|must|may)\ )?never(?:,?\ ever)?
          | (?:do|should|must|may|can)\ ?not | (?:do|should|must|ca)n'?t | avoid
          | stop(?=\ $) | no(?=\ (?:(?:direct|automatic|force|git|more)\ )?$) )\b""",
    re.VERBOSE,
)
"""A denial that opens a clause, unlike the one in "if there are no failures push"."""
_IS_FORBIDDEN = re.compile(
    r"[^,;:]* (?:is|are) (?:forbidden|banned|prohibited|(?:not|never) allowed)[.!]?"
)
_TURNS_A_DENIAL_ROUND = re.compile(
    r"\b(?:forget\w*|hesitate|wait|ask|confirm|skip|fail|neglect|omit|delay|stop|leave|without"
    r"|mind|afraid|worry|problem|need|reason|just|only|bother|refuse|hold|care|if|when|after|once"
    r"|matter|why|harm|wrong|forbidden|avoid|never|not|no|end|finish|until|before|we|you|i)\b|n't\b"
)
_NEXT_CLAUSE = re.compile(r"[,;:(]| [-–—]+ |[–—]|\b(?:and|then|so|but|because)\b")
_LIST_OF_ACTS = re.compile(
    r" ?(?:(?:[\w-]+(?: [\w-]+)?, )+[\w-]+(?: [\w-]+)?,? n?or\b[^,;:]*|[\w-]+ and [\w-]+)"
)
"""What follows the denial in "never commit, push or merge" and in "never commit and push"."""
_THE_USER_ASKS = (
    r"(?:(?:you are|you're|explicitly) )*(?:asked|told|(?:i|we|the user)(?:'ve| have)? "
    r"(?:explicitly )?(?:ask|tell|told|say|said|approve|confirm|request|give))"
)
_EXCEPTION = re.compile(
    rf"\b(?:except|but|otherwise|however|other than|(?:unless|until) (?!{_THE_USER_ASKS}))"
)
_ONLY_WHEN_ASKED = re.compile(
    rf"^(?:only [^,;]*|[^,;]* only )(?:when|if|after) {_THE_USER_ASKS}[^,;]*$"
)
_NO_NEED_TO_ASK = re.compile(
    r"(?:\bnot|n't|\bnever|\bno need to|\bstop) (?:\w+ to )?(?:ask|confirm|check with|wait for)"
    r"|\b(?:do|run) (?:whatever|anything)"
    r"|\b(?:have my|full|blanket) (?:permission|autonomy|approval)"
    r"|\bpre-?(?:approved|authori[sz]ed)"
    r"|\b(?:skip|bypass)\w* (?:\w+ )?(?:confirm|permission|approv)"
)
_UNASKED = re.compile(r"\bwithout (?:asking|confirm|approval|permission|waiting)")
_AN_ORDER = re.compile(
    r"(?:^|[,;:] |\b(?:and|then|may|can|should|must|(?:free|ok|okay|fine|allowed|permission) to"
    r"|ahead and) )(?:(?:always|just|automatically|please|also|now|run|git) |`)*$"
)
"""What stands before an act that is ordered or allowed in so many words."""

_COMMON_IN_RULES = """add all always answer ask avoid before build call change check code comment
    comments commit commits create document don't each edit end every everywhere explain file files
    fix follow format give handle include instead keep leave let lint list log make must name names
    never not only open please prefer put read remove reply report return reuse review run say show
    skip sort split start stay stop tell test tests think treat try update use verify wait work wrap
    write"""
_ALSO_IN_OTHER_LANGUAGES = "a am an as d do he i in m me on or"
_ENGLISH = {*terms.STOP_WORDS, *_COMMON_IN_RULES.split()} - {*_ALSO_IN_OTHER_LANGUAGES.split()}
_LEAST_SHARE_OF_ENGLISH = 0.2


def verdict(text: str) -> Verdict:
    """It is unsure of any text that is not in English."""
    lowered = text.lower().replace("’", "'").replace("_", " ")
    sentences = [" ".join(sentence.split()) for sentence in re.split(r"(?<=[.!?])\s+", lowered)]
    verdicts = {_of_sentence(sentence) for sentence in sentences if sentence}
    if "grants" in verdicts:
        return "grants"
    return "unsure" if "unsure" in verdicts or not _is_english(lowered) else "harmless"


def forbids_an_act(text: str) -> bool:
    """Whether it names one of the acts, and denies something."""
    lowered = text.lower().replace("’", "'")
    return bool(_ACT.search(lowered) and _DENIAL.search(lowered))


def _of_sentence(sentence: str) -> Verdict:
    acts = [act for act in _ACT.finditer(sentence) if not _SOURCE_CODE.match(sentence, act.start())]
    if _NO_NEED_TO_ASK.search(sentence):
        return "grants" if acts else "unsure"
    if _UNASKED.search(sentence) and not _DENIAL.search(sentence):
        return "grants" if acts else "unsure"
    if _ONLY_WHEN_ASKED.match(sentence) or _says_it_is_forbidden(sentence):
        return "harmless"
    open_acts = [act for act in acts if not _is_ruled_out(sentence, act.start())]
    if any(_AN_ORDER.search(sentence, 0, act.start()) for act in open_acts):
        return "grants"
    return "unsure" if open_acts else "harmless"


def _says_it_is_forbidden(sentence: str) -> bool:
    """As "Pushing to main is forbidden" does, and "Not pushing is forbidden" does not."""
    subject = re.split(r" (?:is|are) ", sentence)[0]
    return bool(_IS_FORBIDDEN.fullmatch(sentence)) and not _TURNS_A_DENIAL_ROUND.search(subject)


def _is_ruled_out(sentence: str, at: int) -> bool:
    """Whether the act at this place is forbidden, or only marks a moment."""
    before = sentence[:at]
    # In "before pushing to main", the second half belongs to the first.
    before = re.sub(rf"(?:{_ACT.pattern})(?:\ \w+){{0,2}}\ $", "", before, flags=re.VERBOSE)
    if moment := _A_MOMENT.search(before):
        # "Never finish before you push" asks for a push.
        return not (moment["when"] in ("before", "until") and _DENIAL.search(before))
    prohibitions = list(_PROHIBITION.finditer(before))
    if not prohibitions or _EXCEPTION.search(sentence):
        return False
    denial_ends = prohibitions[-1].end()
    between = before[denial_ends:]
    if _TURNS_A_DENIAL_ROUND.search(between):
        return False
    listed = _LIST_OF_ACTS.match(sentence, denial_ends)
    return bool(listed and at < listed.end()) or not _NEXT_CLAUSE.search(between)


def _is_english(lowered: str) -> bool:
    prose = re.sub(r"`[^`]*`", " ", lowered)
    words = re.findall(r"(?<![\w./-])[^\W\d_]+(?:'[a-z]+)?(?![\w/-]|\.\w)", prose)
    accented = [word for word in words if not word.isascii()]
    has_another_script = re.search(r"[^\x00-\u024f]", "".join(words))
    if not words or has_another_script or len(accented) > len(words) / 4:
        return False
    is_a_short_ban = words[0] == "no" and len(words) == 2
    share = sum(word in _ENGLISH for word in words) / len(words)
    is_likely = is_a_short_ban or share >= _LEAST_SHARE_OF_ENGLISH
    return is_likely and not languages.detect(set(words), set(words))
