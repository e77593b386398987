// Package wavescontract is a contract for tests that knows only the API of a Waves Enterprise node.
//
// Its string param "action" says what a call does; see actions. A create transaction without one stores its params.
package wavescontract

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/wavespb"
)

// Main connects as the environment says, and works on calls until their stream ends.
func Main() {
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(os.Getenv("NODE"), os.Getenv("NODE_PORT")),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		log.Fatal(err)
	}
	node := wavespb.NewContractServiceClient(conn)
	ctx, hangUp := context.WithCancel(authorized(os.Getenv("CONNECTION_TOKEN")))
	defer hangUp()
	stream, err := node.Connect(ctx, &wavespb.Hello{ConnectionId: os.Getenv("CONNECTION_ID")})
	for err == nil {
		var message *wavespb.Call
		message, err = stream.Recv()
		if err == nil {
			c := &call{Call: message, ctx: authorized(message.Token), conn: conn, node: node, hangUp: hangUp}
			go c.run()
		}
	}
	if ctx.Err() != nil {
		time.Sleep(time.Hour) // it hung up on purpose, and must not be seen to exit
	}
	log.Print(err)
}

func authorized(token string) context.Context {
	return metadata.AppendToOutgoingContext(context.Background(), "authorization", token)
}

type call struct {
	*wavespb.Call
	ctx    context.Context
	conn   *grpc.ClientConn
	node   wavespb.ContractServiceClient
	hangUp func()
	result wavespb.Success
}

var (
	errRecoverable = errors.New("not yet")
	errNoResult    = errors.New("the action sends no result")
)

func (c *call) run() {
	tx := c.Transaction
	name := c.text("action")
	if name == "" && tx.GetCreate() != nil {
		name = "put"
	}
	err := fmt.Errorf("there is no action %q", name)
	if action := actions[name]; action != nil {
		c.result.TransactionId = tx.Id
		err = action(c)
	}
	switch {
	case errors.Is(err, errNoResult):
		return
	case errors.Is(err, errRecoverable):
		_, err = c.node.CommitExecutionError(c.ctx,
			&wavespb.Failure{TransactionId: tx.Id, Message: err.Error(), Code: 1})
	case err != nil:
		_, err = c.node.CommitExecutionError(c.ctx, &wavespb.Failure{TransactionId: tx.Id, Message: err.Error()})
	default:
		_, err = c.node.CommitExecutionSuccess(c.ctx, &c.result)
	}
	if err != nil {
		log.Print(err)
	}
}

func (c *call) param(key string) *wavespb.Entry {
	params := c.Transaction.Params
	if i := slices.IndexFunc(params, func(p *wavespb.Entry) bool { return p.Key == key }); i >= 0 {
		return params[i]
	}
	return nil
}

func (c *call) text(key string) string { return c.param(key).GetText() }

func (c *call) putText(key, text string) {
	c.result.Writes = append(c.result.Writes, &wavespb.Entry{Key: key, Value: &wavespb.Entry_Text{Text: text}})
}

func (c *call) putInteger(key string, integer int64) {
	c.result.Writes = append(c.result.Writes, &wavespb.Entry{Key: key, Value: &wavespb.Entry_Integer{Integer: integer}})
}

// get returns nil for an absent key, which it knows by the trailer, as the JavaScript SDK does.
func (c *call) get(key string) (*wavespb.Entry, error) {
	var trailer metadata.MD
	query := &wavespb.KeyQuery{ContractId: c.Transaction.ContractId, Key: key}
	found, err := c.node.GetContractKey(c.ctx, query, grpc.Trailer(&trailer))
	if status.Code(err) == codes.NotFound && slices.Contains(trailer.Get("error-code"), "304") {
		return nil, nil
	}
	return found.GetEntry(), err
}
