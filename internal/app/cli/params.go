package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// wavesCall is the one action of a Waves contract.
const wavesCall = "call"

var (
	wholeNumber = regexp.MustCompile(`^-?[0-9]+$`)
	paymentText = regexp.MustCompile(`^\s*([0-9]+(?:\.[0-9]+)?)[\s:]+(\S+)\s*$`)
)

// param is one of the args of a Waves contract.
type param struct {
	Key   string    `json:"key"`
	Type  string    `json:"type"`
	Value jsonx.Raw `json:"value"`
}

// parseParams is parseArgs for a Waves contract. Pairs become a list of params, in their order.
func parseParams(words, payments []string) (jsonx.Raw, error) {
	params, err := listParams(words)
	if err != nil || len(payments) == 0 {
		return params, err
	}
	if params[0] != '[' {
		return nil, errors.New("--pay goes with pairs or a list of params; an object has payments of its own")
	}
	attached := make([]system.Payment, len(payments))
	for i, text := range payments {
		parts := paymentText.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("--pay takes an amount and a symbol, such as 12.50:EUR, not %q", text)
		}
		attached[i] = system.Payment{Amount: parts[1], Symbol: parts[2]}
	}
	return jsonx.Marshal(map[string]any{"params": params, "payments": attached})
}

func listParams(words []string) (jsonx.Raw, error) {
	if len(words) == 1 && !isPair(words[0]) {
		return readJSON(words[0])
	}
	params := make([]param, len(words))
	for i, word := range words {
		name, value, err := parsePair(word)
		if err != nil {
			return nil, err
		}
		params[i], err = typeParam(name, value)
		if err != nil {
			return nil, err
		}
	}
	return jsonx.Marshal(params)
}

// typeParam takes a value in the form that the contract's state shows.
func typeParam(name string, value jsonx.Raw) (param, error) {
	var members map[string]string
	switch text := string(value); {
	case strings.HasPrefix(text, `"`):
		return param{name, "string", value}, nil
	case text == "true" || text == "false":
		return param{name, "boolean", value}, nil
	case wholeNumber.MatchString(text):
		return param{name, "integer", value}, nil
	case jsonx.Unmarshal(value, &members) == nil && len(members) == 1:
		if encoded, isBinary := members["base64"]; isBinary {
			return param{name, "binary", jsonx.MustMarshal("base64:" + encoded)}, nil
		}
	}
	return param{}, fmt.Errorf(`%s: a param is a whole number, true, false, text or {"base64":"…"}; `+
		"%[1]s=TEXT sends anything else as text", name)
}
