package audit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// mimic runs every contract of the fixture refusals.tar.gz. Its behaviour is part of that fixture: do not change it.
type mimic struct{}

// mimicArgs says what a call is to do.
type mimicArgs struct {
	contract.Effects
	Refuse string `json:"refuse"`
	// Read is a contract and a key. Scan is a contract and a prefix, and is read with Limit.
	Read  []string `json:"read"`
	Scan  []string `json:"scan"`
	Limit int      `json:"limit"`
	// Make names something that is too large for args, of which the call makes Count.
	Make   string `json:"make"`
	Count  int    `json:"count"`
	Prefix string `json:"prefix"`
}

func (mimic) Run(ctx context.Context, _ *ledger.Contract, run contract.Run) error {
	for _, call := range run.Calls {
		var args mimicArgs
		if err := jsonx.Unmarshal(call.Args, &args); err != nil {
			return err
		}
		if call.Receiver != call.Code && args.Make != "echo" {
			args = mimicArgs{}
		}
		err := args.read(ctx, run.Session.Reader(), call.Receiver)
		refusal, refused := errors.AsType[*ledger.Error](err)
		switch {
		case refused:
			run.Session.Finish(&contract.Outcome{Refusal: refusal})
		case err != nil:
			return err
		case args.Refuse != "":
			run.Session.Finish(&contract.Outcome{Refusal: &ledger.Error{Code: args.Refuse, Message: "as asked"}})
		default:
			run.Session.Finish(&contract.Outcome{Effects: args.effects(call)})
		}
	}
	return nil
}

func (a *mimicArgs) read(ctx context.Context, reader contract.Reader, receiver string) (err error) {
	switch {
	case a.Read != nil:
		_, err = reader.Get(ctx, ledger.Key{Contract: a.Read[0], Key: a.Read[1]})
	case a.Scan != nil:
		_, err = reader.Range(ctx, ledger.PrefixRange(a.Scan[0], a.Scan[1]), a.Limit)
	case a.Make == "reads":
		keys := make([]ledger.Key, a.Count)
		for i := range keys {
			keys[i] = ledger.Key{Contract: receiver, Key: fmt.Sprint(i)}
		}
		_, err = reader.Get(ctx, keys...)
	}
	return err
}

func (a *mimicArgs) effects(call contract.Call) contract.Effects {
	effects := a.Effects
	if effects.Writes == nil {
		effects.Writes = map[string]jsonx.Raw{}
	}
	text := func(length int) jsonx.Raw { return jsonx.MustMarshal(strings.Repeat("a", length)) }
	nothing := ledger.Action{Contract: call.Receiver, Action: "do"}
	for i := range a.Count {
		switch name := fmt.Sprint(a.Prefix, i); a.Make {
		case "writes":
			effects.Writes[name] = jsonx.Raw("1")
		case "full writes":
			effects.Writes[name] = text(256<<10 - 2)
		case "events":
			effects.Events = append(effects.Events, ledger.Event{Event: "did"})
		case "inline":
			effects.Inline = append(effects.Inline, nothing)
		case "cancel":
			effects.Cancel = append(effects.Cancel, name)
		}
	}
	switch a.Make {
	case "loop":
		effects.Inline = []ledger.Action{{Contract: call.Receiver, Action: "do", Args: call.Args}}
	case "deep write":
		effects.Writes["deep"] = jsonx.Raw(strings.Repeat("[", a.Count) + strings.Repeat("]", a.Count))
	case "long write":
		effects.Writes["long"] = text(a.Count)
	case "long event":
		effects.Events = []ledger.Event{{Event: "did", Args: text(a.Count)}}
	case "long result":
		effects.Result = text(a.Count)
	case "long schedule":
		nothing.Args = text(a.Count)
		effects.Schedule = []contract.Scheduled{{Name: "long", At: call.Time, Action: nothing}}
	}
	return effects
}
