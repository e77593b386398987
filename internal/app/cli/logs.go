package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// LogsCmd prints a contract's output.
type LogsCmd struct {
	Name       string `arg:"" help:"The contract. You must own it, or be an admin."`
	Follow     bool   `short:"f" help:"Go on printing new lines until Ctrl-C."`
	Tail       uint   `short:"n" default:"1000" help:"Begin with this many of the newest lines."`
	Connection `embed:""`
}

type logLine struct {
	Time   time.Time `json:"time"`
	Stream string    `json:"stream"`
	Text   string    `json:"text"`
}

// Run implements the command.
func (c *LogsCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		path := fmt.Sprintf("%s?tail=%d&follow=%t", route("logs", c.Name), c.Tail, c.Follow)
		err := s.eachLine(ctx, http.MethodGet, path, nil, func(line jsonx.Raw) error {
			return printDecoded(c.Output, line, func(w io.Writer, line logLine) {
				// Stack traces are indented with tabs.
				text := strings.ReplaceAll(line.Text, "\t", "    ")
				printRow(w, fmt.Sprintf("%s %-8s %s", line.Time.Format("2006-01-02T15:04:05.000Z07:00"), line.Stream,
					text))
			})
		})
		if err == nil && c.Follow {
			return errors.New("the executor has ended the stream")
		}
		return err
	})
}

// eachLine hands on the lines of a streamed answer, except for heartbeats.
func (s *Session) eachLine(ctx context.Context, method, path string, body []byte, handle func(jsonx.Raw) error) error {
	response, err := s.Ledger.Open(ctx, method, path, nil, body)
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the answer was cut short: %w", err)
		case len(line) > 0:
			if err := handle(line); err != nil {
				return err
			}
		}
	}
}
