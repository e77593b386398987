"""Connects a contract to its executor."""

import http.client
import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from queue import SimpleQueue

from .abi import print_handlers
from .client import Client, ExecutorError
from .contract import Contract
from .outbox import Outbox
from .run import Run

# Lines at once. Threads help while one waits for a read or hangs; they share one core.
WORKERS = 16


def main(contract: Contract) -> None:
    """Serves the contract as its environment says, until the executor hangs up."""
    if os.environ.get("INDENTURE_LIST_HANDLERS"):
        print_handlers(contract)
        sys.exit(0)
    address, token, name = (os.environ.get(f"INDENTURE_{part}", "") for part in ("ADDRESS", "TOKEN", "CONTRACT"))
    if not (address and token and name):
        sys.exit("a contract needs INDENTURE_ADDRESS, INDENTURE_TOKEN and INDENTURE_CONTRACT, "
                 "which the executor sets: run it with `indenture deploy`")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a container's first process has no default
    try:
        with suppress(KeyboardInterrupt):
            serve(contract, address=address, token=token, name=name)
    except (OSError, ExecutorError) as error:
        sys.exit(f"the executor at {address}: {error}")


def serve(contract: Contract, *, address: str, token: str, name: str) -> None:
    """Runs the contract's calls. It returns when the executor ends the stream, and does not wait for handlers."""
    outbox, ending_numbers = Outbox(), itertools.count()
    lines: SimpleQueue[bytes | None] = SimpleQueue()
    ended: SimpleQueue[BaseException | None] = SimpleQueue()

    def receive(client: Client) -> None:
        stream = client.request("GET", "/v1/connect?features=prefetch,runs")
        with suppress(http.client.IncompleteRead, ConnectionResetError):
            while (line := stream.readline()).endswith(b"\n"):
                if not line.isspace():
                    lines.put(line)
        ended.put(None)

    def work(client: Client) -> None:
        while line := lines.get():
            Run(client, outbox).execute(name, contract, line, ending_numbers)

    def send_endings(client: Client) -> None:
        while body := outbox.next():
            client.send(body)  # an error among the answers leaves nothing to do

    def guard(job: Callable[[Client], None]) -> None:
        try:
            with closing(Client(address, token)) as client:
                job(client)
        except BaseException as error:  # the executor then tries the unfinished calls again, without a time-out
            ended.put(error)

    for job in [send_endings, *[work] * WORKERS, receive]:
        threading.Thread(target=guard, args=(job,), daemon=True).start()
    try:
        if error := ended.get():
            raise error
    finally:
        outbox.close()
        for _ in range(WORKERS):
            lines.put(None)
