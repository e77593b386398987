package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// GroupItemsCmd lists a group's items.
type GroupItemsCmd struct {
	Name       string `arg:"" help:"The group."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupItemsCmd) Run(ctx context.Context) error {
	return table[system.Item]{route("groups", c.Name, "items"), nil, "HASH\tSENDER\tTIME\tERASED",
		func(item system.Item) []any {
			return []any{item.Hash, item.Sender, item.Time.Format(time.RFC3339), item.Erased}
		}}.print(ctx, &c.Connection, c.Listing)
}

// GroupPutCmd adds a payload.
type GroupPutCmd struct {
	Name       string `arg:"" help:"The group."`
	File       string `arg:"" help:"The payload, or - for standard input."`
	Salt       string `help:"The salt that a lost payload had, or none to put its bare SHA-256 on the ledger. Default: a random one."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupPutCmd) Run(ctx context.Context) error {
	payload, err := readBounded(c.File, system.MaxPayloadBytes)
	if err != nil {
		return err
	}
	return c.withSession(func(s *Session) error {
		path := route("groups", c.Name, "items") + "?prepare=true"
		response, err := s.Ledger.Open(ctx, http.MethodPost, path, http.Header{system.SaltHeader: {c.Salt}}, payload)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		salt, err := saltOf(response)
		if err != nil {
			return err
		}
		added := system.GroupItem{Group: c.Name, Hash: salt.Hash(payload)}
		result, err := s.send(ctx, sending{}, system.Groups("add_item", added))
		if err != nil {
			return err
		}
		shown := struct {
			system.Item
			Salt system.Salt `json:"salt"`
		}{Salt: salt}
		if err := jsonx.Unmarshal(result.Result, &shown.Item); err != nil {
			return err
		}
		return c.Print(shown, func(w io.Writer) { printItemHash(w, shown.Item) })
	})
}

func saltOf(response *http.Response) (system.Salt, error) {
	salt, err := system.ParseSalt(response.Header.Get(system.SaltHeader))
	if err != nil {
		return "", fmt.Errorf("the registry named no salt, so it may be older than this command: %w", err)
	}
	return salt, nil
}

func printItemHash(w io.Writer, item system.Item) { printRow(w, item.Hash) }

// GroupGetCmd fetches a payload.
type GroupGetCmd struct {
	Name       string      `arg:"" help:"The group."`
	Hash       ledger.Hash `arg:"" help:"The item's hash."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupGetCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		response, err := s.Ledger.Open(ctx, http.MethodGet, route("groups", c.Name, "items", c.Hash.String()), nil, nil)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		salt, err := saltOf(response)
		if err != nil {
			return err
		}
		payload, err := io.ReadAll(io.LimitReader(response.Body, system.MaxPayloadBytes))
		switch {
		case err != nil:
			return err
		case salt.Hash(payload) != c.Hash:
			return fmt.Errorf("the payload that came does not have the hash %s", c.Hash)
		case c.JSON:
			return c.Print(map[string]any{"hash": c.Hash, "salt": salt, "payload_base64": payload}, nil)
		}
		_, err = os.Stdout.Write(payload)
		return err
	})
}

// GroupEraseCmd erases a payload.
type GroupEraseCmd struct {
	Name       string      `arg:"" help:"The group."`
	Hash       ledger.Hash `arg:"" help:"The item's hash."`
	Connection `embed:""`
}

// Run implements the command.
func (c *GroupEraseCmd) Run(ctx context.Context) error {
	return sendAndPrint(ctx, &c.Connection, system.Groups("erase_item", system.GroupItem{Group: c.Name, Hash: c.Hash}),
		printItemHash)
}
