"""An event as a line for a terminal, or as JSON."""

from typing import Any

from journal.line import Event, short_id
from server.text import display

_GISTS = (
    "learning", "task_description", "query", "thought", "concern", "problem", "summary",
    "finalAnswer", "goal", "title", "name", "library_name", "theory_id", "id", "reason", "file",
    "outcome", "reasoning_ticket_id",
)  # fmt: skip


def record(event: Event) -> dict[str, Any]:
    """An event as JSON values."""
    head = event.head
    return {
        "seq": head.seq,
        "ts": head.ts,
        "hash": event.hash,
        "actor": head.actor,
        "tool": head.tool,
        "outcome": head.outcome,
        "ticket": head.ticket,
        "facts": event.facts,
        "body": event.body,
    }


def gist(event: Event) -> str:
    """The text that says most about an event: its error, a chief argument, or its facts' tags."""
    body = event.body
    if isinstance(body.get("error"), str):
        return str(body["error"])
    args = body.get("args")
    if not isinstance(args, dict):
        args = {}
    if event.head.tool.startswith("learnings ") and "id" in args and "learning" not in args:
        return f"{short_id(str(args['id']))} {args.get('reason') or ''}"
    for key in _GISTS:
        if isinstance(text := args.get(key), str):
            return text
    return " ".join(str(fact.get("type")) for fact in event.facts)


def line(event: Event) -> str:
    """The event as one line of `journal log`."""
    head = event.head
    tool = head.tool.replace("containerized_reasoning_mcp_", "…")
    columns = (
        f"{display.when(head.ts)}  {tool:<29} {head.outcome:<7} {short_id(head.ticket or '-'):<8}"
    )
    user = event.body.get("user")
    who = f"{display.one_line(user, 24)}: " if isinstance(user, str) else ""
    return f"{head.seq:>6}  {columns}  {who}{display.one_line(gist(event), 70)}".replace("\n", " ")
