package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// LockCmd works with the keys of sys.locks.
type LockCmd struct {
	Show             LockShowCmd     `cmd:"" help:"Show a key and its lock."`
	List             LockListCmd     `cmd:"" help:"List keys, or the locks that have been held for long."`
	Set              LockSetCmd      `cmd:"" help:"Lock a key with its next value."`
	Commit           LockEndCmd      `cmd:"" help:"Make the lock value the value, and unlock."`
	Rollback         LockEndCmd      `cmd:"" help:"Keep the old value, and unlock."`
	Get              LockGetCmd      `cmd:"" help:"Read the committed value in a transaction."`
	Prepare          LockPrepareCmd  `cmd:"" help:"Lock several keys under a global id, all or none."`
	CommitPrepared   LockPreparedCmd `cmd:"" help:"Commit the keys of a global id."`
	RollbackPrepared LockPreparedCmd `cmd:"" help:"Roll back the keys of a global id."`
	Allow            LockPermitCmd   `cmd:"" help:"Let another account lock your keys."`
	Disallow         LockPermitCmd   `cmd:"" help:"Take that back."`
	Force            LockForceCmd    `cmd:"" help:"Roll back another account's lock, as an admin."`
	Reassign         LockReassignCmd `cmd:"" help:"Give a key another owner, as an admin."`
}

// LockShowCmd shows one key.
type LockShowCmd struct {
	Connection `embed:""`
	LockKey    string `arg:"" name:"key"`
}

// Run implements the command.
func (c *LockShowCmd) Run(ctx context.Context) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	var lock api.Lock
	if err := session.Ledger.Do(ctx, http.MethodGet, "/v1/locks/"+url.PathEscape(c.LockKey), nil, &lock); err != nil {
		return err
	}
	return c.Print(lock, func(w io.Writer) { printLocks(w, lock) })
}

// LockListCmd lists keys.
type LockListCmd struct {
	Connection `embed:""`
	Prefix     string `xor:"filter" help:"Only keys that begin with this."`
	OlderThan  string `xor:"filter" placeholder:"AGE" help:"Only locks held for this long, such as 5m. With 0s, all that are held."`
	Limit      int    `default:"100" help:"How many to show, up to 1000."`
	Cursor     string `help:"Go on after an earlier page."`
}

// Run implements the command.
func (c *LockListCmd) Run(ctx context.Context) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	query := url.Values{"prefix": {c.Prefix}, "cursor": {c.Cursor}, "limit": {strconv.Itoa(c.Limit)}}
	if c.OlderThan != "" {
		query.Set("older_than", c.OlderThan)
	}
	var page httpx.Page[api.Lock]
	if err := session.Ledger.Do(ctx, http.MethodGet, "/v1/locks?"+query.Encode(), nil, &page); err != nil {
		return err
	}
	return c.Print(page, func(w io.Writer) {
		printLocks(w, page.Items...)
		printCursor(w, page.Next)
	})
}

func printLocks(w io.Writer, locks ...api.Lock) {
	fmt.Fprintln(w, "KEY\tSTATE\tVALUE\tLOCK VALUE\tOWNER\tHOLDER\tSINCE\tGLOBAL ID")
	for _, lock := range locks {
		since := ""
		if lock.LockedAt != nil {
			since = lock.LockedAt.Format(time.RFC3339)
		}
		printCells(w, lock.Key, string(lock.State), string(lock.Value), string(lock.LockValue), lock.Owner,
			httpx.Value(lock.Holder), since, httpx.Value(lock.GlobalID))
	}
}

// printCells writes a row. It quotes text that would break the table or steer the terminal.
func printCells(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(cell, "-")
		if strings.ContainsFunc(cell, func(r rune) bool { return !strconv.IsPrint(r) }) {
			cells[i] = strconv.Quote(cell)
		}
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}

func printCursor(w io.Writer, next *string) {
	if next != nil {
		fmt.Fprintf(w, "There is more: --cursor %q\n", *next)
	}
}

// LockWrite is what the commands that send an action to sys.locks share.
type LockWrite struct {
	Connection `embed:""`
}

func (c *LockWrite) send(ctx context.Context, action string, args map[string]any) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	call := ledger.Action{Contract: ledger.LocksContract, Action: action, Args: jsonx.MustMarshal(args)}
	answer, err := session.send(ctx, sending{patience: firstWait}, call)
	if err != nil {
		return err
	}
	if answer.Status == ledger.StatusPending {
		return fmt.Errorf("transaction %s is still pending", answer.ID)
	}
	return c.Print(answer, func(w io.Writer) {
		if action == "get" {
			fmt.Fprintf(w, "%s\n", answer.Result)
		} else {
			fmt.Fprintf(w, "Done in block %d, transaction %s.\n", answer.BlockNum, answer.ID)
		}
	})
}

// LockValues is the flag that says how values are read.
type LockValues struct {
	JSONValues bool `name:"json-values" help:"Read values as JSON, and not as text."`
}

func (v LockValues) parse(text string) (jsonx.Raw, error) {
	if !v.JSONValues {
		return jsonx.Marshal(text)
	}
	value, err := jsonx.Normalize([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the value %q is not JSON: %w", text, err)
	}
	return value, nil
}

// LockEndCmd commits or rolls back one key.
type LockEndCmd struct {
	LockWrite  `embed:""`
	LockValues `embed:""`
	LockKey    string `arg:"" name:"key"`
	Value      string `arg:"" help:"The lock value."`
}

// Run implements the command.
func (c *LockEndCmd) Run(ctx context.Context, command *kong.Context) error {
	value, err := c.parse(c.Value)
	if err != nil {
		return err
	}
	return c.send(ctx, actionOf(command), map[string]any{"key": c.LockKey, "value": value})
}

// actionOf names the action that a subcommand stands for.
func actionOf(command *kong.Context) string {
	return strings.ReplaceAll(command.Selected().Name, "-", "_")
}

// LockSetCmd locks one key.
type LockSetCmd struct {
	LockEndCmd `embed:""`
	Lease      string `placeholder:"DURATION" help:"Roll back by itself after this long. Default: never."`
}

// Run implements the command.
func (c *LockSetCmd) Run(ctx context.Context) error {
	value, err := c.parse(c.Value)
	if err != nil {
		return err
	}
	return c.send(ctx, "set", map[string]any{"key": c.LockKey, "value": value, "lease": c.Lease})
}

// LockGetCmd makes the audited read.
type LockGetCmd struct {
	LockWrite `embed:""`
	LockKey   string `arg:"" name:"key"`
}

// Run implements the command.
func (c *LockGetCmd) Run(ctx context.Context) error {
	return c.send(ctx, "get", map[string]any{"key": c.LockKey})
}

// LockPrepareCmd locks several keys.
type LockPrepareCmd struct {
	LockWrite  `embed:""`
	LockValues `embed:""`
	GlobalID   string   `arg:""`
	Changes    []string `arg:"" name:"key=value" sep:"none" help:"The key ends at the first =."`
	Lease      string   `placeholder:"DURATION" help:"Roll back by itself after this long. Default: never."`
}

// Run implements the command.
func (c *LockPrepareCmd) Run(ctx context.Context) error {
	var changes []map[string]any
	for _, change := range c.Changes {
		key, text, found := strings.Cut(change, "=")
		if !found {
			return fmt.Errorf("a change is KEY=VALUE, not %q", change)
		}
		value, err := c.parse(text)
		if err != nil {
			return err
		}
		changes = append(changes, map[string]any{"key": key, "value": value})
	}
	return c.send(ctx, "prepare", map[string]any{"global_id": c.GlobalID, "changes": changes, "lease": c.Lease})
}

// LockPreparedCmd commits or rolls back a global id.
type LockPreparedCmd struct {
	LockWrite `embed:""`
	GlobalID  string `arg:""`
}

// Run implements the command.
func (c *LockPreparedCmd) Run(ctx context.Context, command *kong.Context) error {
	return c.send(ctx, actionOf(command), map[string]any{"global_id": c.GlobalID})
}

// LockPermitCmd allows or disallows a writer.
type LockPermitCmd struct {
	LockWrite `embed:""`
	Writer    string `arg:"" help:"An account, or COORDINATOR/ACCOUNT for a user of another ledger."`
	LockKey   string `arg:"" name:"key" optional:""`
	AllKeys   bool   `help:"Every key that you own or will own."`
}

// Run implements the command.
func (c *LockPermitCmd) Run(ctx context.Context, command *kong.Context) error {
	return c.send(ctx, actionOf(command), map[string]any{"writer": c.Writer, "key": c.LockKey, "all_keys": c.AllKeys})
}

// LockForceCmd forces a lock open.
type LockForceCmd struct {
	LockWrite `embed:""`
	LockKey   string `arg:"" name:"key"`
	Reason    string `help:"Why. It stays in the ledger."`
}

// Run implements the command.
func (c *LockForceCmd) Run(ctx context.Context) error {
	return c.send(ctx, "force", map[string]any{"key": c.LockKey, "reason": c.Reason})
}
