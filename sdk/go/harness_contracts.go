package indenture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// deployed is a contract in a [Harness].
type deployed struct {
	Contract
	abi *abi // nil if it has none
}

var noABI = new(abi)

func (d deployed) rules() *abi {
	if d.abi == nil {
		return noABI
	}
	return d.abi
}

type contractRecord struct {
	Name    string `json:"name"`
	Owner   string `json:"owner"`
	Version int    `json:"version"`
}

// Deploy registers a contract and runs its constructor, with owner as sender.
func (h *Harness) Deploy(owner, name string, contract Contract, args any) Receipt {
	h.install(contractRecord{name, owner, 1}, contract)
	receipt := h.transact(fromDeployment, owner, Action{name, constructorAction, new(Call).encodeArgs(args)})
	if receipt.Err != nil {
		delete(h.contracts, name)
		h.Put(contractsContract, "contract:"+name, nil)
		h.listListeners()
	}
	return receipt
}

// Upgrade replaces a contract's code and ABI, and keeps its state. Unless migration is empty, it then runs that action
// in steps, and returns their receipts. It stops at a step that does not succeed, whose status is "held".
func (h *Harness) Upgrade(name string, contract Contract, migration string) (steps []Receipt) {
	var record contractRecord
	if !h.Get(contractsContract, "contract:"+name, &record) {
		panic(fmt.Sprintf("there is no contract %q to upgrade", name))
	}
	record.Version++
	h.install(record, contract)
	for args := (stepArgs{}); migration != ""; {
		receipt := h.transact(fromMigration, contractsContract, Action{name, migration, new(Call).encode(args)})
		steps = append(steps, receipt)
		var result stepResult
		if receipt.Result != nil {
			_ = Unmarshal(receipt.Result, &result) // checkStep has read it
		}
		if result.Next == nil {
			break
		}
		args.After = *result.Next
	}
	return steps
}

// checkStep refuses a step of a migration that does not say how to go on.
func checkStep(c *Call) error {
	var args stepArgs
	var result stepResult
	if Unmarshal(c.Args, &args) != nil || c.result == nil || Unmarshal(c.result, &result) != nil ||
		result.Next != nil && *result.Next == args.After {
		return Refuse("invalid_effect", `a migration returns {"next", "count"}, where next is null or a new cursor`)
	}
	return nil
}

func (h *Harness) install(record contractRecord, contract Contract) {
	installed := deployed{Contract: contract}
	if contract.ABI != nil {
		var err error
		if installed.abi, err = parseABI(contract.ABI); err != nil {
			panic(fmt.Sprintf("the ABI of %s: %v", record.Name, err))
		}
	}
	h.contracts[record.Name] = installed
	h.Put(contractsContract, "contract:"+record.Name, record)
	h.listListeners()
}

// listListeners keeps the keys that say which contracts are notified of an action.
func (h *Harness) listListeners() {
	for _, key := range h.Keys(contractsContract, "listeners:") {
		h.Put(contractsContract, key, nil)
	}
	listeners := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(h.contracts)) {
		for _, shown := range h.contracts[name].Notifications.names() {
			listeners[shown] = append(listeners[shown], name)
		}
	}
	for shown, names := range listeners {
		h.Put(contractsContract, "listeners:"+strings.Replace(shown, "/", ":", 1), names)
	}
}
