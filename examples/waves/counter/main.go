// Command counter is a contract as one would write it for Waves Enterprise, with gRPC and no SDK. The create
// transaction sets the key sum to the param start, and each call adds the param amount to it.
package main

import (
	"context"
	"log"
	"net"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/indenture/indenture/internal/wavespb"
)

const createTransaction = 103

func main() {
	connection, err := grpc.NewClient(net.JoinHostPort(os.Getenv("NODE"), os.Getenv("NODE_PORT")),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	node := wavespb.NewContractServiceClient(connection)
	calls, err := node.Connect(withToken(os.Getenv("CONNECTION_TOKEN")),
		&wavespb.Hello{ConnectionId: os.Getenv("CONNECTION_ID")})
	if err != nil {
		log.Fatal(err)
	}
	for {
		call, err := calls.Recv()
		if err != nil {
			log.Fatal(err)
		}
		if err := execute(withToken(call.Token), node, call.Transaction); err != nil {
			log.Print(err)
		}
	}
}

func withToken(token string) context.Context {
	return metadata.AppendToOutgoingContext(context.Background(), "authorization", token)
}

func execute(ctx context.Context, node wavespb.ContractServiceClient, tx *wavespb.Transaction) error {
	sum := integer(tx, "start")
	if tx.Type != createTransaction {
		stored, err := node.GetContractKey(ctx, &wavespb.KeyQuery{ContractId: tx.ContractId, Key: "sum"})
		if err != nil {
			return err
		}
		sum = stored.Entry.GetInteger() + integer(tx, "amount")
	}
	if sum < 0 {
		_, err := node.CommitExecutionError(ctx,
			&wavespb.Failure{TransactionId: tx.Id, Message: "the sum cannot fall below zero"})
		return err
	}
	_, err := node.CommitExecutionSuccess(ctx, &wavespb.Success{
		TransactionId: tx.Id, Writes: []*wavespb.Entry{{Key: "sum", Value: &wavespb.Entry_Integer{Integer: sum}}},
	})
	return err
}

// integer is zero for a param that is absent.
func integer(tx *wavespb.Transaction, key string) int64 {
	for _, param := range tx.Params {
		if param.Key == key {
			return param.GetInteger()
		}
	}
	return 0
}
