package audit

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// hinted does what the contract of the fixture prefetch.tar.gz did.
var hinted = &contract.Builtin{Actions: map[string]contract.Handler{
	"add": contract.Typed(func(c *contract.Context, args struct {
		Key string `json:"key"`
	}) error {
		key, count := ledger.Key{Contract: c.Receiver, Key: args.Key}, 0
		_, err := c.Get(key, &count)
		c.Put(key, count+1)
		return err
	}),
	"stray": func(c *contract.Context) error {
		_, err := c.Reader.Get(c.Ctx, ledger.Key{Contract: "Not A Name", Key: "k"})
		return err
	},
}}

type counted struct{ calls int }

func (c *counted) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	c.calls += len(run.Calls)
	return hinted.Run(ctx, target, run)
}

func TestABlockWhoseReadsHoldItsRunsPrefetchVerifies(t *testing.T) {
	const fixture = "../../../test/release/testdata/1/prefetch"
	ctx, url := t.Context(), pgtest.URL(t)
	export := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(fixture + ".tar.gz")))))
	if _, err := Import(ctx, Importing{DatabaseURL: url}, export); err != nil {
		t.Fatal(err)
	}
	saved, runner := Expected{Checkpoints: []string{string(must(os.ReadFile(fixture + ".checkpoint")))}}, &counted{}
	if _, err := Verify(ctx, Verification{DatabaseURL: url, Expected: saved, containers: runner}); err != nil ||
		runner.calls < 4 {
		t.Fatalf("after %d calls: %v", runner.calls, err)
	}
}
