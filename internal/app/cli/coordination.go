package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// CoordinationCmd makes one change in several ledgers and services, or in none.
type CoordinationCmd struct {
	Create       CoordinationCreateCmd `cmd:"" help:"Carry out a request, or only propose it."`
	Start        CoordinationEndCmd    `cmd:"" help:"Carry out a proposal."`
	Rollback     CoordinationEndCmd    `cmd:"" help:"Roll back one that is not decided yet."`
	Show         CoordinationShowCmd   `cmd:"" help:"Show the plan, the decision and the outcomes."`
	List         CoordinationListCmd   `cmd:"" help:"List coordinations, newest first."`
	Participants ParticipantsCmd       `cmd:"" help:"List the participants that you may name."`
}

// CoordinationWrite is what the commands that change a coordination share.
type CoordinationWrite struct {
	Connection     `embed:""`
	Wait           time.Duration `default:"60s" help:"How long to wait for the outcome."`
	IdempotencyKey string        `placeholder:"KEY" help:"Makes it safe to run the same command again."`
}

// post prints the coordination, and fails unless it has reached the wanted status.
func (c *CoordinationWrite) post(ctx context.Context, path string, body []byte, wanted api.CoordinationStatus) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	header := http.Header{client.IdempotencyKeyHeader: {c.IdempotencyKey}}
	answer, err := coordinationIn(
		session.Ledger.Open(ctx, http.MethodPost, path+"?wait="+url.QueryEscape(c.Wait.String()), header, body))
	if err != nil {
		return err
	}
	var got api.Coordination
	if err := jsonx.Unmarshal(answer, &got); err != nil {
		return err
	}
	if err := c.Print(got, func(w io.Writer) { printCoordination(w, got) }); err != nil || got.Status == wanted {
		return err
	}
	if got.FinishedAt == nil {
		return fmt.Errorf("it is still %s, and goes on; see `indenture coordination show %s`", got.Status, got.ID)
	}
	return fmt.Errorf("it ended as %s, not %s", got.Status, wanted)
}

// coordinationIn returns the record in an answer, or in the problem of one that did not commit.
func coordinationIn(response *http.Response, err error) ([]byte, error) {
	if refusal, refused := errors.AsType[*problem.Problem](err); refused && refusal.Extra["coordination"] != nil {
		return refusal.Extra["coordination"], nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}

// CoordinationCreateCmd sends a request.
type CoordinationCreateCmd struct {
	CoordinationWrite `embed:""`
	File              *os.File `arg:"" help:"A JSON file, or - for standard input: {\"participants\": [{\"name\", \"changes\"}]}."`
	Propose           bool     `help:"Store it without starting it, so that owners can authorise their legs."`
}

// Run implements the command.
func (c *CoordinationCreateCmd) Run(ctx context.Context) error {
	text, err := io.ReadAll(io.LimitReader(c.File, httpx.MaxBodyBytes+1))
	if err != nil {
		return err
	}
	if len(text) > httpx.MaxBodyBytes {
		return fmt.Errorf("a request has at most %d bytes", httpx.MaxBodyBytes)
	}
	var request map[string]jsonx.Raw
	if err := jsonx.UnmarshalFile(text, &request, jsonx.Unmarshal); err != nil {
		return fmt.Errorf("%s must hold a JSON object: %w", c.File.Name(), err)
	}
	if request == nil {
		return fmt.Errorf("%s must hold a JSON object, not null", c.File.Name())
	}
	wanted := api.CoordinationStatusCommitted
	if c.Propose || string(request["propose"]) == "true" {
		request["propose"], wanted = jsonx.Raw("true"), api.CoordinationStatusProposed
	}
	return c.post(ctx, "/v1/coordinations", jsonx.MustMarshal(request), wanted)
}

// CoordinationEndCmd starts or rolls back a coordination.
type CoordinationEndCmd struct {
	CoordinationWrite `embed:""`
	ID                string `arg:""`
}

// Run implements the command.
func (c *CoordinationEndCmd) Run(ctx context.Context, command *kong.Context) error {
	verb, wanted := command.Selected().Name, api.CoordinationStatusCommitted
	if verb == "rollback" {
		wanted = api.CoordinationStatusRolledBack
	}
	return c.post(ctx, "/v1/coordinations/"+url.PathEscape(c.ID)+"/"+verb, nil, wanted)
}

// CoordinationShowCmd shows one coordination.
type CoordinationShowCmd struct {
	Connection `embed:""`
	ID         string        `arg:""`
	Wait       time.Duration `help:"How long to wait for one that is under way to finish."`
}

// Run implements the command.
func (c *CoordinationShowCmd) Run(ctx context.Context) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	var got api.Coordination
	path := "/v1/coordinations/" + url.PathEscape(c.ID) + "?wait=" + url.QueryEscape(c.Wait.String())
	if err := session.Ledger.Do(ctx, http.MethodGet, path, nil, &got); err != nil {
		return err
	}
	return c.Print(got, func(w io.Writer) { printCoordination(w, got) })
}

func printCoordination(w io.Writer, c api.Coordination) {
	fmt.Fprintf(w, "%s %s, for %s\n", c.ID, c.Status, c.Requester)
	fmt.Fprintln(w, "PARTICIPANT\tCONTRACT\tCOORDINATOR\tVOTE\tOUTCOME\tCHANGES")
	for _, leg := range c.Participants {
		printCells(w, leg.Name, httpx.Value(leg.Contract), httpx.Value(leg.Coordinator),
			string(httpx.Value(leg.Vote)), string(httpx.Value(leg.Outcome)), string(leg.Changes))
	}
	for _, leg := range c.Participants {
		if cause := cmp.Or(leg.Error, leg.Reason); cause != nil {
			printCells(w, leg.Name+": "+cause.Code+": "+cause.Detail)
		}
	}
}

// CoordinationListCmd lists coordinations.
type CoordinationListCmd struct {
	Connection `embed:""`
	Status     string `help:"Only those with this status, such as committing or mixed."`
	Requester  string `placeholder:"ACCOUNT" help:"Only this account's."`
	Limit      int    `default:"100" help:"How many to show, up to 1000."`
	Cursor     string `help:"Go on after an earlier page."`
}

// Run implements the command.
func (c *CoordinationListCmd) Run(ctx context.Context) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	query := url.Values{
		"status": {c.Status}, "requester": {c.Requester}, "cursor": {c.Cursor}, "limit": {strconv.Itoa(c.Limit)},
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	var page httpx.Page[api.Coordination]
	if err := session.Ledger.Do(ctx, http.MethodGet, "/v1/coordinations?"+query.Encode(), nil, &page); err != nil {
		return err
	}
	return c.Print(page, func(w io.Writer) {
		fmt.Fprintln(w, "ID\tSTATUS\tREQUESTER\tCREATED\tPARTICIPANTS")
		for _, item := range page.Items {
			var names []string
			for _, leg := range item.Participants {
				names = append(names, leg.Name)
			}
			printCells(w, item.ID, string(item.Status), item.Requester, item.CreatedAt.Format(time.RFC3339),
				strings.Join(names, ", "))
		}
		printCursor(w, page.Next)
	})
}

// ParticipantsCmd lists the participants.
type ParticipantsCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *ParticipantsCmd) Run(ctx context.Context) error {
	session, err := c.Connect()
	if err != nil {
		return err
	}
	var page httpx.Page[api.Participant]
	if err := session.Ledger.Do(ctx, http.MethodGet, "/v1/participants", nil, &page); err != nil {
		return err
	}
	return c.Print(page, func(w io.Writer) {
		fmt.Fprintln(w, "NAME\tKIND\tCOORDINATOR\tCONTRACTS")
		for _, item := range page.Items {
			printCells(w, item.Name, string(item.Kind), httpx.Value(item.Coordinator),
				strings.Join(httpx.Value(item.Contracts), ", "))
		}
	})
}
