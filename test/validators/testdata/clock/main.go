// A contract that reads its own clock, which no two runs see alike.
package main

import (
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"write": indenture.Typed(func(c *indenture.Call, _ struct{}) error {
			c.Put("now", time.Now().UnixNano())
			return nil
		}),
		"emit": indenture.Typed(func(c *indenture.Call, _ struct{}) error {
			c.Emit("ticked", map[string]any{"at": time.Now().UnixNano()})
			return nil
		}),
		"agree": indenture.Typed(func(c *indenture.Call, _ struct{}) error {
			c.Put("now", c.Time)
			return nil
		}),
	}})
}
