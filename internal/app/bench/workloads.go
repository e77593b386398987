package bench

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// The workloads that other code names. The table has the rest.
const (
	uniform  = "uniform"
	latency  = "latency"
	reads    = "reads"
	overload = "overload"
	scale    = "scale"
)

const (
	hotAccounts     = 10
	singleClients   = 64
	signedClients   = 256
	batchSize       = 1000
	batchClients    = 6
	warmUpPerClient = 200
)

type setUp func(ctx context.Context, b *bank) (*workload, error)

type tableEntry struct {
	name      string
	validated bool
	setUp     setUp
}

// table lists the workloads that are measured in rounds, in the order of a round.
var table = []tableEntry{
	{uniform, false, plain(spread)},
	{"hot", false, plain(func(b *bank) *workload { return b.batched(b.transfers(hotAccounts, 1), batchClients) })},
	{"single", false, plain(func(b *bank) *workload { return b.vouched(singleClients) })},
	{"signed", false, plain(func(b *bank) *workload { return b.oneByOne(b.transfers(len(b.balances), 1)) })},
	{"private", false, private},
	{"sequence", false, sequence},
	{"inline", false, inline},
	{"exchange", false, exchange},
	{latency, false, plain(func(b *bank) *workload { return b.vouched(1) })},
	{"majority", true, plain(spread)},
	{"majority-hot", true, plain(func(b *bank) *workload {
		return b.batched(b.transfers(hotAccounts, 1), batchClients)
	})},
	{"pairs", true, plain(func(b *bank) *workload {
		return b.batched(b.transfers(hotAccounts, 2), batchClients).slow()
	})},
}

func spread(b *bank) *workload { return b.batched(b.transfers(len(b.balances), 1), batchClients) }

// private is uniform with a private symbol.
func private(ctx context.Context, public *bank) (*workload, error) {
	b := &bank{stack: public.stack, contract: public.contract, keys: public.keys, private: true}
	public.others = append(public.others, b)
	err := b.open(ctx, len(public.balances))
	return spread(b), err
}

func plain(build func(*bank) *workload) setUp {
	return func(_ context.Context, b *bank) (*workload, error) { return build(b), nil }
}

func needsValidators(name string) bool {
	return slices.ContainsFunc(table, func(entry tableEntry) bool { return entry.name == name && entry.validated })
}

func needsNoValidators(name string) bool { return !needsValidators(name) }

// source books the next transaction, and returns its sender's index and its actions.
type source func() (sender int, actions []ledger.Action)

// transfers is a source of transactions that each make that many transfers among the first accounts.
func (b *bank) transfers(among, each int) source {
	return func() (int, []ledger.Action) {
		sender, actions := b.random.IntN(among), make([]ledger.Action, each)
		for i := range actions {
			actions[i] = b.transfer(sender, among)
		}
		return sender, actions
	}
}

func (b *bank) signAll(next source, count int) []string {
	senders, actions := make([]int, count), make([][]ledger.Action, count)
	for i := range count {
		senders[i], actions[i] = next()
	}
	return inParallel(count, func(i int) string {
		return b.sign(accountName(senders[i]), b.keys[senders[i]], actions[i]...)
	})
}

// batched sends signed transactions batchSize a request.
func (b *bank) batched(next source, clients int) *workload {
	return &workload{warmUp: min(20*batchSize, len(b.balances)),
		prepare: func(count int) func(context.Context) (tally, error) {
			transactions := b.signAll(next, count)
			return func(ctx context.Context) (tally, error) {
				return b.sendBatches(ctx, transactions, batchSize, clients)
			}
		}}
}

// slow shortens the warm-up of a workload that may run at a fraction of a transfer's speed.
func (w *workload) slow() *workload {
	w.warmUp = min(w.warmUp, 2*batchSize)
	return w
}

// oneByOne sends signed transactions one a request.
func (b *bank) oneByOne(next source) *workload {
	return &workload{warmUp: min(20*batchSize, len(b.balances)),
		prepare: func(count int) func(context.Context) (tally, error) {
			requests := make([][][]byte, signedClients)
			for i, transaction := range b.signAll(next, count) {
				request := b.appendRequest(nil, submitPath, "", []byte(transaction))
				requests[i%signedClients] = append(requests[i%signedClients], request)
			}
			return func(ctx context.Context) (tally, error) { return b.sendCalls(ctx, requests) }
		}}
}

// vouched has each client send its own account's transfers, one a request, with an API key.
func (b *bank) vouched(clients int) *workload {
	return &workload{warmUp: warmUpPerClient * clients,
		prepare: func(count int) func(context.Context) (tally, error) {
			requests := make([][][]byte, clients)
			for i := range count {
				client := i % clients
				request := b.appendRequest(nil, "/v1/calls/"+b.contract+"/transfer?wait=60s", b.apiKeys[client],
					b.transfer(client, len(b.balances)).Args)
				requests[client] = append(requests[client], request)
			}
			return func(ctx context.Context) (tally, error) { return b.sendCalls(ctx, requests) }
		}}
}
