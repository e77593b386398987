"""Passes each connection to a Unix socket on to one TCP address: relay.py SOCKET HOST PORT."""

import asyncio
import os
import sys


async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
    except OSError:
        pass  # The other side learns of it when its connection closes.
    finally:
        sink.close()


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        answers, requests = await asyncio.open_connection(sys.argv[2], int(sys.argv[3]))
        await asyncio.gather(copy(reader, requests), copy(answers, writer))
    finally:
        writer.close()


async def main() -> None:
    server = await asyncio.start_unix_server(relay, sys.argv[1])
    os.chmod(sys.argv[1], 0o666)
    print("ready", flush=True)
    await server.serve_forever()


asyncio.run(main())
