"""The tagged blocks that clients and host apps put around what the user typed.

Their names have a hyphen or an underscore, as in `<system_instruction>`. Pasted HTML seldom does.
"""

import re

_OPENING_TAG = r"<([a-z][a-z0-9]*[-_][\w-]+|attachments|context|skill)(?:\s[^<>]{0,500})?>"
_FENCE_OR_TAG = re.compile(rf"^ *(`{{3,}})|^[ \t]*{_OPENING_TAG}", re.MULTILINE)
_NOTICE = re.compile(
    r"<(?:[\w-]+[-_](?:notification|message|aborted|action)|(?:bash|local-command)-\w+"
    r"|user_shell_command|hook_prompt|channel|heartbeat|tick)[\s>]"
)
_REST_OF_LINE_IS_EMPTY = re.compile(r"[ \t\r]*(?:\n|\Z|<)")
_MOST_BLOCKS = 200
"""Each may cost a search of the whole text."""


def is_notice(text: str) -> bool:
    """Whether the text is a machine's from start to end, even past its closing tag."""
    return _NOTICE.match(text) is not None


def without_blocks(text: str) -> str:
    """The text without tagged blocks that stand on lines of their own, outside code fences.

    A tag within a sentence stays, as in "<price-tag> needs a currency".
    """
    kept, position = [], 0
    for _ in range(_MOST_BLOCKS):
        found = _FENCE_OR_TAG.search(text, position)
        if found is None:
            break
        if fence := found[1]:
            end = _end_of_fence(text, fence, found.end())
            kept.append(text[position:end])
        elif end := _end_of_block(text, found):
            kept.append(text[position : found.start()])
            text, end = text[end:], 0  # So that a block on the same line also starts a line.
        else:
            end = found.end()
            kept.append(text[position:end])
        position = end
    return "".join([*kept, text[position:]]).strip()


def fenced(pasted: str) -> str:
    """Pasted text in a code fence that none of its own lines can close."""
    longest = max(map(len, re.findall("`+", pasted)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"\n{fence}\n{pasted}\n{fence}\n"


def _end_of_fence(text: str, fence: str, start: int) -> int:
    closing = re.compile(rf"^ *{fence}`*", re.MULTILINE).search(text, start)
    return closing.end() if closing else len(text)


def _end_of_block(text: str, opening: re.Match[str]) -> int:
    """Where the block ends, or 0 if the tag opens none."""
    stands_alone = _REST_OF_LINE_IS_EMPTY.match(text, opening.end())
    closing_tag = f"</{opening[2]}>"
    # The last one, since what is wrapped may itself hold a closing tag.
    closing = text.rfind(closing_tag, opening.end())
    if closing < 0:
        return 0
    end = closing + len(closing_tag)
    has_lines = "\n" in text[opening.end() : closing]
    return end if stands_alone or has_lines or _REST_OF_LINE_IS_EMPTY.match(text, end) else 0
