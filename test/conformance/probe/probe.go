// Package probe is the conformance suite's contract in Go. Its args hold steps, each a list of an
// SDK function's name and its arguments. Its result lists what the steps that read have read.
package probe

import (
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

type (
	raw    = json.RawMessage
	object = map[string]any
	step   []raw
)

type script struct {
	Steps     []step `json:"steps"`
	Notified  []step `json:"notified"`
	ResultFor raw    `json:"result_for"`
}

var run = indenture.Typed(func(c *indenture.Call, args script) error {
	if c.Code != c.Receiver {
		args.Steps = args.Notified
	}
	results := []any{}
	for _, s := range args.Steps {
		if read := reads[s.text(0)]; read != nil {
			results = append(results, read(c, s))
		} else if err := s.act(c); err != nil {
			return err
		}
	}
	c.Return(results)
	if args.ResultFor != nil {
		c.ReturnFor(step{args.ResultFor}.audience(0), results)
	}
	return nil
})

//go:embed abi.json
var abi []byte

// Contract is the probe's code. Only an upgrade adds convert to its ABI.
var Contract = indenture.Contract{
	ABI: abi,
	Actions: indenture.Handlers{
		"init": run, "run": run, "ask": run, "whisper": run, "strict": run,
		"convert": indenture.Migration("old:", func(c *indenture.Call, item indenture.Item) error {
			var count int
			item.Decode(&count)
			c.Put(item.Key, count+1)
			return nil
		}),
	},
	Notifications: indenture.Handlers{"probe/run": run, "probe/whisper": run, "token/issue": run},
}

func argument[T any](s step, i int) (value T) {
	if i < len(s) {
		if err := indenture.Unmarshal(s[i], &value); err != nil {
			panic(err)
		}
	}
	return value
}

func (s step) text(i int) string { return argument[string](s, i) }

func (s step) audience(i int) indenture.Audience {
	if string(s[i]) == `"public"` {
		return indenture.Public
	}
	return indenture.For(argument[[]string](s, i)...)
}

func (s step) act(c *indenture.Call) error {
	switch s.text(0) {
	case "put":
		c.Put(s.text(1), argument[any](s, 2))
	case "put_empty":
		c.Put(s.text(1)+"list", []string(nil))
		c.Put(s.text(1)+"map", object(nil))
		c.Put(s.text(1)+"nested", map[string][]int{"items": nil})
	case "delete":
		c.Delete(s.text(1))
	case "emit":
		c.Emit(s.text(1), s[2])
	case "put_for":
		c.PutFor(s.audience(1), s.text(2), argument[any](s, 3))
	case "emit_for":
		c.EmitFor(s.audience(1), s.text(2), s[3])
	case "share":
		c.Share(s.text(1))
	case "disclose":
		c.Disclose()
	case "erase":
		c.Erase(s.text(1))
	case "say_who":
		c.Emit("said", object{"what": []string{c.Receiver, c.Code, c.Sender}})
	case "notify":
		c.Notify(argument[[]string](s, 1)...)
	case "inline":
		c.Inline(s.text(1), "run", object{"steps": s[2]})
	case "call":
		c.Inline(s.text(1), s.text(2), s[3])
	case "schedule":
		c.Schedule(s.text(1), c.Time.Add(time.Duration(argument[int](s, 2))*time.Millisecond), c.Receiver, "run",
			object{"steps": s[3]})
	case "cancel":
		c.Cancel(s.text(1))
	case "tamper":
		var value object
		c.Get(s.text(1), &value)
		value["tampered"] = true
	case "swallow":
		defer func() { _ = recover() }()
		return argument[step](s, 1).act(c)
	case "refuse":
		return indenture.Refuse(s.text(1), "%s", s.text(2))
	case "require":
		if !c.Get(s.text(1), nil) {
			return indenture.Refuse("absent", "")
		}
	case "recoverable":
		return indenture.Recoverable(s.text(1), "try again")
	case "fatal":
		return indenture.Fatal(s.text(1), "give up")
	default:
		panic(fmt.Sprintf("no step %s", s[0]))
	}
	return nil
}

var reads = map[string]func(*indenture.Call, step) any{
	"get": func(c *indenture.Call, s step) (value any) {
		c.GetFrom(s.text(2), s.text(1), &value)
		return value
	},
	"get_many": func(c *indenture.Call, s step) any {
		values := []raw{}
		for _, item := range c.GetMany(argument[[]indenture.Key](s, 1)...) {
			values = append(values, item.Value)
		}
		return values
	},
	"page": func(c *indenture.Call, s step) any {
		page, items := c.Page(argument[indenture.Range](s, 1)), []any{}
		for _, item := range page.Items {
			items = append(items, []any{item.Key, item.Value})
		}
		return []any{items, page.Next}
	},
	"scan": func(c *indenture.Call, s step) any {
		keys := []string{}
		for item := range c.Scan(argument[indenture.Range](s, 1)) {
			keys = append(keys, item.Key)
			if s.text(2) != "" {
				c.Delete(s.text(2))
			}
		}
		return keys
	},
	"find_page": func(c *indenture.Call, s step) any {
		page, items := c.FindPage(argument[indenture.Query](s, 1)), []any{}
		for _, item := range page.Items {
			items = append(items, []any{item.Key, item.Value})
		}
		return items
	},
	"find": func(c *indenture.Call, s step) any {
		keys := []string{}
		for item := range c.Find(argument[indenture.Query](s, 1)) {
			keys = append(keys, item.Key)
			for key, value := range argument[object](s, 2) {
				c.Put(key, value)
			}
		}
		return keys
	},
	"private": func(c *indenture.Call, _ step) any { return c.Private },
	"sees":    func(c *indenture.Call, s step) any { return c.Sees(s.text(1), s.audience(2)) },
	"organisation": func(c *indenture.Call, s step) any {
		return []any{c.Organisation(s.text(1)), c.OrganisationRoles(s.text(1))}
	},
	"has_organisation_role": func(c *indenture.Call, s step) any {
		return c.HasOrganisationRole(s.text(1), s.text(2), s.text(3))
	},
	"add": func(c *indenture.Call, s step) any {
		var sum indenture.Decimal
		c.Get(s.text(1), &sum)
		sum = sum.Add(argument[indenture.Decimal](s, 2))
		c.Put(s.text(1), sum)
		return sum
	},
	"integer": func(_ *indenture.Call, s step) any { return argument[*big.Int](s, 1).String() },
	"multiply": func(_ *indenture.Call, s step) any {
		return argument[indenture.Decimal](s, 1).Mul(argument[indenture.Decimal](s, 2))
	},
	"divide": func(_ *indenture.Call, s step) any {
		return argument[indenture.Decimal](s, 1).Div(argument[indenture.Decimal](s, 2), argument[int](s, 3))
	},
	"transaction": func(c *indenture.Call, s step) any {
		if found := c.Transaction(s.text(1)); found != nil {
			return []any{found.ID, found.Sender, found.Status, found.Time.UnixMilli(), found.Actions, found.Result}
		}
		return nil
	},
	"exists":   func(c *indenture.Call, s step) any { return c.Exists(s.text(1)) },
	"roles":    func(c *indenture.Call, s step) any { return c.Roles(s.text(1)) },
	"has_role": func(c *indenture.Call, s step) any { return c.HasRole(s.text(1), s.text(2)) },
	"data": func(c *indenture.Call, s step) (value any) {
		c.Data(s.text(1), s.text(2), &value)
		return value
	},
	"balance": func(c *indenture.Call, s step) any { return c.Balance(s.text(1), s.text(2)) },
	"group":   func(c *indenture.Call, s step) any { return c.Group(s.text(1)) },
	"group_item": func(c *indenture.Call, s step) any {
		if found := c.GroupItem(s.text(1), s.text(2)); found != nil {
			return []any{found.Sender, found.Erased}
		}
		return nil
	},
	"group_items": func(c *indenture.Call, s step) any {
		hashes := []string{}
		for _, item := range c.GroupItems(s.text(1)) {
			hashes = append(hashes, item.Hash)
		}
		return hashes
	},
	"lock": func(c *indenture.Call, s step) any {
		if found := c.Lock(s.text(1)); found != nil {
			return []any{found.Value, found.State, found.LockValue, found.Owner}
		}
		return nil
	},
	"id":   func(c *indenture.Call, _ step) any { return c.ID },
	"time": func(c *indenture.Call, _ step) any { return c.Time.UnixMilli() },
	"random_bytes": func(c *indenture.Call, s step) any {
		return hex.EncodeToString(c.RandomBytes(argument[int](s, 1)))
	},
	"random_below": func(c *indenture.Call, s step) any { return c.RandomBelow(argument[int](s, 1)) },
}
