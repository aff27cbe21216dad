"""The real server, with the ticket calls' searches taken out, to time what is left of them."""

from dataclasses import replace

from cli.main import main
from projections.search.results import Results
from server.tools import toolsets

if __name__ == "__main__":
    tools = toolsets.TOOL_SETS["cycle"].tools
    for at, tool in enumerate(tools):
        if tool.name in ("set_reasoning_budget", "log_reasoning_reflection"):
            tools[at] = toolsets.TOOLS[tool.name] = replace(tool, observe=lambda *_: Results())
    main()
