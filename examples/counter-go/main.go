// A counter for each account. abi.json describes the actions and events.
package main

import (
	_ "embed"

	indenture "github.com/indenture/indenture/sdk/go"
)

//go:embed abi.json
var abi []byte

var contract = indenture.Contract{ABI: abi, Actions: indenture.Handlers{
	"add": indenture.Typed(add),
	"get": indenture.Typed(get),
}}

func main() { indenture.Main(contract) }

type addArgs struct {
	Amount int64 `json:"amount"`
}

func add(c *indenture.Call, args addArgs) error {
	var count int64
	c.Get("count:"+c.Sender, &count)
	count += args.Amount
	if count < 0 {
		return indenture.Refuse("below_zero", "the count would be %d", count)
	}
	c.Put("count:"+c.Sender, count)
	c.Emit("counted", map[string]any{"account": c.Sender, "count": count})
	c.Return(count)
	return nil
}

type getArgs struct {
	Account string `json:"account"`
}

func get(c *indenture.Call, args getArgs) error {
	var count int64
	c.Get("count:"+args.Account, &count)
	c.Return(count)
	return nil
}
