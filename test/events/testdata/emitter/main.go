// A contract that emits whatever event it is told to.
package main

import (
	"encoding/json"

	indenture "github.com/indenture/indenture/sdk/go"
)

type emitArgs struct {
	Event string          `json:"event"`
	Args  json.RawMessage `json:"args"`
}

func emit(c *indenture.Call, args emitArgs) error {
	c.Emit(args.Event, args.Args)
	return nil
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{"emit": indenture.Typed(emit)}})
}
