package main

import (
	"testing"

	indenture "github.com/indenture/indenture/sdk/go"
)

func TestCountsAddUpAndStayAboveZero(t *testing.T) {
	ledger := indenture.NewHarness()
	ledger.Deploy("admin", "counter", contract, nil)

	ledger.Call("alice", "counter", "add", addArgs{Amount: 2})
	if receipt := ledger.Call("alice", "counter", "add", addArgs{Amount: 3}); string(receipt.Result) != "5" ||
		len(receipt.Events) != 1 {
		t.Errorf("adding 3 to 2 gave %+v", receipt)
	}
	if receipt := ledger.Call("alice", "counter", "add",
		addArgs{Amount: -6}); indenture.ErrorCode(receipt.Err) != "below_zero" {
		t.Errorf("taking 6 from 5 gave %+v", receipt)
	}
	if receipt := ledger.Call("bob", "counter", "get", getArgs{Account: "alice"}); string(receipt.Result) != "5" {
		t.Errorf("the count is %s", receipt.Result)
	}
}

func TestTheHandlersMatchTheABI(t *testing.T) {
	if err := contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
}
