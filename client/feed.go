package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// Filter picks messages. Any value meets a list, an event must have all of Args, and a message must
// meet every part that is set.
type Filter struct {
	Types, Contracts, Actions, Events, Accounts []string
	Args                                        map[string]string
	// Irreversible holds each block back until it is.
	Irreversible bool
	// Writes gives each ApplyTrx its Writes, so that a change shows although it emitted no event.
	Writes bool
}

// Query returns the filter as the parameters of /v1/events and /v1/events/messages.
func (f Filter) Query() url.Values {
	query := url.Values{
		"type": f.Types, "contract": f.Contracts, "action": f.Actions, "event": f.Events, "account": f.Accounts,
	}
	for name, value := range f.Args {
		query.Add("arg", name+":"+value)
	}
	query.Set("irreversible", strconv.FormatBool(f.Irreversible))
	if f.Writes {
		query.Set("writes", "true")
	}
	return query
}

// Feed says which messages to read. With no Cursor and no FromBlock they start at the oldest block that is kept.
type Feed struct {
	Filter
	// Cursor is that of the last message that was handled. It overrides FromBlock.
	Cursor    string
	FromBlock int64
}

// MessagePage is a stretch of the feed. It may be empty although more follows.
type MessagePage struct {
	Items  []Message `json:"items"`
	Cursor string    `json:"cursor"`
}

// Messages returns the next page, and waits a while if there is none yet.
func (c *Client) Messages(ctx context.Context, feed Feed) (*MessagePage, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*pollWait)
	defer cancel()
	query := feed.Query()
	query.Set("cursor", feed.Cursor)
	if feed.FromBlock != 0 {
		query.Set("from_block", strconv.FormatInt(feed.FromBlock, 10))
	}
	query.Set("limit", strconv.Itoa(httpx.MaxPageSize))
	query.Set("wait", pollWait.String())
	var page MessagePage
	return &page, c.Do(ctx, http.MethodGet, "/v1/events/messages?"+query.Encode(), nil, &page)
}

// Feed yields each message once, in order, and rides out outages of any length. An error is the last that it
// yields: that of ctx, or a Problem such as invalid_cursor.
func (s *Session) Feed(ctx context.Context, feed Feed) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for feed, failures := feed, 0; ctx.Err() == nil; {
			page, err := s.client.Messages(ctx, feed)
			if problem.IsTemporary(err) {
				failures++
				sleep.For(ctx, backoff.After(failures))
				continue
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page.Items {
				if !yield(&page.Items[i], nil) {
					return
				}
			}
			feed.Cursor, failures = page.Cursor, 0
		}
		yield(nil, ctx.Err())
	}
}

// Emitted holds the args of one transaction's events. Save the message's cursor once all are handled.
type Emitted[Args any] struct {
	Events  []Args
	Message *Message
}

// Events is Session.Feed for the events of one name that one contract emitted.
func Events[Args any](
	ctx context.Context, s *Session, contract, name string, feed Feed,
) iter.Seq2[Emitted[Args], error] {
	feed.Types, feed.Contracts, feed.Events = []string{ApplyTrx}, []string{contract}, []string{name}
	return func(yield func(Emitted[Args], error) bool) {
		for message, err := range s.Feed(ctx, feed) {
			emitted := Emitted[Args]{Message: message}
			if err == nil {
				emitted.Events, err = decodeEvents[Args](message.Events(contract, name))
			}
			if !yield(emitted, err) || err != nil {
				return
			}
		}
	}
}

func decodeEvents[Args any](events iter.Seq[Event]) (decoded []Args, err error) {
	for event := range events {
		var args Args
		if err := Decode(event.Args, &args); err != nil {
			return nil, err
		}
		decoded = append(decoded, args)
	}
	return decoded, nil
}
