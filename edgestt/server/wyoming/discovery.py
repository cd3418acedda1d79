"""Announce the server over zeroconf, so that Home Assistant offers it by itself."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator

from edgestt import ConfigError
from edgestt.system import host

SERVICE_TYPE = "_wyoming._tcp.local."
_VIRTUAL = ("docker", "br-", "veth", "virbr", "hassio", "podman", "cni", "tun", "wg", "tailscale")
_DESTINATION, _METRIC = 1, 6  # Columns of /proc/net/route.


def _default_interface() -> str | None:
    """The one with the cheapest route to everywhere."""
    routes = [line.split() for line in host.read("proc/net/route").splitlines()[1:]]
    defaults = [(int(route[_METRIC]), route[0]) for route in routes if route[_DESTINATION] == "00000000"]
    return min(defaults)[1] if defaults else None


def own_address(listening_on: str) -> str:
    """One alone, since Home Assistant tries only the first, and their order is not kept on the way."""
    import ifaddr  # It comes with zeroconf.

    if not ipaddress.ip_address(listening_on).is_unspecified:
        return listening_on
    default = _default_interface()
    adapters = sorted(ifaddr.get_adapters(), key=lambda each: (each.name.startswith(_VIRTUAL), each.name != default))
    for adapter in adapters:
        for address in (str(each.ip) for each in adapter.ips if each.is_IPv4):
            if not ipaddress.ip_address(address).is_loopback:
                return address
    raise ConfigError("cannot announce the server over zeroconf: this machine has no IPv4 address on a network")


@contextlib.asynccontextmanager
async def announced(server: asyncio.Server) -> AsyncIterator[None]:
    """It is announced only on the networks that it listens to."""
    import zeroconf
    from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

    listening_on, port = server.sockets[0].getsockname()[:2]
    addresses = [own_address(listening_on)]
    name = f"edgestt-{socket.gethostname().partition('.')[0][:40]}-{port}.{SERVICE_TYPE}"
    try:
        async with AsyncZeroconf(interfaces=addresses) as responder:
            await responder.async_register_service(
                AsyncServiceInfo(SERVICE_TYPE, name, port=port, parsed_addresses=addresses), allow_name_change=True
            )
            yield
    except (OSError, RuntimeError, zeroconf.Error) as error:
        raise ConfigError(f"cannot announce the server over zeroconf: {error}") from error
