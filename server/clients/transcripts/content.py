"""The words in a message's content, in the shapes that several clients share."""

import re

from server.clients.loose_json import mappings, string

OUR_REMINDER = "Still open in the reasoning journal"
"""How our stop hook's text begins. Some clients send it on as if the user had typed it."""


def texts(content: object) -> list[str]:
    """The text of a message's content, which is a string or a list of parts. No reasoning."""
    if isinstance(content, str):
        return [content]
    return [
        part["text"]
        for part in mappings(content)
        if isinstance(part.get("text"), str)
        and part.get("type", "text") in ("text", "Text", "input_text", "output_text")
        and not part.get("thought")
    ]


def unless_bare_command(text: str) -> str:
    """The text, or nothing for a slash command with no arguments, such as `/exit`."""
    return "" if re.fullmatch(r"/[\w:-]+\s*", text) else text


def own_answers(answers: list[object], questions: object) -> str:
    """The answers without the options that were picked from a list, since the model wrote those."""
    labels = {
        string(option.get("label"))
        for question in mappings(questions)
        for option in mappings(question.get("options"))
    }
    longest_first = sorted(filter(None, labels), key=len, reverse=True)
    typed = [_without_picks(string(answer), longest_first) for answer in answers]
    return "\n".join(filter(None, typed))


def _without_picks(answer: str, labels: list[str]) -> str:
    """Several picks are joined by commas, and the user's own words come last."""
    while True:
        picks = [label for label in labels if f"{answer}, ".startswith(f"{label}, ")]
        if not picks:
            return answer
        answer = answer[len(f"{picks[0]}, ") :]
