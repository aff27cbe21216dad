"""The MCP server's handlers, whatever carries the messages."""

from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from journal.version import __version__
from server.tools.toolsets import Menu, label
from server.transports.worker import Sender, Worker

Context = ServerRequestContext[Any, Any]


def build(worker: Worker, menu: Menu, sender_of: Callable[[Context], Sender]) -> Server[Any]:
    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        listing = sender_of(context).menu.listing()
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in listing])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        sender = sender_of(context)
        if not sender.client.name and (introduced := context.session.client_params):
            sender.client.name = label(introduced.client_info.name)
        reply = await worker.call(sender, params.name)
        # No structuredContent: several clients drop the text when they see it.
        blocks: list[types.ContentBlock] = [types.TextContent(text=text) for text in reply.blocks]
        return types.CallToolResult(content=blocks, is_error=reply.failed)

    async def list_prompts(context: Context, _: object) -> types.ListPromptsResult:
        offered = sender_of(context).menu.prompts.values()
        listed = [
            types.Prompt(name=prompt.name, description=prompt.description) for prompt in offered
        ]
        return types.ListPromptsResult(prompts=listed)

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        prompt = sender_of(context).menu.prompts.get(params.name)
        if prompt is None:
            message = (
                f"There is no prompt “{label(params.name)}”. prompts/list has those that exist."
            )
            raise MCPError(types.INVALID_PARAMS, message)
        text = types.PromptMessage(role="user", content=types.TextContent(text=prompt.text))
        return types.GetPromptResult(description=prompt.description, messages=[text])

    server: Server[Any] = Server(
        "journal",
        version=__version__,
        instructions=menu.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    return server
