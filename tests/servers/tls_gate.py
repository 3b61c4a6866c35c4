"""tls_gate.py PORT BEHIND PROTOCOL: TLS before a server that has none, with the certificate in the current folder."""

import asyncio
import contextlib
import ssl
import sys


async def carry(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(target):
        while piece := await source.read(1 << 16):
            target.write(piece)
            await target.drain()


async def serve(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    try:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    except ConnectionError:
        return to_client.close()
    await asyncio.gather(carry(from_client, to_server), carry(from_server, to_client))


async def main() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.crt", "server.key")
    context.set_alpn_protocols(sys.argv[3:])
    await (await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), ssl=context)).serve_forever()


asyncio.run(main())
