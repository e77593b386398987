// A private contract that puts what it is given wherever a secret could get out.
package main

import (
	"fmt"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

type args struct {
	To     string `json:"to,omitempty"`
	Key    string `json:"key,omitempty"`
	Text   string `json:"text,omitempty"`
	Note   string `json:"note,omitempty"`
	Event  string `json:"event,omitempty"`
	Result string `json:"result,omitempty"`
	Code   string `json:"code,omitempty"`
}

type deal struct {
	To   string `json:"to"`
	Text string `json:"text"`
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"put": indenture.Typed(func(c *indenture.Call, a args) error {
			fmt.Println("storing", a.Note)
			c.Put("deal:"+a.Key, deal{a.To, a.Text})
			c.Emit("stored", map[string]string{"to": a.To, "text": a.Event})
			c.Return(a.Result)
			return nil
		}),
		"post": indenture.Typed(func(c *indenture.Call, a args) error {
			c.PutFor(indenture.Public, "deal:"+a.Key, deal{Text: a.Text})
			return nil
		}),
		"remove": indenture.Typed(func(c *indenture.Call, a args) error {
			c.Delete("deal:" + a.Key)
			return nil
		}),
		"later": indenture.Typed(func(c *indenture.Call, a args) error {
			c.Schedule(a.Key, c.Time.Add(time.Hour), c.Receiver, "remove", args{Key: a.Text})
			return nil
		}),
		"refuse": indenture.Typed(func(_ *indenture.Call, a args) error {
			return indenture.Refuse(a.Code, "%s", a.Text)
		}),
		"stall": indenture.Typed(func(_ *indenture.Call, a args) error {
			return indenture.Recoverable(a.Code, "%s", a.Text)
		}),
		"break": indenture.Typed(func(_ *indenture.Call, a args) error {
			return indenture.Fatal(a.Code, "%s", a.Text)
		}),
		"peek": indenture.Typed(func(c *indenture.Call, a args) error {
			var texts []string
			for item := range c.Scan(indenture.Range{Prefix: "deal:"}) {
				var found deal
				if err := indenture.Unmarshal(item.Value, &found); err != nil {
					return err
				}
				if found.To == a.To {
					texts = append(texts, found.Text)
				}
			}
			c.ReturnFor(indenture.For(a.To), texts)
			return nil
		}),
	}})
}
