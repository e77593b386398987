"""A Waves contract on grpcio. The param "action" says what a call does."""

import importlib
import logging
import os
import socket
from typing import Any

# The stubs are generated when the image is built, so none of these has types.
grpc: Any = importlib.import_module("grpc")
pb: Any = importlib.import_module("waves_pb2")
stubs: Any = importlib.import_module("waves_pb2_grpc")

logging.basicConfig(filename=os.environ["LOG_FILE"] or None, level=logging.INFO, format="%(message)s")
channel = grpc.insecure_channel(f"{os.environ['NODE']}:{os.environ['NODE_PORT']}")
node = stubs.ContractServiceStub(channel)


class Call:
    def __init__(self, message: Any) -> None:
        self.tx = message.transaction
        self.auth = [("authorization", message.token)]
        self.params = {param.key: param for param in self.tx.params}

    def text(self, name: str) -> str:
        return str(self.params[name].text)

    def read(self, key: str) -> Any:
        try:
            query = pb.KeyQuery(contract_id=self.tx.contract_id, key=key)
            return node.GetContractKey(query, metadata=self.auth).entry
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.NOT_FOUND or ("error-code", "304") not in error.trailing_metadata():
                raise
            return pb.Entry(key=key)

    def succeed(self, *writes: Any, operations: tuple[Any, ...] = ()) -> None:
        success = pb.Success(transaction_id=self.tx.id, writes=writes, operations=operations)
        node.CommitExecutionSuccess(success, metadata=self.auth)

    def fail(self, message: str, code: int) -> None:
        failure = pb.Failure(transaction_id=self.tx.id, message=message, code=code)
        node.CommitExecutionError(failure, metadata=self.auth)

    def put(self) -> None:
        self.succeed(*(param for param in self.tx.params if param.key != "action"))

    def add(self) -> None:
        key = self.text("key")
        self.succeed(pb.Entry(key=key, integer=self.read(key).integer + 1))

    def copy(self) -> None:
        """Writes every key that matches again, with "copy_" before it."""
        query = pb.KeysQuery(contract_id=self.tx.contract_id, matches={"value": self.text("matches")})
        entries = node.GetContractKeys(query, metadata=self.auth).entries
        for entry in entries:
            entry.key = "copy_" + entry.key
        self.succeed(*entries)

    def refuse(self) -> None:
        self.fail("not today", 0)

    def stumble(self) -> None:
        self.fail("try again", 1)

    def share(self) -> None:
        """Keeps the payment but for one unit, which goes back to the sender."""
        paid = self.tx.payments[0]
        query = pb.BalancesQuery(assets=[paid.asset])
        held = node.GetContractBalances(query, metadata=self.auth).balances[0]
        change = pb.Operation(transfer={"asset": paid.asset, "recipient": self.tx.sender, "amount": 1})
        self.succeed(pb.Entry(key="paid", integer=paid.amount), pb.Entry(key="held", integer=held.amount),
                     pb.Entry(key="sender", text=self.tx.sender), pb.Entry(key="asset", text=paid.asset.value),
                     operations=(change,))

    def dial(self) -> None:
        with socket.socket() as attempt:
            attempt.settimeout(2)
            reached = attempt.connect_ex(("127.0.0.1", self.params["port"].integer)) == 0
        with open("/proc/net/route") as routes:
            self.succeed(pb.Entry(key="reached", boolean=reached),
                         pb.Entry(key="routes", integer=len(routes.readlines()[1:])))

    def log(self) -> None:
        logging.info(self.text("line"))
        with open(os.environ["LOG_FILE"]) as file:
            self.succeed(pb.Entry(key="log", text=file.read()))

    def crash(self) -> None:
        os._exit(3)

    def confide(self) -> None:
        print(self.text("line"))
        self.crash()

    def garble(self) -> None:
        channel.unary_unary("/wavesenterprise.ContractService/CommitExecutionSuccess")(b"\xff\xff", metadata=self.auth)

    def flood(self) -> None:
        """Commits under a wrong token until it is stopped."""
        self.auth = [("authorization", "wrong")]
        while True:
            try:
                self.succeed()
            except grpc.RpcError:
                pass


def main() -> None:
    hello = pb.Hello(connection_id=os.environ["CONNECTION_ID"])
    for message in node.Connect(hello, metadata=[("authorization", os.environ["CONNECTION_TOKEN"])]):
        call = Call(message)
        try:
            getattr(call, call.text("action") if "action" in call.params else "put")()
        except grpc.RpcError as error:
            print(error.code(), error.details())


main()
