import dataclasses
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any

from .connection import POLL_WAIT, Connection, path_of
from .errors import LedgerError
from .exact import time_text, write_json
from .forms import Action, Emitted, FeedOptions, Receipt, Selection, SendOptions, receipt_of
from .send import submit
from .signing import Signer, sign_claims

_TRANSACTION_SECONDS = 600
_TOKEN_SECONDS = 300
_TOKEN_USE_SECONDS = 60


class Client:
    """An application's use of a ledger as one account. Threads may share it.

    It needs api_key, token or signer. token returns a current token of an OpenID Connect provider. A signer signs every
    transaction as account, for the ledger with the id ledger. timeout bounds a request with its retries, in seconds.
    """

    def __init__(
        self, url: str, api_key: str = "", *, token: Callable[[], str] | None = None, signer: Signer | None = None,
        account: str = "", ledger: str = "", timeout: float = 120,
    ) -> None:
        if not (api_key or token or signer):
            raise ValueError("the client needs an api_key, a token or a signer")
        if signer and not (account and ledger):
            raise ValueError("a signer needs its account and the ledger's id")
        self._api_key, self._token, self._signer = api_key.strip(), token, signer
        self._account, self._ledger = account, ledger
        self._access_tokens: dict[str, tuple[str, float]] = {}
        self._connection = Connection(url, self._bearer, timeout)

    def send(self, actions: Sequence[Action], options: SendOptions = SendOptions()) -> Receipt[Any]:
        """Has actions take effect together, at most once, and returns when they have.

        It rides out outages and overload, and waits while the transaction is pending. After any error but
        OutcomeUnknown they have had no effect.
        """
        claims: dict[str, object] = {"actions": _with_args(actions)}
        if self._signer:
            claims.update(ledger=self._ledger, sender=self._account, nonce=secrets.token_hex(16))
        body = sign_claims(self._signer, claims, _TRANSACTION_SECONDS) if self._signer else write_json(claims)
        return submit(self._connection, body, options.idempotency_key or secrets.token_hex(16), options.irreversible)

    def call(
        self, contract: str, action: str, args: object = None, options: SendOptions = SendOptions(),
    ) -> Receipt[Any]:
        """Is send for one action."""
        return self.send([{"contract": contract, "action": action, "args": args}], options)

    def dry_run(self, actions: Sequence[Action]) -> Receipt[Any]:
        """Returns the receipt that actions would get now. Nothing is stored."""
        return receipt_of(self._connection.read("POST", "/v1/dry-runs", write_json({"actions": _with_args(actions)})))

    def query(self, contract: str, action: str, args: object = None) -> Any:
        """Runs a read-only action."""
        body = write_json({} if args is None else args)
        return self._connection.read("POST", path_of("queries", contract, action), body)["result"]

    def state(self, contract: str, key: str) -> Any:
        """Returns a key's value, or None if it has none that the account may see."""
        try:
            return self._connection.read("GET", path_of("state", contract, key))["value"]
        except LedgerError as error:
            if error.code == "unknown_key":
                return None
            raise

    def collection(self, contract: str, name: str, selection: Selection = Selection()) -> Iterator[Any]:
        """Yields all items that a selection picks, page by page. With select they are flat rows."""
        query: dict[str, Any] = {
            "order": _joined(selection.order), "select": _joined(selection.select), "limit": selection.page_size,
        }
        for field, operator, operand in selection.where:
            # In quotes, a field may have a parameter's name.
            query.setdefault(f'"{field}"', []).append(f"{operator}.{_operand_text(operand)}")
        while True:
            page = self._connection.read("GET", path_of("collections", contract, name, **query))
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def feed(self, options: FeedOptions = FeedOptions()) -> Iterator[dict[str, Any]]:
        """Yields each message once, in order, and rides out outages of any length."""
        cursor = options.cursor
        while True:
            path = path_of(
                "events", "messages", cursor=cursor, from_block=options.from_block, limit=1000, wait=POLL_WAIT,
                type=options.types, contract=options.contracts, action=options.actions, event=options.events,
                account=options.accounts, arg=[f"{name}:{value}" for name, value in (options.args or {}).items()],
                irreversible=options.irreversible, writes=options.writes)
            page = self._connection.read("GET", path, deadline=float("inf"))
            yield from page["items"]
            cursor = page["cursor"]

    def events(self, contract: str, name: str, options: FeedOptions = FeedOptions()) -> Iterator[Emitted[Any]]:
        """Is feed for the events of one name that one contract emitted. Erased events are left out."""
        for message in self.feed(dataclasses.replace(options, types=["ApplyTrx"], contracts=[contract], events=[name])):
            emitted = [event for action in message["actions"] for event in action["events"]
                       if event["args"] is not None or not action.get("erased")]
            yield Emitted([e["args"] for e in emitted if (e["code"], e["event"]) == (contract, name)], message)

    def proof(self, transaction_id: str, reveal: Sequence[str] = (), irreversible: bool = False) -> dict[str, Any]:
        """Fetches a transaction's proof. reveal names sealed parts to show, such as "args" or "event:paid"."""
        path = path_of("transactions", transaction_id, "proof", reveal=_joined(reveal), irreversible=irreversible)
        return dict(self._connection.read("GET", path))

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Calls any route once."""
        return self._connection.request(method.upper(), path, None if body is None else write_json(body))

    def _bearer(self, method: str) -> str:
        if self._token:
            return self._token()
        if self._api_key or not self._signer:
            return self._api_key
        audience = "indenture-access" if method == "GET" else "indenture-write"
        token, made_at = self._access_tokens.get(audience, ("", 0))
        if abs(time.time() - made_at) > _TOKEN_USE_SECONDS:
            claims = {"ledger": self._ledger, "sub": self._account, "aud": audience}
            token = sign_claims(self._signer, claims, _TOKEN_SECONDS)
            self._access_tokens[audience] = token, time.time()
        return token


def _with_args(actions: Sequence[Action]) -> list[dict[str, object]]:
    return [{**action, "args": {} if action.get("args") is None else action["args"]} for action in actions]


def _joined(terms: Sequence[str]) -> str:
    return terms if isinstance(terms, str) else ",".join(terms)


def _operand_text(operand: object) -> str:
    if isinstance(operand, (list, tuple, set)):
        return "(" + ",".join('"' + re.sub(r'["\\]', r"\\\g<0>", _operand_text(item)) + '"' for item in operand) + ")"
    if isinstance(operand, date):
        return time_text(operand)
    return operand if isinstance(operand, str) else write_json(operand)
