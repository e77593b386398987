package native

import (
	"bytes"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// readPlain is a shortcut for the usual ending of a call. It reports false unless it has read the
// message as jsonx.Unmarshal would.
func (m *message) readPlain(line []byte) bool {
	p := jsonx.NewPlain(line)
	for name := range p.Members() {
		switch string(name) {
		case "token":
			m.Token = string(p.Text())
		case "success":
			m.Success = readPlainEffects(&p)
		case "used":
			m.Used = p.Strings()
		default:
			p.GiveUp()
		}
	}
	return p.Done()
}

// readPlainEffects copies the values, since the line's buffer is used again.
func readPlainEffects(p *jsonx.Plain) *contract.Effects {
	effects := &contract.Effects{}
	for name := range p.Members() {
		switch string(name) {
		case "writes":
			effects.Writes = map[string]jsonx.Raw{}
			for key := range p.Members() {
				effects.Writes[string(key)] = bytes.Clone(p.Value())
			}
		case "deletes":
			effects.Deletes = p.Strings()
		case "events":
			effects.Events = make([]ledger.Event, 0, 2)
			for range p.Elements() {
				effects.Events = append(effects.Events, readPlainEvent(p))
			}
		case "notify":
			effects.Notify = p.Strings()
		case "inline":
			effects.Inline = ledger.ReadPlainActions(p)
			for i, action := range effects.Inline {
				effects.Inline[i].Args = bytes.Clone(action.Args)
			}
		case "result":
			effects.Result = bytes.Clone(p.Value())
		case "audience":
			effects.Audience = readPlainAudience(p)
		case "audiences":
			effects.Audiences = map[string]ledger.Audience{}
			for key := range p.Members() {
				effects.Audiences[string(key)] = readPlainAudience(p)
			}
		case "result_audience":
			effects.ResultAudience = readPlainAudience(p)
		default:
			p.GiveUp()
		}
	}
	return effects
}

func readPlainEvent(p *jsonx.Plain) (event ledger.Event) {
	for name := range p.Members() {
		switch string(name) {
		case "event":
			event.Event = string(p.Text())
		case "args":
			event.Args = bytes.Clone(p.Value())
		case "audience":
			event.Audience = readPlainAudience(p)
		default:
			p.GiveUp()
		}
	}
	return event
}

// readPlainAudience gives up on "public".
func readPlainAudience(p *jsonx.Plain) ledger.Audience { return ledger.NewAudience(p.Strings()...) }
