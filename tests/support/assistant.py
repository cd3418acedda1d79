"""The real Home Assistant, with only the parts that the tests need, on loopback. It runs under its own Python.

It prints its port and a token. Then each line of JSON on standard input is an order, which it answers with one line.
"""

import asyncio
import json
import socket
import sys
import tempfile
import wave
from datetime import timedelta
from types import SimpleNamespace

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config, models
from homeassistant.components import conversation
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry
from homeassistant.setup import async_setup_component

RELAY = "switch.kitchen_lights"


async def start(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    settings = {
        "http": {"server_host": ["127.0.0.1"], "server_port": port},
        "input_boolean": {"lamp": {"name": "Porch lamp"}, "secret": {"name": "Not exposed"}},
    }
    for name in ("homeassistant", "http", "websocket_api", "config", "input_boolean", "conversation"):
        assert await async_setup_component(hass, name, settings), name
    await hass.async_start()
    await hass.async_block_till_done()
    async_expose_entity(hass, "conversation", "input_boolean.lamp", True)
    entity_registry.async_get(hass).async_update_entity("input_boolean.lamp", aliases=["Outside lamp"])
    add_relay(hass, area_registry.async_get(hass).async_create("Den", aliases={"Snug"}))
    floor_registry.async_get(hass).async_create("Attic")
    return hass


def add_relay(hass, area):
    """A device with two channels. The first has an area of its own, so Assist leaves out the device's name."""
    config = config_entries.ConfigEntry(
        data={},
        options={},
        discovery_keys={},
        domain="shelly",
        title="Relay",
        source="user",
        unique_id=None,
        subentries_data=None,
        version=1,
        minor_version=1,
    )
    hass.config_entries._entries[config.entry_id] = config  # noqa: SLF001 - adding it properly would start Shelly.
    device = device_registry.async_get(hass).async_get_or_create(
        config_entry_id=config.entry_id, identifiers={("shelly", "relay")}, name="Shelly Plus 2PM"
    )
    entities = entity_registry.async_get(hass)
    for name, area_id in (("KITCHEN lights", area.id), ("Fan", None)):
        entry = entities.async_get_or_create(
            "switch",
            "shelly",
            name,
            config_entry=config,
            device_id=device.id,
            original_name=name,
            has_entity_name=True,
            suggested_object_id=name,
        )
        entities.async_update_entity(entry.entity_id, area_id=area_id)
        hass.states.async_set(entry.entity_id, "off", {"friendly_name": f"Shelly Plus 2PM {name}"})
        async_expose_entity(hass, "conversation", entry.entity_id, True)
    hass.services.async_register(
        "switch", "turn_on", lambda call: hass.data.setdefault("switched", []).append(call.data["entity_id"])
    )


async def switched_by(hass, text):
    await conversation.async_converse(hass, text, None, core.Context(), language="en")
    await hass.async_block_till_done()
    return hass.data.pop("switched", [])


async def new_token(hass):
    user = await hass.auth.async_create_user("Owner", group_ids=["system-admin"])
    refresh = await hass.auth.async_create_refresh_token(
        user,
        client_name="edgestt",
        token_type=models.TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
        access_token_expiration=timedelta(hours=1),
    )
    return hass.auth.async_create_access_token(refresh)


async def transcribe(port, path):
    """Through Home Assistant's own Wyoming client."""
    from homeassistant.components.wyoming.data import WyomingService
    from homeassistant.components.wyoming.stt import WyomingSttProvider

    provider = WyomingSttProvider(SimpleNamespace(entry_id="test"), await WyomingService.create("127.0.0.1", port))
    audio = (data async for data, _ in chunks(path))
    return (await provider.async_process_audio_stream(SimpleNamespace(language="en"), audio)).text


async def detect(hass, port, path, name):
    """Through its own wake word client."""
    from homeassistant.components.wyoming.data import WyomingService
    from homeassistant.components.wyoming.wake_word import WyomingWakeWordProvider

    service = await WyomingService.create("127.0.0.1", port)
    provider = WyomingWakeWordProvider(
        hass, SimpleNamespace(entry_id="test"), SimpleNamespace(data=service.info), service
    )
    found = await provider._async_process_audio_stream(chunks(path), name)  # noqa: SLF001 - the rest needs an entity.
    return found and found.wake_word_phrase


async def chunks(path):
    """Each with its time in milliseconds, at a natural pace."""
    with wave.open(path) as file:
        while data := file.readframes(160):
            yield data, file.tell() // 16
            await asyncio.sleep(0.01)


async def main(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    hass = await start(folder, port)
    print(json.dumps({"port": port, "token": await new_token(hass)}), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        order, answer = json.loads(line), None
        if "rename" in order:
            entity_registry.async_get(hass).async_update_entity(RELAY, name=order["rename"])
        elif "say" in order:
            answer = await switched_by(hass, order["say"])
        elif "replace_token" in order:
            for user in await hass.auth.async_get_users():
                for token in list(user.refresh_tokens.values()):
                    hass.auth.async_remove_refresh_token(token)
            answer = await new_token(hass)
        elif "wake" in order:
            answer = await detect(hass, order["port"], order["path"], order["wake"])
        else:
            answer = await transcribe(order["port"], order["path"])
        print(json.dumps(answer), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
