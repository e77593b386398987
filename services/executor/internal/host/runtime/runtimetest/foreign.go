package runtimetest

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// Asking makes every contract ask its runtime for more, as one that was written for another system does.
type Asking struct {
	runtime.Runtime
	DialsTCP, Scratch bool
}

// Start implements runtime.Runtime. A contract that dials TCP gets no other kind of address.
func (a Asking) Start(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	spec.DialsTCP, spec.Scratch = a.DialsTCP, a.Scratch
	serve := spec.Serve
	spec.Serve = func(listener net.Listener, address string) []string {
		env := serve(listener, address)
		if a.DialsTCP && !strings.HasPrefix(address, "http://") {
			return nil
		}
		return env
	}
	return a.Runtime.Start(ctx, spec)
}

// asking returns the subject with contracts that dial TCP, and have a scratch folder if that is set.
func (s Subject) asking(scratch bool) Subject {
	plain := s.New
	s.New = func(t *testing.T, owner runtime.Owner) (runtime.Runtime, func() int) {
		r, held := plain(t, owner)
		return Asking{Runtime: r, DialsTCP: true, Scratch: scratch}, held
	}
	return s
}

func (s Subject) scratchEndsWithItsContainer(t *testing.T) {
	target := s.Contract(t, unruly.SDK)
	r, _ := s.rig(t, host.Config{}, hosttest.NewOwner())
	appendTo := func() string { return r.Result(target, "append", `{"key":"notes","text":"a"}`) }
	if first, second := appendTo(), appendTo(); first != `"a"` || second != `"aa"` {
		t.Errorf("the file held %s, and then %s", first, second)
	}
	r.Failure(target, "crash", "{}", "contract_crashed")
	if got := appendTo(); got != `"a"` {
		t.Errorf("in the next container the file holds %s", got)
	}
}
