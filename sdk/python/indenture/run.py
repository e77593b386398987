"""Executes the calls of one line of the stream, in order."""

import http.client
from collections.abc import Iterator
from typing import Any

from .call import Call
from .client import Client, ExecutorError
from .contract import Contract, execute
from .errors import ContractError, Dropped, Refusal
from .outbox import Outbox, Slot
from .values import dumps, loads

MAX_MESSAGE_CHARACTERS = 4096
# Far above what a transaction may do. The executor would refuse a much larger request whole, with the endings of
# other calls in it.
MAX_ENDING_BYTES = 8 << 20
# How many endings a new process sees delivered before it begins the next call of their run. A crash
# loses the endings that are still queued, and so is blamed on an earlier call than the guilty one.
# The process that follows meets that call soon, and the blame is then exact.
CAREFUL_ENDINGS = 512


class Run:
    def __init__(self, client: Client, outbox: Outbox) -> None:
        self._client = client
        self._outbox = outbox
        self._slot = Slot()
        self._token = ""
        self._broken: Exception | None = None

    def execute(self, name: str, contract: Contract, line: bytes, ending_numbers: Iterator[int]) -> None:
        received = loads(line)
        known = received.get("values") or {}
        for message in received.get("calls") or []:
            if self._token and next(ending_numbers) < CAREFUL_ENDINGS:
                self._outbox.wait(self._slot)
            self._token = message["token"]
            call = Call(name, message, self, known)
            outcome = execute(contract, call)
            if self._broken:
                raise self._broken
            if isinstance(outcome, Dropped):
                continue
            ending = self._ending(call, outcome)
            if len(ending) > MAX_ENDING_BYTES:
                ending = self._ending(call, Refusal("limit_exceeded", "the call's effects are too large"))
            elif not isinstance(outcome, ContractError):
                known.update(call._writes)
            self._outbox.add(self._slot, ending)

    def _ending(self, call: Call, outcome: dict[str, Any] | ContractError) -> bytes:
        ending: dict[str, Any] = {"token": self._token, "used": list(call._used)}
        if isinstance(outcome, ContractError):
            text = outcome.message[:MAX_MESSAGE_CHARACTERS]
            ending["error"] = {"kind": outcome.kind, "code": outcome.code, "message": text}
        else:
            ending["success"] = outcome
        return dumps(ending) + b"\n"

    def read(self, kind: str, query: Any) -> Any:
        """Has a request of its own, so that it waits for no other line. The run's queued endings travel ahead."""
        request = dumps({"token": self._token, kind: query}) + b"\n"
        try:
            answers = self._client.send(self._outbox.reclaim(self._slot) + request)
        except (OSError, http.client.HTTPException, ExecutorError) as error:
            self._broken = error
            raise Dropped("dropped", "the executor is gone") from error
        answer = loads(answers.rstrip().rpartition(b"\n")[2])
        if answer.get("error"):
            raise Dropped("dropped", "the executor has ended this call")
        return answer
