"""Running the server."""

import gc
import re
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from cli.common import options, terminal
from journal import JournalError, limits
from journal.store import find_store
from projections.search.semantic import DEFAULT_MODEL

if TYPE_CHECKING:
    from server.pipeline.pipeline import Pipeline
    from server.tools.toolsets import Menu
    from server.transports.http import Listening

_HELPER = "server.answering.preloaded"
_HOST, _PORT = "127.0.0.1", 8765
_AUTHORITY = r"(?:[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?"
_HOST_NAME = (_AUTHORITY, "journal.example.com")
_ORIGIN = (f"[a-z][a-z0-9+.-]*://{_AUTHORITY}", "https://app.example.com")
"""Each of these two is a pattern, and an example of it."""

_Semantic = Annotated[
    bool, typer.Option("--semantic", help="Search by meaning too. Needs the semantic extra.")
]
_SemanticModel = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FOLDER",
        help="An ONNX model on Hugging Face, or its folder; implies --semantic. "
        f"Default: {DEFAULT_MODEL}.",
    ),
]
_Host = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help=f"Default: {_HOST}. Beyond loopback it needs tokens."),
]
_Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help=f"Default: {_PORT}; 0 takes a free one."),
]
_AllowHost = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A further Host to answer to. Repeatable; needs tokens."),
]
_AllowOrigin = Annotated[
    list[str] | None,
    typer.Option(metavar="ORIGIN", help="A web page's origin to let in. Repeatable; needs tokens."),
]
_Rate = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=1_000_000,
        metavar="N",
        help=f"Requests a second for each token. Default: {limits.HTTP_REQUESTS_A_SECOND}.",
    ),
]


def serve(
    store: options.Store = None,
    tools: Annotated[
        str | None,
        typer.Option(metavar="SETS", help="Of cycle,think,graph,plans,theories. Default: all."),
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer only the tools that read.")
    ] = False,
    policy: Annotated[
        str,
        typer.Option(
            metavar="enforce|advise",
            help="Refuse work that skips research, or only record the breach.",
        ),
    ] = "enforce",
    keep_secrets: options.KeepSecrets = False,
    semantic: _Semantic = False,
    semantic_model: _SemanticModel = None,
    http: Annotated[bool, typer.Option("--http", help="Serve Streamable HTTP at /mcp.")] = False,
    host: _Host = None,
    port: _Port = None,
    allow_host: _AllowHost = None,
    allow_origin: _AllowOrigin = None,
    rate: _Rate = None,
) -> None:
    """Run the MCP server, on standard input and output or over HTTP.

    \b
    Examples:
      journal serve
      journal serve --tools cycle,think --policy advise
      journal serve --http --allow-host journal.example.com
    """
    for_http = (host, port, allow_host, allow_origin, rate)
    if not http and any(option is not None for option in for_http):
        raise typer.BadParameter("--host, --port, --allow-* and --rate go with --http. Add it.")
    hosts = tuple(_shaped("--allow-host", name, _HOST_NAME) for name in allow_host or ())
    origins = tuple(_shaped("--allow-origin", origin, _ORIGIN) for origin in allow_origin or ())
    advise = options.choice("--policy", policy, "enforce", "advise") == "advise"
    # Importing makes many objects and no garbage, so collecting meanwhile only delays the start.
    gc.disable()
    menu = _menu(tools, read_only)
    from server.helper import keeping
    from server.pipeline.pipeline import Pipeline, Settings
    from server.sync import auto
    from server.transports import stdio

    gc.freeze()
    gc.enable()
    settings = Settings(
        "advise" if advise else "enforce",
        not keep_secrets,
        commit_index=True,
        semantic_model=semantic_model or (DEFAULT_MODEL if semantic else None),
    )
    pipeline = Pipeline(find_store(store), settings)
    pipeline.recorder.warns_of_loss = True
    syncing = nullcontext() if read_only else auto.running(pipeline.store.location)
    helping = keeping.running(_HELPER, pipeline.store)
    if http:
        from server.transports.http import Listening

        address = ((host or _HOST).strip("[]"), _PORT if port is None else port)
        listening = Listening(*address, hosts, origins, rate or limits.HTTP_REQUESTS_A_SECOND)
        with syncing, helping:
            _serve_http(pipeline, menu, listening)
        return
    try:
        pipeline.store.log.create()
    except JournalError as error:
        # Clients hide a server that exits. One that stays can give the reason at each call.
        terminal.warn([str(error)])
    with syncing, helping:
        stdio.serve(pipeline, menu)


def _serve_http(pipeline: "Pipeline", menu: "Menu", listening: "Listening") -> None:
    from server.transports import http

    def ready(url: str, asks_for_tokens: bool) -> None:
        pipeline.store.log.create()
        who = "holders of a token" if asks_for_tokens else "any program on this machine"
        terminal.note(f"Serving {pipeline.store.label} at {url} to {who}.")

    with suppress(KeyboardInterrupt):
        http.serve(pipeline, menu, listening, ready)


def _shaped(option: str, given: str, shape: tuple[str, str]) -> str:
    """The option's value in lower case, if it has the shape."""
    pattern, example = shape
    value = given.lower().removesuffix("/")
    if not re.fullmatch(pattern, value):
        raise typer.BadParameter(f"{option} takes a value like {example}, with no path or *.")
    return value


def _menu(tools: str | None, read_only: bool) -> "Menu":
    """The tools that `--tools` and `--read-only` leave."""
    from server.tools.toolsets import TOOL_SETS, Menu

    names = TOOL_SETS if tools is None else tools.split(",")
    chosen = {options.choice("--tools", name.strip(), *TOOL_SETS) for name in names}
    return Menu(tuple(name for name in TOOL_SETS if name in chosen), read_only)
