package replay

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// candidate puts other code in the place of every version of one contract.
type candidate struct {
	replaying.Candidate
	name       string
	containers contract.Runner
	abiHash    ledger.Hash
	// listens holds the keys of the lists of listeners that the ABI would put the contract on.
	listens map[ledger.Key]bool
}

func newCandidate(name string, code replaying.Candidate, containers contract.Runner) (*candidate, error) {
	code.ImageHash = "sha256:" + strings.TrimPrefix(strings.ToLower(code.ImageHash), "sha256:")
	if err := system.CheckImage(code.Image, code.ImageHash); err != nil {
		return nil, problem.New(http.StatusBadRequest, "invalid_image", "%v", err)
	}
	c := &candidate{Candidate: code, name: name, containers: containers, abiHash: sha256.Sum256(code.ABI),
		listens: map[ledger.Key]bool{}}
	if jsonx.IsNull(code.ABI) {
		return c, nil
	}
	parsed, err := abi.CheckV2(code.ABI)
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "invalid_abi", "abi: %v", err)
	}
	for _, wanted := range parsed.Notifications {
		c.listens[ledger.ListenersKey(wanted.Contract, wanted.Action)] = true
	}
	return c, nil
}

// Run implements contract.Runner.
func (c *candidate) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if target.Name == c.name {
		// It keeps the protocol and the other terms of the version whose place it takes.
		replaced := *target
		replaced.Image, replaced.ImageHash = c.Image, c.ImageHash
		if replaced.Speaks() == ledger.ProtocolNative {
			replaced.Version = 0 // which keeps it from a debugger; contracts of other protocols can see their version
		}
		target = &replaced
	}
	return c.containers.Run(ctx, target, run)
}

func (c *candidate) listensTo(trace ledger.Trace) bool {
	return c != nil && c.listens[ledger.ListenersKey(trace.Code, trace.Action)]
}

// over shows the state as if the candidate's ABI were registered. A transaction that changes
// contracts sees the state as it was, or it would write that ABI into its records.
func (c *candidate) over(view contract.Reader, recorded *ledger.Receipt) contract.Reader {
	if jsonx.IsNull(c.ABI) || slices.ContainsFunc(recorded.Actions,
		func(trace ledger.Trace) bool { return trace.Receiver == ledger.ContractsContract }) {
		return view
	}
	return withABI{view, c}
}

type withABI struct {
	contract.Reader
	candidate *candidate
}

var listenersPrefix = strings.TrimSuffix(ledger.ListenersKey("", "").Key, ":")

func (v withABI) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	c := v.candidate
	values, err := v.Reader.Get(ctx, keys...)
	for i := 0; i < len(keys) && err == nil; i++ {
		switch key := keys[i]; {
		case key.Contract != ledger.ContractsContract:
		case key == ledger.ABIKey(c.abiHash):
			values[i] = c.ABI
		case key == ledger.ContractKey(c.name) && values[i] != nil:
			var record ledger.Contract
			err = jsonx.Unmarshal(values[i], &record)
			if record.ABIHash != c.abiHash {
				record.ABIHash, record.ChecksFormats = c.abiHash, true
			}
			values[i] = jsonx.MustMarshal(record)
		case strings.HasPrefix(key.Key, system.FillingKey(c.name, "").Key) && values[i] == nil:
			values[i], err = v.filling(ctx, key)
		case strings.HasPrefix(key.Key, listenersPrefix):
			values[i], err = v.listeners(ctx, key, values[i])
		}
	}
	return values, err
}

// filling shows an index that only the candidate has as not yet filled, since the past has no entries for it.
func (v withABI) filling(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	var record ledger.Contract
	var document jsonx.Raw
	_, err := chain.Read(ctx, v.Reader, ledger.ContractKey(v.candidate.name), &record)
	if err == nil {
		_, err = chain.Read(ctx, v.Reader, ledger.ABIKey(record.ABIHash), &document)
	}
	if err != nil {
		return nil, err
	}
	then, err := abi.Load(document)
	if err != nil || then.Index(strings.TrimPrefix(key.Key, system.FillingKey(record.Name, "").Key)) != nil {
		return nil, err
	}
	return jsonx.Raw("true"), nil
}

func (v withABI) listeners(ctx context.Context, key ledger.Key, stored jsonx.Raw) (jsonx.Raw, error) {
	var names []string
	if stored != nil {
		if err := jsonx.Unmarshal(stored, &names); err != nil {
			return nil, err
		}
	}
	name := v.candidate.name
	switch place, listed := slices.BinarySearch(names, name); {
	case listed == v.candidate.listens[key]:
		return stored, nil
	case listed:
		return jsonx.MustMarshal(slices.Delete(names, place, place+1)), nil
	default:
		// Before the contract was created there was nobody to notify.
		record, err := v.Reader.Get(ctx, ledger.ContractKey(name))
		if err != nil || record[0] == nil {
			return stored, err
		}
		return jsonx.MustMarshal(slices.Insert(names, place, name)), nil
	}
}
