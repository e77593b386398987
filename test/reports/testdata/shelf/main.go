// A contract that stores whatever it is told to, and finds it.
package main

import (
	"encoding/json"

	indenture "github.com/indenture/indenture/sdk/go"
)

type putArgs struct {
	Key      string          `json:"key"`
	Value    json.RawMessage `json:"value"`
	Audience []string        `json:"audience"`
}

func put(c *indenture.Call, args putArgs) error {
	switch {
	case args.Value == nil:
		c.Delete(args.Key)
	case args.Audience != nil:
		c.PutFor(indenture.For(args.Audience...), args.Key, args.Value)
	default:
		c.PutFor(indenture.Public, args.Key, args.Value)
		c.Emit("noted", args.Value)
	}
	return nil
}

func find(c *indenture.Call, query indenture.Query) error {
	keys := []string{}
	for item := range c.Find(query) {
		keys = append(keys, item.Key)
	}
	c.Return(keys)
	return nil
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"put": indenture.Typed(put), "put_sealed": indenture.Typed(put), "find": indenture.Typed(find),
	}})
}
