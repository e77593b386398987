package events_test

import (
	"bufio"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

const allowedOrigin = "https://app.example.com"

// dev is the ledger that the tests without faults share. Alice and bob hold EUR.
type dev struct {
	*stacktest.Stack
	admin, alice, bob *stacktest.Client
	natsAddress       string
}

func TestDev(t *testing.T) {
	t.Parallel()
	natsAddress := testport.Address(t)
	stack := stacktest.Dev(t, stacktest.WithArgs("--nats-listen", natsAddress, "--webhook-allow", "127.0.0.1",
		"--cors-origins", allowedOrigin))
	alice, bob := stack.Admin.CreateAccount("alice"), stack.Admin.CreateAccount("bob")
	stack.Admin.CreateToken("EUR", "1000", "alice", "bob")
	silent := bufio.NewScanner(openStream(t, stack.URL+"/v1/events?from_block=999999&ticket="+newTicket(alice)).Body)
	for _, test := range []struct {
		name string
		run  func(*testing.T, dev)
	}{
		{"implicit actions are in the feed", implicitActions},
		{"a stream resumes after any message", resumeAnywhere},
		{"filters", filters},
		{"a quiet stream moves its cursor", quietStream},
		{"bad requests", badRequests},
		{"tickets and origins", ticketsAndOrigins},
		{"a revoked key's streams end", revocation},
		{"an account without keys gets no deliveries", keylessOwner},
		{"a webhook's life", webhookLife},
		{"a webhook waits as long as its receiver asks", retryAfter},
		{"who may do what with a subscription", subscriptionAccess},
		{"embedded NATS", embeddedNATS},
		{"commands", commands},
		{"writes, and a webhook's headers", writesAndHeaders},
		{"statements", statements},
		{"accounts share the block streams", blockStreams},
		{"a sparse block stream leaves out what it can", sparseBlocks},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, dev{stack, as(t, stack.Admin), as(t, alice), as(t, bob), natsAddress})
		})
	}
	awaitLine(t, silent, ": heartbeat")
}
