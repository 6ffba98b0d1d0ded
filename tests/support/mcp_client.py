"""A model that uses the MCP server."""

import asyncio
import re

from mcp import Client

from longmemo.servers.mcp_server import build


class Model:
    """Calls the tools through the SDK's client."""

    def __init__(self, root, scope=None):
        self.server = build(str(root), scope)

    def session(self, action):
        async def run():
            async with Client(self.server) as client:
                return await action(client)

        return asyncio.run(run())

    def tools(self):
        return {tool.name: tool for tool in self.session(lambda client: client.list_tools()).tools}

    def call(self, name, *, fails=False, **arguments):
        result = self.session(lambda client: client.call_tool(f"memory_{name}", arguments))
        assert result.is_error == fails, result.content[0].text
        assert result.structured_content is None
        return result.content[0].text

    def store(self, text, **arguments):
        return re.search(r"\b[0-9a-f]{8}\b", self.call("store", text=text, **arguments))[0]
