// Command hinted is the contract of prefetch.tar.gz.
package main

import indenture "github.com/indenture/indenture/sdk/go"

type args struct {
	Key string `json:"key"`
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"add": indenture.Typed(func(c *indenture.Call, a args) error {
			count := 0
			c.Get(a.Key, &count)
			c.Put(a.Key, count+1)
			return nil
		}),
		"stray": func(c *indenture.Call) error {
			c.GetFrom("Not A Name", "k", new(int))
			return nil
		},
	}})
}
