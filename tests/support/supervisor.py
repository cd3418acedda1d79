"""A stand-in for Home Assistant's Supervisor, with the two routes that an add-on uses."""

import asyncio
import queue
import socket
import threading

import aiohttp
from aiohttp import web

TOKEN = "the-add-ons-token"


class Supervisor:
    """Like the real one, it checks the add-on's token, and logs in to Home Assistant with its own."""

    def __init__(self, core_url, core_token):
        self.discoveries = queue.Queue()
        self._core_url, self._core_token = core_url, core_token
        app = web.Application()
        app.add_routes([web.get("/core/websocket", self._proxy), web.post("/discovery", self._discovery)])
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{listener.getsockname()[1]}"
        options = {"sock": listener, "handle_signals": False, "print": None}
        threading.Thread(target=web.run_app, args=[app], kwargs=options, daemon=True).start()

    async def _discovery(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        self.discoveries.put(await request.json())
        return web.json_response({"result": "ok", "data": {"uuid": "0" * 32}})

    async def _proxy(self, request):
        client = web.WebSocketResponse()
        await client.prepare(request)
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{self._core_url}/api/websocket") as core:
            await client.send_json(await core.receive_json())
            is_known = (await client.receive_json())["access_token"] == TOKEN
            await core.send_json({"type": "auth", "access_token": self._core_token if is_known else "refused"})
            await asyncio.gather(_forward(core, client), _forward(client, core))
        return client


async def _forward(source, destination):
    async for message in source:
        await destination.send_str(message.data)
    await destination.close()
