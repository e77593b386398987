package cli

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// StateCmd reads a contract's keys.
type StateCmd struct {
	Contract   string `arg:"" help:"The contract's name."`
	StateKey   string `arg:"" optional:"" name:"key" help:"Print this key's value. Without it, list the keys."`
	Prefix     string `help:"List only the keys that begin so."`
	AtBlock    int64  `xor:"when" type:"positive" placeholder:"N" help:"Read the state as it stood after this block."`
	AtTime     string `xor:"when" placeholder:"TIME" help:"Read the state as it stood at this time, such as 2026-01-31T23:59:59Z."`
	History    bool   `xor:"when" help:"List the values that the key has had, newest first."`
	Listing    `embed:""`
	Connection `embed:""`
}

type pastValue struct {
	Value     jsonx.Raw `json:"value"`
	BlockNum  int64     `json:"block_num"`
	BlockTime time.Time `json:"block_time"`
	ID        string    `json:"id"`
	Audience  []string  `json:"audience"`
	Erased    bool      `json:"erased"`
}

// Run implements the command.
func (c *StateCmd) Run(ctx context.Context) error {
	switch {
	case c.StateKey != "" && c.Prefix != "":
		return errors.New("give a key or --prefix, not both")
	case c.History && c.StateKey == "":
		return errors.New("--history needs a key")
	case c.History:
		return table[pastValue]{route("history", c.Contract, c.StateKey), nil, "BLOCK\tTIME\tTRANSACTION\tVALUE",
			func(past pastValue) []any {
				value := sealedText(past.Value, past.Audience, past.Erased)
				return []any{past.BlockNum, past.BlockTime.Format(time.RFC3339), past.ID, value}
			}}.print(ctx, &c.Connection, c.Listing)
	case c.StateKey != "":
		path := route("state", c.Contract, c.StateKey)
		if c.AtBlock != 0 {
			path += "?at_block=" + numberOrNone(c.AtBlock)
		} else if c.AtTime != "" {
			path += "?at_time=" + url.QueryEscape(c.AtTime)
		}
		return printOne(ctx, &c.Connection, path, printValue)
	}
	return c.withSession(func(s *Session) error {
		if c.AtBlock == 0 && c.AtTime == "" {
			// Every page then shows the same state.
			info, err := s.Ledger.Info(ctx)
			if err != nil {
				return err
			}
			c.AtBlock = info.Head.Num
		}
		query := url.Values{"prefix": {c.Prefix}, "at_block": {numberOrNone(c.AtBlock)}, "at_time": {c.AtTime}}
		return stateTable(route("state", c.Contract), query).printWith(ctx, s, c.Output, c.Listing)
	})
}

// printValue keeps the audience out of the output, which scripts take for the value.
func printValue(w io.Writer, item client.Item) {
	printRow(w, item.Value)
	if item.Audience != "" {
		note("%s", strings.TrimSpace(sealedFor(namesOf(item.Audience))))
	}
}

func stateTable(path string, query url.Values) table[client.Item] {
	return table[client.Item]{path, query, "KEY\tBLOCK\tVALUE", func(item client.Item) []any {
		return []any{item.Key, item.BlockNum, sealedText(item.Value, namesOf(item.Audience), item.Audience != "")}
	}}
}
