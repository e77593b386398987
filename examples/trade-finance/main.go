// Trade finance. A supplier issues an invoice and its buyer accepts it. Banks offer to buy it, and the one that pays
// the supplier is paid from the buyer's deposit when it is due. docs/start/tutorial.md walks through it.
package main

import (
	_ "embed"

	indenture "github.com/indenture/indenture/sdk/go"
)

//go:embed abi.json
var abi []byte

var contract = indenture.Contract{
	ABI: abi,
	Actions: indenture.Handlers{
		"issue":         indenture.Typed(issue),
		"accept":        indenture.Typed(accept),
		"offer":         indenture.Typed(makeOffer),
		"choose":        indenture.Typed(choose),
		"bring_forward": indenture.Typed(bringForward),
		"settle":        indenture.Typed(settle),
		"withdraw":      indenture.Typed(withdraw),
		"set_contact":   indenture.Typed(setContact),
		"erase_contact": indenture.Typed(eraseContact),
	},
	Notifications: indenture.Handlers{"token/transfer": indenture.Typed(receive)},
}

func main() { indenture.Main(contract) }
