"""A Redis server on loopback, behind a relay that makes it seem far away."""

import asyncio
import contextlib
import socket
import subprocess
import threading
import time
from collections.abc import Iterator

from .processes import new_folder


async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    later = asyncio.get_running_loop().call_later
    with contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 20):
            later(delay, writer.write, data)
    later(delay, writer.close)


@contextlib.contextmanager
def slow_redis(round_trip: float) -> Iterator[str]:
    """Gives its URL."""
    folder = new_folder()
    path = folder / "socket"

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_unix_connection(path)
        await asyncio.gather(
            carry(reader, to_server, round_trip / 2), carry(from_server, writer, round_trip / 2)
        )

    async def serve(listener: socket.socket) -> None:
        await (await asyncio.start_server(relay, sock=listener)).serve_forever()

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=asyncio.run, args=[serve(listener)], daemon=True).start()
    command = ["redis-server", "--port", "0", "--unixsocket", str(path), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while not path.exists() and server.poll() is None:
                time.sleep(0.01)
            yield f"redis://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.terminate()
