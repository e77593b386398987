package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
)

// Part is a ledger.Part whose value is in base64, so that the hashed bytes outlast any program that rewrites JSON.
type Part struct {
	ledger.Part
	Value []byte `json:"value,omitzero"`
}

func (p *Inclusion) parts() (parts ledger.Parts) {
	for _, part := range p.Parts {
		part.Part.Value = part.Value
		parts = append(parts, part.Part)
	}
	return parts
}

// Choices is what may be asked of Reveal.
const Choices = "all, args, events, results, writes, error, transaction, event:NAME or key:CONTRACT/KEY"

var kinds = map[string]ledger.PartKind{
	"args": ledger.PartArgs, "events": ledger.PartEvent, "results": ledger.PartResult, "writes": ledger.PartWrite,
	"error": ledger.PartError, "transaction": ledger.PartTransaction,
}

// NoSuchPartError says that a choice picks nothing. It does not say whether there is such a part.
type NoSuchPartError struct{ Choice string }

func (e *NoSuchPartError) Error() string {
	return fmt.Sprintf("the transaction has no sealed part %.200q that you may see and that is not erased", e.Choice)
}

// Reveal adds the chosen ones of the parts that a reader may see. It never adds the seed, from which the salts of
// all the others follow.
func (p *Inclusion) Reveal(seen ledger.Parts, choices []string) error {
	chosen := make([]bool, len(seen))
	for _, choice := range choices {
		picks, err := pickerOf(strings.TrimSpace(choice))
		if err != nil {
			return err
		}
		found := false
		for i := range seen {
			if part := &seen[i]; part.IsOpen() && part.Kind != ledger.PartSeed && picks(part) {
				chosen[i], found = true, true
			}
		}
		if !found && strings.TrimSpace(choice) != "all" {
			return &NoSuchPartError{choice}
		}
	}
	p.Parts = nil
	if slices.Contains(chosen, true) {
		for _, part := range seen.Keep(func(number int, _ *ledger.Part) bool { return chosen[number] }) {
			value := part.Value
			part.Value = nil
			p.Parts = append(p.Parts, Part{part, value})
		}
	}
	return nil
}

func pickerOf(choice string) (func(*ledger.Part) bool, error) {
	prefix, name, _ := strings.Cut(choice, ":")
	switch kind := kinds[choice]; {
	case choice == "all":
		return func(*ledger.Part) bool { return true }, nil
	case kind != "":
		return func(part *ledger.Part) bool { return part.Kind == kind && part.Contract != ledger.IndexContract }, nil
	case prefix == "event" && name != "":
		return func(part *ledger.Part) bool { return part.Kind == ledger.PartEvent && part.Name == name }, nil
	case prefix == "key" && strings.Contains(name, "/"):
		return func(part *ledger.Part) bool {
			return part.Kind == ledger.PartWrite && part.Contract+"/"+part.Name == name
		}, nil
	}
	return nil, fmt.Errorf("a proof reveals %s, not %.200q", Choices, choice)
}
