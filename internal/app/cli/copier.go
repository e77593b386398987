package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/textfile"
	"github.com/indenture/indenture/services/copier"
)

const maxReplayBytes = 64 << 20

// CopierCmd holds the commands about the copier that are not about one follow.
type CopierCmd struct {
	Replay CopierReplayCmd `cmd:"" help:"Show what following would have done with saved Hyperliquid fills. It needs no server."`
	Enrol  CopierEnrolCmd  `cmd:"" help:"As an admin, create the account under which the copier trades. dev does this itself."`
}

// CopierReplayCmd runs saved fills through the copier's rules.
type CopierReplayCmd struct {
	Fills          string          `arg:"" placeholder:"FILE" help:"The web app's CSV, a reply to userFills or userFillsByTime, or - for standard input."`
	LeaderEquity   decimal.Decimal `required:"" placeholder:"N" help:"The leader's equity in USDC, throughout."`
	FollowerEquity decimal.Decimal `required:"" placeholder:"N" help:"The follower's equity in USDC, throughout."`
	Meta           string          `placeholder:"FILE" help:"A reply to meta or allPerpMetas, for exact lots. Default: lots are guessed from the fills."`
	Dates          string          `default:"auto" enum:"auto,month-first,day-first" help:"How a CSV writes dates: auto, month-first or day-first."`
	Settings       FollowSettings  `embed:""`
	Output         `embed:""`
}

// Run implements the command.
func (c *CopierReplayCmd) Run(command *kong.Context) (err error) {
	replay := copier.Replay{LeaderEquity: c.LeaderEquity, FollowerEquity: c.FollowerEquity, Dates: c.Dates,
		Note: func(note string) { fmt.Fprintln(os.Stderr, "note:", note) }}
	replay.Settings, err = c.Settings.members(command)
	if err != nil {
		return err
	}
	replay.Fills, err = readText(c.Fills, maxReplayBytes)
	if err != nil {
		return err
	}
	if c.Meta != "" {
		replay.Meta, err = readText(c.Meta, maxReplayBytes)
		if err != nil {
			return err
		}
	}
	out := bufio.NewWriter(os.Stdout)
	if c.JSON {
		_, err = replay.Run(func(r *copier.Record) error {
			_, err := fmt.Fprintf(out, "%s\n", jsonx.MustMarshal(r))
			return err
		})
	} else {
		err = printReplay(out, &replay)
	}
	return errors.Join(err, out.Flush())
}

func printReplay(out io.Writer, replay *copier.Replay) error {
	w, reasons := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), map[string]int{}
	fmt.Fprintln(w, journalHeader)
	progress, err := replay.Run(func(r *copier.Record) error {
		var record api.JournalRecord
		err := jsonx.Unmarshal(jsonx.MustMarshal(r), &record)
		printRow(w, journalRow(record)...)
		reasons[record.Decision+"\t"+record.Reason]++
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "\nFILLS\tDECISION\tREASON")
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		fmt.Fprintf(w, "%d\t%s\n", reasons[reason], reason)
	}
	t := &progress.Totals
	fmt.Fprintln(w, "\n\tVOLUME\tFEES\tREALISED PROFIT")
	printRow(w, "follower", t.Volume.Truncate(2), t.Fees.Truncate(2), t.Profit.Truncate(2))
	printRow(w, "leader", t.LeaderVolume.Truncate(2), t.LeaderFees.Truncate(2), t.LeaderProfit.Truncate(2))
	fmt.Fprintf(w, "\n%d distinct fills; net profit %s at the last prices\n", progress.Records,
		progress.NetProfit().Truncate(2))
	for _, market := range slices.Sorted(maps.Keys(progress.Positions)) {
		if size := progress.Positions[market].Size; !size.IsZero() {
			printRow(w, "still holds", market, size)
		}
	}
	return w.Flush()
}

// readText reads a file, or standard input for -, as an editor or PowerShell may have saved it:
// with a byte order mark, or in UTF-16.
func readText(path string, limitBytes int64) ([]byte, error) {
	content, err := readBounded(path, limitBytes)
	return textfile.Decode(content), err
}

// CopierEnrolCmd does for separate services what dev does when it starts.
type CopierEnrolCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *CopierEnrolCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		var venues httpx.Page[api.Venue]
		if err := s.Ledger.Do(ctx, http.MethodGet, route("venues"), nil, &venues); err != nil {
			return err
		}
		at := slices.IndexFunc(venues.Items, func(v api.Venue) bool { return v.AgentPublicKey != nil })
		if at < 0 {
			return errors.New("the copier names no key to enrol")
		}
		public, err := keyfile.ParsePublic(*venues.Items[at].AgentPublicKey)
		if err != nil {
			return err
		}
		admin := client.Signer{Client: s.Ledger}
		admin.Key, err = s.Signer()
		if err != nil {
			return err
		}
		admin.Account, err = s.whoami(ctx)
		if err != nil {
			return err
		}
		if err := copier.Enrol(ctx, admin, public); err != nil {
			return err
		}
		return c.Print(map[string]any{"account": copier.Account, "public_key": public}, func(w io.Writer) {
			fmt.Fprintln(w, "The copier trades as the account", copier.Account)
		})
	})
}
