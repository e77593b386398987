package fabric

// An application has a proposal endorsed, and then submits it. This file spares the second execution. It keeps what
// the chaincode asked and was answered at the first. At the second it asks the same again, of the transaction's own
// view. While the answers are the same, so is the chaincode's next request, and in the end its response.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"reflect"
	"sync"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	// A run that is too large, or has been pushed out, is simply made again.
	maxMemoryBytes     = 64 << 20
	maxTranscriptBytes = 1 << 20
	// These are about what a message, and a key with its value, take beside their own bytes.
	messageBytes = 256
	itemBytes    = 64

	maxCountedFunctions = 256
	maxFunctionBytes    = 100
)

// transcript is one run of a call.
type transcript struct {
	exchanges []exchange
	ending    *rules.Ending
	sizeBytes int

	// reads and writes are those of the public state, as they are stored.
	reads         []contract.Item
	writes        map[string]jsonx.Raw
	readsMetadata bool
	began         time.Time
}

type exchange struct{ request, answer *peer.ChaincodeMessage }

// runKey is all that a run depends on, beside the answers to its requests.
type runKey struct {
	contract, imageHash, peerMSP string
	version                      int
	opening                      [sha256.Size]byte
}

func (c *call) runKey() runKey {
	key := runKey{
		contract: c.Receiver, imageHash: c.target.ImageHash, peerMSP: c.Fabric.PeerMSP, version: c.target.Version,
	}
	digest := sha256.New()
	for _, part := range [][]byte{
		[]byte(c.id.channel), []byte(c.id.tx), c.opening.GetPayload(), c.Fabric.Proposal, c.Fabric.Signature,
	} {
		digest.Write(binary.BigEndian.AppendUint32(nil, uint32(len(part))))
		digest.Write(part)
	}
	digest.Sum(key.opening[:0])
	return key
}

// memory holds the newest transcripts. It drops the older half at once.
type memory struct {
	mu           sync.Mutex
	newer, older map[runKey]*transcript
	newerBytes   int
}

func (m *memory) put(key runKey, run *transcript) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
	if m.newer == nil || m.newerBytes+run.sizeBytes > maxMemoryBytes/2 {
		m.newer, m.older, m.newerBytes = map[runKey]*transcript{}, m.newer, 0
	}
	m.newer[key] = run
	m.newerBytes += run.sizeBytes
}

// take returns a transcript only once, so that a replay runs the chaincode itself.
func (m *memory) take(key runKey) *transcript {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.remove(key)
}

func (m *memory) remove(key runKey) *transcript {
	if run := m.newer[key]; run != nil {
		delete(m.newer, key)
		m.newerBytes -= run.sizeBytes
		return run
	}
	run := m.older[key]
	delete(m.older, key)
	return run
}

// consultMemory finds a submission's endorsed run. For a proposal that is not yet endorsed, it begins a transcript.
func (c *call) consultMemory() {
	switch {
	// The memory is out of an erasure's reach, so it holds nothing private.
	case c.Depth > 0 || len(c.Fabric.Signature) == 0 || len(c.Fabric.Transient) > 0:
	case c.Fabric.Endorsed == nil:
		c.transcript = &transcript{began: time.Now()}
	default:
		c.recalled = c.conn.endorsed.take(c.runKey())
	}
}

// recall returns the outcome of an earlier run that still holds, or else nil.
func (v view) recall() (*contract.Outcome, error) {
	run := v.recalled
	if run == nil {
		return nil, nil
	}
	for _, before := range run.exchanges {
		answer, err := v.answer(before.request)
		if err != nil {
			return nil, err
		}
		// It must stop here. A further read might be one that the chaincode would not make, and reads are hashed.
		if answer.Type != before.answer.Type || !bytes.Equal(answer.Payload, before.answer.Payload) {
			v.progress = progress{}
			return nil, nil
		}
	}
	return v.conclude(run.ending)
}

// note adds to the call's transcript, or gives it up.
func (c *call) note(request, answer *peer.ChaincodeMessage) {
	run := c.transcript
	if run == nil {
		return
	}
	run.exchanges = append(run.exchanges, exchange{request, answer})
	run.sizeBytes += 2 * (messageBytes + proto.Size(request) + len(answer.GetPayload())) // reads and writes too
	run.readsMetadata = run.readsMetadata || request.GetType() == peer.ChaincodeMessage_GET_STATE_METADATA
	if run.sizeBytes > maxTranscriptBytes || !requests[request.GetType()].repeatable {
		c.transcript = nil
	}
}

// isWorthKeeping leaves out the runs that are unlikely to be submitted: evaluations mostly write nothing.
func (c *call) isWorthKeeping(ending *rules.Ending) bool {
	return c.transcript != nil && c.usage.wrote && ending.Refusal() == nil
}

func (c *call) remember(ending *rules.Ending) {
	if !c.isWorthKeeping(ending) {
		return
	}
	run := c.transcript
	run.ending, run.writes = ending, maps.Clone(c.effects.Writes)
	run.sizeBytes += messageBytes + sizeOf(ending) + itemBytes*(len(run.reads)+len(run.writes))
	if run.sizeBytes <= maxTranscriptBytes {
		c.conn.endorsed.put(c.runKey(), run)
	}
}

// runAgain reports whether the call is to be run a second time, on the same view, and after that compares the two.
// Chaincode that uses a clock or random numbers works on Fabric with one endorser. Here it would pass unnoticed
// until a validator or an audit ran it, because a recalled run is not made again.
func (c *call) runAgain(ending *rules.Ending) bool {
	if first := c.firstRun; first != nil {
		if !reflect.DeepEqual(first.ending, ending) || !maps.EqualFunc(first.writes, c.effects.Writes, sameJSON) {
			c.conn.in.Warn("not_deterministic", "%s did different things in two runs of one call to %q. Validators, "+
				"replays and `indenture verify` will reject its transactions. Take the time from GetTxTimestamp, "+
				"and use no random numbers, global variables or order of a map", c.Receiver, c.function())
		}
		return false
	}
	if !c.isWorthKeeping(ending) || !c.conn.isSampled(c.function()) {
		return false
	}
	// Both runs have to fit into one time-out, which is half of WriteTimeout.
	if limit := c.conn.WriteTimeout; limit > 0 && time.Since(c.transcript.began) > limit/16 {
		return false
	}
	c.firstRun = &transcript{ending: ending, writes: c.effects.Writes}
	c.progress = progress{transcript: &transcript{}}
	return true
}

func sameJSON(a, b jsonx.Raw) bool { return bytes.Equal(a, b) }

func (c *call) function() string {
	if len(c.Fabric.Args) == 0 {
		return ""
	}
	return protocol.Storable(ledger.Clip(string(c.Fabric.Args[0]), maxFunctionBytes), maxFunctionBytes)
}

// isSampled chooses a function's 1st, 2nd, 4th, 8th run, and so on.
func (conn *connection) isSampled(function string) bool {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	before, known := conn.endorsements[function]
	if !known && len(conn.endorsements) == maxCountedFunctions {
		return false
	}
	conn.endorsements[function]++
	return before&(before+1) == 0
}
