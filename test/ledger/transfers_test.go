// Package ledger_test checks the executor's promises through the public API.
package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// outcome is what a transfer did, in the model's terms.
type outcome struct {
	refusal        string
	writes, events []string
}

// model is a token with whole amounts, run one transaction at a time.
type model map[string]int

func (m model) transfer(from, to string, amount int) (o outcome) {
	if m[from] < amount {
		return outcome{refusal: "insufficient_funds"}
	}
	m[from] -= amount
	m[to] += amount
	for _, name := range []string{from, to} {
		o.writes = append(o.writes, fmt.Sprintf(`token/balance:EUR:%s="%d"`, name, m[name]))
		o.events = append(o.events, fmt.Sprintf(`balance {"account":%q,"symbol":"EUR","balance":"%d"}`, name, m[name]))
	}
	slices.Sort(o.writes)
	return o
}

func outcomeOf(receipt *ledger.Receipt) (o outcome) {
	if receipt.Error != nil {
		o.refusal = receipt.Error.Code
	}
	for _, write := range receipt.Writes {
		o.writes = append(o.writes, fmt.Sprintf("%s=%s", write.Key, write.Value))
	}
	for _, event := range receipt.Actions[0].Events {
		o.events = append(o.events, fmt.Sprintf("%s %s", event.Event, event.Args))
	}
	return o
}

func TestConcurrentTransfersEqualASerialRun(t *testing.T) {
	const clients, transfers, opening = 64, 10_000, 200
	var options []stacktest.Option
	if needs.HasDocker() {
		options = append(options, stacktest.InContainers())
	}
	stack := stacktest.Dev(t, options...)
	var accounts []*stacktest.Client
	var names []string
	balances := model{}
	for i := range 10 {
		account := stack.Admin.CreateAccount(fmt.Sprint("holder", i))
		accounts, names, balances[account.Name] = append(accounts, account), append(names, account.Name), opening
	}
	stack.Admin.CreateToken("EUR", strconv.Itoa(opening), names...)
	first, _ := strconv.Atoi(stack.Admin.Get("/v1/ledger").Field("head.block_num"))

	var answers sync.Map // the status that each id was answered with
	var group sync.WaitGroup
	for client := range clients {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for i := client; i < transfers; i += clients {
				from := random.IntN(len(names))
				args := fmt.Sprintf(`{"to":%q,"amount":"%d","symbol":"EUR"}`,
					names[(from+1+random.IntN(len(names)-1))%len(names)], 1+random.IntN(100))
				response, err := accounts[from].Try(http.MethodPost, "/v1/calls/token/transfer?wait=60s", args)
				if err != nil || response.Status != http.StatusOK && response.Field("code") != "insufficient_funds" {
					t.Errorf("a transfer got %v, %v", response, err)
					return
				}
				answers.Store(response.Field("id"), response.Status)
			}
		})
	}
	group.Wait()

	last, _ := strconv.Atoi(stack.Admin.Get("/v1/ledger").Field("head.block_num"))
	seen, refused, reader := 0, 0, stack.Admin.Ledger()
	for num := first + 1; num <= last; num++ {
		var block ledger.Block
		if err := reader.Do(t.Context(), http.MethodGet, fmt.Sprint("/v1/blocks/", num), nil, &block); err != nil {
			t.Fatal(err)
		}
		for _, entry := range block.Entries {
			receipt, err := ledger.DecodeReceipt(entry.Receipt)
			if err != nil {
				t.Fatal(err)
			}
			args := receipt.Actions[0].Args
			amount, _ := strconv.Atoi(stacktest.Field(args, "amount"))
			got, want := outcomeOf(receipt), balances.transfer(receipt.Sender, stacktest.Field(args, "to"), amount)
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("block %d: the ledger has %v, and the model %v", num, got, want)
			}
			if status, _ := answers.LoadAndDelete(receipt.ID.String()); status != map[bool]int{
				true: http.StatusOK, false: http.StatusUnprocessableEntity,
			}[want.refusal == ""] {
				t.Fatalf("block %d: %v was answered %v", num, got, status)
			}
			seen++
			if want.refusal != "" {
				refused++
			}
		}
	}
	if seen != transfers || refused == 0 || refused == seen {
		t.Errorf("the blocks hold %d transfers of %d, with %d refused", seen, transfers, refused)
	}
	total := 0
	for name, want := range balances {
		got, _ := strconv.Atoi(stack.Admin.State("token", "balance:EUR:"+name))
		total += got
		if got != want {
			t.Errorf("%s holds %d, and %d in the model", name, got, want)
		}
	}
	if total != opening*len(names) {
		t.Errorf("the total is %d", total)
	}
}
