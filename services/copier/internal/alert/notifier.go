package alert

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/copier/internal/seal"
	"github.com/indenture/indenture/services/copier/internal/store"
)

const (
	pageSize = 500
	// An owner's share of the posts is small, so that its slow receivers delay nobody else.
	maxPosts      = 512
	maxOwnerPosts = 4
	// turn bounds the posts of one claim, and the lease outlasts it.
	turn       = webhook.Timeout
	lease      = turn + 10*time.Second
	maxBackOff = 5 * time.Minute
)

// Target is where a follow's alerts go. It is stored only sealed.
type Target struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

// sealedFor keeps a sealed target from being opened as the follow's agent key, or the other way.
func sealedFor(followID string) string { return followID + "/webhook" }

// Seal encrypts a target for a follow.
func (t Target) Seal(box *seal.Box, followID string) []byte {
	return box.Seal(sealedFor(followID), string(jsonx.MustMarshal(t)))
}

// Notifier compares each follow's alerts with those that its webhook knows of, and posts the
// differences. So it needs no queue, and any replica can do it.
type Notifier struct {
	Store    *store.Store
	Box      *seal.Box
	Guard    *netguard.Guard
	Revoked  func(ctx context.Context, accounts []string) (map[string]bool, error)
	Interval time.Duration
	Now      func() time.Time
	Log      *slog.Logger

	posting sync.WaitGroup
	mutex   sync.Mutex
	posts   int
	byOwner map[string]int
}

// Run posts until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	n.byOwner = map[string]int{}
	defer n.posting.Wait()
	for failing := false; sleep.For(ctx, n.Interval); {
		err := n.survey(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			n.Log.Warn("cannot look for alerts to post", "error", err)
		}
		failing = err != nil
	}
}

func (n *Notifier) survey(ctx context.Context) error {
	for after := int64(0); ; {
		due, err := n.Store.DueWebhooks(ctx, after, pageSize)
		if err != nil {
			return err
		}
		for _, w := range due {
			if err := n.consider(ctx, w); err != nil {
				return err
			}
			after = w.Follow.Num
		}
		if len(due) < pageSize {
			return nil
		}
	}
}

// message is the body of a post.
type message struct {
	Type   string `json:"type"`
	Follow string `json:"follow"`
	Alert
}

const (
	typeRaised  = "alert.raised"
	typeCleared = "alert.cleared"
)

// same ignores the detail, whose figures change while an alert lasts.
func (a Alert) same(other Alert) bool {
	return a.Code == other.Code && a.Market == other.Market && a.Time.Equal(other.Time)
}

// differences returns the messages that lead from what was told to what is. Something that happened
// is not cleared, but dropped from what was told.
func differences(followID string, told, current []Alert) (messages []message, kept []Alert) {
	for _, alert := range told {
		lasts := slices.ContainsFunc(current, alert.same)
		if lasts || alert.Time.IsZero() {
			kept = append(kept, alert)
		}
		if !lasts && alert.Time.IsZero() {
			messages = append(messages, message{typeCleared, followID, alert})
		}
	}
	for _, alert := range current {
		if !slices.ContainsFunc(told, alert.same) {
			messages = append(messages, message{typeRaised, followID, alert})
		}
	}
	return messages, kept
}

func (n *Notifier) consider(ctx context.Context, w *store.Webhook) error {
	f := w.Follow
	var told []Alert
	if err := jsonx.Unmarshal(w.Told, &told); err != nil {
		return err
	}
	messages, told := differences(f.ID, told, Of(f, n.Now()))
	if len(messages) == 0 {
		if f.Working() {
			return nil
		}
		return n.Store.RestWebhook(ctx, w)
	}
	// Whoever stole an account's key may have set the webhook. The engine removes it at its next turn.
	owners, _ := n.Revoked(ctx, []string{f.Owner}) // an alert about a silent ledger must get out
	if owners[f.Owner] {
		return nil
	}
	if admitted := n.enter(f.Owner); !admitted {
		return nil
	}
	n.posting.Go(func() {
		defer n.leave(f.Owner)
		if err := n.deliver(ctx, w, told, messages); err != nil && ctx.Err() == nil {
			n.Log.Warn("cannot store what a webhook was told", "follow", f.ID, "error", err)
		}
	})
	return nil
}

func (n *Notifier) enter(owner string) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.posts >= maxPosts || n.byOwner[owner] >= maxOwnerPosts {
		return false
	}
	n.posts++
	n.byOwner[owner]++
	return true
}

func (n *Notifier) leave(owner string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.posts--
	n.byOwner[owner]--
	if n.byOwner[owner] == 0 {
		delete(n.byOwner, owner)
	}
}

func (n *Notifier) deliver(ctx context.Context, w *store.Webhook, told []Alert, messages []message) error {
	if claimed, err := n.Store.ClaimWebhook(ctx, w, lease); !claimed {
		return err
	}
	sent, err := n.post(ctx, w, messages)
	for _, m := range messages[:sent] {
		told = slices.DeleteFunc(told, m.same)
		if m.Type == typeRaised {
			told = append(told, m.Alert)
		}
	}
	w.Told, w.Delivered = jsonx.MustMarshal(told), w.Delivered+int64(sent)
	var lastError string
	var wait time.Duration
	if err == nil {
		w.Failures = 0
	} else if ctx.Err() == nil {
		lastError = strings.ToValidUTF8(fmt.Sprintf("%.400s", err), "")
		wait = sleep.Backoff{First: time.Second, Longest: maxBackOff}.After(w.Failures + 1)
		if refusal, ok := errors.AsType[*webhook.Refusal](err); ok {
			wait = max(wait, refusal.RetryAfter)
		}
		w.Failures++
	}
	// What was delivered just before a shutdown is stored too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return n.Store.ReleaseWebhook(ctx, w, lastError, wait)
}

// post sends messages in order, and returns how many the receiver took.
func (n *Notifier) post(ctx context.Context, w *store.Webhook, messages []message) (sent int, err error) {
	var target Target
	opened, err := n.Box.Open(sealedFor(w.Follow.ID), w.Sealed)
	if err != nil || jsonx.Unmarshal([]byte(opened), &target) != nil {
		return 0, errors.New("it was sealed with another copier.secret; restore that, or set the webhook again")
	}
	sender, err := webhook.Open(n.Guard, target.URL, target.Secret, n.Now)
	if err != nil {
		return 0, err
	}
	defer sender.Close()
	ctx, cancel := context.WithTimeout(ctx, turn)
	defer cancel()
	for i, m := range messages {
		// The count tells an alert from the last time that it was raised, and the rest one message from
		// another that took its place before it was delivered.
		id := sha256.Sum256(fmt.Appendln(nil, w.Sealed, w.Delivered+int64(i), m.Type, m.Code, m.Market,
			m.Time.UnixNano()))
		if err := sender.Post(ctx, fmt.Sprintf("alert_%x", id[:16]), jsonx.MustMarshal(m)); err != nil {
			return i, err
		}
	}
	return len(messages), nil
}
