package interpret

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Bounds on what is learned of one contract.
const (
	maxHabitActions  = 32
	maxHabitKeys     = 12
	maxHabitKeyBytes = 160
	maxHabitArgs     = 16 // of an array
	// maxStudiedKeys leaves out transactions that touch so much that no few keys matter.
	maxStudiedKeys = 64
)

// habits are the hints that a contract's ABI lacks, learned from its transactions: the keys that two in
// a row have used, where a sender or an arg may stand in for a part. As with any hint, no result depends on them.
type habits struct {
	mu       sync.RWMutex
	byAction map[string]habit
}

type habit struct {
	// last is what the last transaction used, and sure what the one before it used too.
	last, sure []template
}

// template is a key in which an arg, or the sender, may stand between two fixed parts.
type template struct {
	contract, prefix, arg, suffix string
	writes                        bool
}

const senderArg = "$sender"

// likelyKey is a key that a transaction is likely to use.
type likelyKey struct {
	ledger.Key
	writes bool
}

type namedText struct{ name, text string }

// textsOf returns the sender, and then the args that are strings or numbers. Those of an array go by their place.
func textsOf(sender string, args jsonx.Raw) []namedText {
	texts, p := []namedText{{senderArg, sender}}, jsonx.NewPlain(args)
	if args.Kind() == '[' {
		for range p.Elements() {
			texts = append(texts, namedText{strconv.Itoa(len(texts)), strings.Trim(string(p.Value()), `"`)})
			if len(texts) > maxHabitArgs {
				break
			}
		}
		return texts
	}
	for name := range p.Members() {
		if value := p.Value(); value.Kind() == '"' || value.Kind() == '0' {
			texts = append(texts, namedText{string(name), strings.Trim(string(value), `"`)})
		}
	}
	return texts
}

// likelyKeys returns the keys that an explicit action is likely to use, beyond its ABI's hints.
func (h *habits) likelyKeys(sender string, action *ledger.Action) []likelyKey {
	h.mu.RLock()
	sure := h.byAction[action.Action].sure
	h.mu.RUnlock()
	if len(sure) == 0 {
		return nil
	}
	texts, keys := textsOf(sender, action.Args), make([]likelyKey, 0, len(sure))
	for _, t := range sure {
		key := t.prefix
		if at := slices.IndexFunc(texts, func(n namedText) bool { return n.name == t.arg }); t.arg != "" && at >= 0 {
			key = t.prefix + texts[at].text + t.suffix
		} else if t.arg != "" {
			continue
		}
		if ledger.CheckKey(key) == nil {
			keys = append(keys, likelyKey{ledger.Key{Contract: t.contract, Key: key}, t.writes})
		}
	}
	return keys
}

func (h *habits) learn(action string, used []template) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before, known := h.byAction[action]
	if len(used) == 0 || !known && len(h.byAction) == maxHabitActions {
		delete(h.byAction, action)
		return
	}
	sure := slices.DeleteFunc(slices.Clone(used), func(t template) bool { return !slices.Contains(before.last, t) })
	if h.byAction == nil {
		h.byAction = map[string]habit{}
	}
	h.byAction[action] = habit{last: used, sure: sure}
}

// teach adds an attempt that has ended to the habits of its action.
func (a *Attempt) teach() {
	// Whom a notification reaches is the sender's choice, and must not slow down the action for others.
	notified := slices.ContainsFunc(a.Receipt.Actions, func(t ledger.Trace) bool { return t.Receiver != t.Code })
	if a.Receipt.Status != ledger.StatusExecuted || len(a.request.Actions) > 1 || notified ||
		a.lastExplicit.callee.builtin != nil || len(a.Reads.Values) > maxStudiedKeys {
		return
	}
	action, hinted := &a.request.Actions[0], a.lastExplicit
	var texts []namedText
	var used []template
	for key := range a.Reads.Values {
		inABI := key.Contract == action.Contract &&
			(slices.Contains(hinted.reads, key.Key) || slices.Contains(hinted.writes, key.Key))
		if inABI || ledger.IsSystemName(key.Contract) || a.Reads.Offered[key] || len(key.Key) > maxHabitKeyBytes {
			continue
		}
		if texts == nil {
			texts = textsOf(a.request.Sender, action.Args)
		}
		_, writes := a.writes[key]
		used = append(used, templateOf(key, writes, texts))
	}
	slices.SortFunc(used, func(x, y template) int {
		return cmp.Or(cmp.Compare(x.contract, y.contract), cmp.Compare(x.prefix, y.prefix), cmp.Compare(x.arg, y.arg),
			cmp.Compare(x.suffix, y.suffix))
	})
	hinted.callee.habits.learn(action.Action, slices.Clone(used[:min(len(used), maxHabitKeys)]))
}

// templateOf finds the first of the texts that is a whole part of a key.
func templateOf(key ledger.Key, writes bool, texts []namedText) template {
	const separators = ":/|#_-. \x01" // the last is in chaincode's composite keys
	for _, n := range texts {
		at := strings.LastIndex(key.Key, n.text)
		if n.text == "" || at < 0 {
			continue
		}
		prefix, suffix := key.Key[:at], key.Key[at+len(n.text):]
		if (prefix == "" || strings.Contains(separators, prefix[len(prefix)-1:])) &&
			(suffix == "" || strings.Contains(separators, suffix[:1])) {
			return template{key.Contract, prefix, n.name, suffix, writes}
		}
	}
	return template{contract: key.Contract, prefix: key.Key, writes: writes}
}
