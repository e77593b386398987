"""Holds the endings of all runs until one thread sends them: few requests under load, prompt ones without."""

import threading
from collections import deque

# Past this size a request takes no further ending.
BATCH_BYTES = 1 << 20


class Slot:
    """One run's share of the outbox, which guards it."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.size = 0
        self.sending = False

    def take(self) -> bytes:
        lines, self.lines, self.size = self.lines, [], 0
        return b"".join(lines)


class Outbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._added = threading.Condition(self._lock)
        self._progress = threading.Condition(self._lock)
        self._queue: deque[Slot] = deque()
        self._sending: list[Slot] = []
        self._closed = False

    def add(self, slot: Slot, line: bytes) -> None:
        """Queues an ending. It waits while the run has a whole request's worth queued."""
        with self._lock:
            if not slot.lines:
                self._queue.append(slot)
                self._added.notify()
            slot.lines.append(line)
            slot.size += len(line)
            while slot.size > BATCH_BYTES and not self._closed:
                self._progress.wait()

    def next(self) -> bytes | None:
        """Takes the last batch as delivered and waits for another. It returns None once closed."""
        with self._lock:
            while self._sending:
                self._sending.pop().sending = False
            self._progress.notify_all()
            body = bytearray()
            while not body and not self._closed:
                self._added.wait_for(lambda: self._queue or self._closed)
                while self._queue and len(body) < BATCH_BYTES:
                    slot = self._queue.popleft()
                    if slot.lines:
                        body += slot.take()
                        slot.sending = True
                        self._sending.append(slot)
            return None if self._closed else bytes(body)

    def wait(self, slot: Slot) -> None:
        """Returns when all the run's endings have been delivered."""
        with self._lock:
            self._progress.wait_for(lambda: not (slot.sending or slot.lines) or self._closed)

    def reclaim(self, slot: Slot) -> bytes:
        """Hands back the run's queued endings, once none of its earlier ones is under way."""
        with self._lock:
            self._progress.wait_for(lambda: not slot.sending or self._closed)
            return slot.take()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._added.notify_all()
            self._progress.notify_all()
