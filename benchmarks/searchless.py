"""The real server, with the ticket calls' searches taken out, to time what is left of them."""

from dataclasses import replace

from cli.main import main
from server.tools import toolsets

if __name__ == "__main__":
    for at, tool in enumerate(toolsets.TOOL_SETS["cycle"]):
        toolsets.TOOL_SETS["cycle"][at] = toolsets.TOOLS[tool.name] = replace(tool, look=None)
    main()
