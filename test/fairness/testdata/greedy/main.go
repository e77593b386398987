// Command greedy is a contract whose actions each want more than their share.
package main

import (
	"fmt"
	"strings"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

type args struct {
	Name   string    `json:"name"`
	Millis int       `json:"millis"`
	Count  int       `json:"count"`
	At     time.Time `json:"at,omitzero"`
	Pad    string    `json:"pad,omitempty"`
}

func sleep(_ *indenture.Call, a args) error {
	time.Sleep(time.Duration(a.Millis) * time.Millisecond)
	return nil
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"add": indenture.Typed(func(c *indenture.Call, a args) error {
			var count int
			c.Get("count:"+a.Name, &count)
			c.Put("count:"+a.Name, count+1)
			return nil
		}),
		"sleep":  indenture.Typed(sleep),
		"ponder": indenture.Typed(sleep),
		"report": indenture.Typed(func(c *indenture.Call, a args) error {
			c.Return(len(c.Page(indenture.Range{Contract: "token", Prefix: "balance:"}).Items))
			return sleep(c, a)
		}),
		"broken": func(*indenture.Call) error { return indenture.Recoverable("broken", "this action never works") },
		"refuse": func(*indenture.Call) error { return indenture.Refuse("no", "no") },
		"bloat": func(c *indenture.Call) error {
			for i := range 15 {
				c.Put(fmt.Sprint(c.ID, i), strings.Repeat(fmt.Sprintf("%x", c.RandomBytes(125)), 1000))
			}
			return nil
		},
		"plan": indenture.Typed(func(c *indenture.Call, a args) error {
			for i := range a.Count {
				name := fmt.Sprint(a.Name, "-", i)
				c.Schedule(name, a.At, c.Receiver, "sleep", args{Name: name, Millis: a.Millis})
			}
			return nil
		}),
		"double": func(c *indenture.Call) error {
			for i := range 2 {
				c.Schedule(fmt.Sprint(c.ID, i), c.Time, c.Receiver, "double", args{})
			}
			return nil
		},
	}})
}
