// A book of numbers. Its migrations multiply each by ten, so a record that one misses or meets twice shows.
package main

import (
	"fmt"
	"os"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

type record struct {
	N int64 `json:"n"`
}

type span struct {
	From  int64 `json:"from"`
	Count int64 `json:"count"`
}

func key(number int64) string { return fmt.Sprintf("r:%06d", number) }

// scale goes wrong at the record r:000500, if it is told how.
func scale(wrong func() error) indenture.Handler {
	return indenture.Migration("r:", func(c *indenture.Call, item indenture.Item) error {
		if wrong != nil && item.Key == key(500) {
			return wrong()
		}
		var old record
		item.Decode(&old)
		c.Put(item.Key, record{10 * old.N})
		return nil
	})
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"put": indenture.Typed(func(c *indenture.Call, args indenture.Item) error {
			c.Put(args.Key, args.Value)
			return nil
		}),
		"stock": indenture.Typed(func(c *indenture.Call, args span) error {
			for number := args.From; number < args.From+args.Count; number++ {
				c.Put(key(number), record{number})
			}
			return nil
		}),
		// add returns the first and the last record of a span as it found them, and counts its calls.
		"add": indenture.Typed(func(c *indenture.Call, args span) error {
			var first, last record
			var calls int64
			c.Get(key(args.From), &first)
			c.Get(key(args.From+args.Count-1), &last)
			c.Get("calls", &calls)
			c.Put("calls", calls+1)
			c.Return([]int64{first.N, last.N})
			return nil
		}),
		"later": indenture.Typed(func(c *indenture.Call, args struct {
			span
			Seconds int `json:"seconds"`
		}) error {
			c.Schedule("later", c.Time.Add(time.Duration(args.Seconds)*time.Second), c.Receiver, "add", args.span)
			return nil
		}),
		"sum": indenture.Typed(func(c *indenture.Call, args span) error {
			var sum int64
			keys := indenture.Range{Start: key(args.From), End: key(args.From + args.Count), Limit: 1000}
			for item := range c.Scan(keys) {
				var found record
				item.Decode(&found)
				sum += found.N
			}
			c.Return(sum)
			return nil
		}),
		"top": func(c *indenture.Call) error {
			page := c.FindPage(indenture.Query{Collection: "records", Index: []string{"n"}, Descending: true, Limit: 2})
			c.Return(page.Items)
			return nil
		},
		"scale":   scale(nil),
		"again":   scale(nil),
		"refuses": scale(func() error { return indenture.Refuse("odd_record", "this one is not as it should be") }),
		"crashes": scale(func() error {
			os.Exit(1)
			return nil
		}),
	}})
}
