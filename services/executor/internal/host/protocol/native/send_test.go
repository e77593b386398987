package native

import (
	"bytes"
	"context"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

type runningInstance struct{ protocol.Instance }

func (runningInstance) Context() context.Context { return context.Background() }

func TestARequestKeepsNoLargeBufferBeyondItsSlot(t *testing.T) {
	s := sendRequests.New().(*sendRequest)
	s.endpoint, s.instance = &endpoint{largeSlots: make(chan struct{}, 1)}, runningInstance{}
	sent := bytes.Repeat([]byte("0123456789"), 100_000)
	if err := s.receive(bytes.NewReader(sent)); err != nil || !bytes.Equal(s.body.Bytes(), sent) {
		t.Fatalf("it received %d bytes, and %v", s.body.Len(), err)
	}
	s.answer = sent
	s.recycle()
	if kept := s.body.Cap() + cap(s.answer); kept >= len(sent)/2 {
		t.Errorf("it keeps %d bytes", kept)
	}
}
