"""Announce the server over zeroconf, so that Home Assistant offers it by itself."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator

from edgestt import ConfigError

SERVICE_TYPE = "_wyoming._tcp.local."


def _addresses(host: str) -> list[str]:
    import ifaddr  # It comes with zeroconf.

    if not ipaddress.ip_address(host).is_unspecified:
        return [host]
    own = [str(each.ip) for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4]
    return [address for address in own if not ipaddress.ip_address(address).is_loopback]


@contextlib.asynccontextmanager
async def announced(server: asyncio.Server) -> AsyncIterator[None]:
    """It is announced only on the networks that it listens to."""
    import zeroconf
    from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

    host, port = server.sockets[0].getsockname()[:2]
    addresses = _addresses(host)
    name = f"edgestt-{socket.gethostname().partition('.')[0][:40]}-{port}.{SERVICE_TYPE}"
    try:
        async with AsyncZeroconf(interfaces=addresses) as responder:
            await responder.async_register_service(
                AsyncServiceInfo(SERVICE_TYPE, name, port=port, parsed_addresses=addresses), allow_name_change=True
            )
            yield
    except (OSError, RuntimeError, zeroconf.Error) as error:
        raise ConfigError(f"cannot announce the server over zeroconf: {error}") from error
