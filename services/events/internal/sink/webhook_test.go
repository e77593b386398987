package sink_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/events/internal/sink"
)

// dialled sends to a name that resolves as given, and returns the addresses that the guard let
// through. Both the resolver and the dialer are injected, so nothing leaves the process.
func dialled(t *testing.T, allowed []string, resolved ...string) (addresses []string) {
	sinks := newSinks(t, allowed...)
	sinks.Guard.Lookup = func(context.Context, string, string) (found []netip.Addr, _ error) {
		for _, text := range resolved {
			found = append(found, netip.MustParseAddr(text))
		}
		return found, nil
	}
	sinks.Guard.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		addresses = append(addresses, address)
		return nil, errors.New("not dialled")
	}
	out := open(t, sinks, newDelivery(sink.Target{Type: sink.TypeWebhook, URL: "http://hook.example/?token=hidden"}))
	if _, err := out.Send(t.Context(), items(t)[:1]); err == nil || strings.Contains(err.Error(), "hidden") {
		t.Errorf("%v: got %v", resolved, err)
	}
	return addresses
}

func TestTheGuardDialsNoPrivateOrLinkLocalAddress(t *testing.T) {
	for _, address := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
		"224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1%eth0", "fd00::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1",
		"2002:a00:1::",
	} {
		if got := dialled(t, nil, address); got != nil {
			t.Errorf("%s: dialled %v", address, got)
		}
	}
}

func TestTheGuardDialsTheVeryAddressesThatItAllows(t *testing.T) {
	got := dialled(t, []string{"10.1.0.0/16", " 192.168.1.1"}, "10.2.0.1", "203.0.113.7", "10.1.2.3",
		"::ffff:192.168.1.1", "192.168.1.2", "2001:db8::1")
	if want := []string{"203.0.113.7:80", "10.1.2.3:80", "192.168.1.1:80", "[2001:db8::1]:80"}; !slices.Equal(got,
		want) {
		t.Errorf("dialled %v, want %v", got, want)
	}
}

func TestAWebhookIsSignedAndCountsOnlyA2xx(t *testing.T) {
	type request struct {
		header http.Header
		body   []byte
	}
	requests, statuses := make(chan request, 2), make(chan int, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{r.Header, body}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(<-statuses)
	}))
	defer receiver.Close()

	for _, test := range []struct {
		batch, status int
		id, field     string
	}{
		{1, http.StatusInternalServerError, "FIRST_1-0_BLOCK", "message_id"},
		{1, http.StatusTemporaryRedirect, "FIRST_1-0_BLOCK", "message_id"},
		{1, http.StatusNoContent, "FIRST_1-0_BLOCK", "message_id"},
		{3, http.StatusOK, "FIRST_1-0_BLOCK_1-2_BLOCK_3", "items.0.message_id"},
	} {
		delivery := newDelivery(sink.Target{Type: sink.TypeWebhook, URL: receiver.URL, BatchSize: test.batch})
		statuses <- test.status
		if _, err := open(t, newSinks(t, "localhost"), delivery).Send(t.Context(),
			items(t)[:test.batch]); (err == nil) != (test.status < 300) {
			t.Errorf("%v: got %v", test, err)
		}
		got := <-requests
		verifier, _ := webhooks.NewWebhook(delivery.Secret)
		// The ids hold the start of the block's, which differs between two histories.
		test.id = strings.ReplaceAll(test.id, "BLOCK", stacktest.Field(items(t)[4].Data, "id")[:8])
		if err := verifier.Verify(got.body, got.header); err != nil || got.header.Get("Webhook-Id") != test.id ||
			stacktest.Field(got.body, test.field) != "1-0" {
			t.Errorf("%v: got %v, %v, %s", test, err, got.header, got.body)
		}
	}
}

func TestARefusalCarriesItsRetryAfter(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", r.URL.Path[1:])
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer receiver.Close()
	sinks := newSinks(t, "localhost")
	sinks.Now = func() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "3601": time.Hour, "99999999999999999999": time.Hour,
		"Tue, 01 Jan 2030 12:00:30 GMT": 30 * time.Second, "Tue, 01 Jan 2030 11:00:00 GMT": 0,
	} {
		_, err := open(t, sinks, newDelivery(sink.Target{Type: sink.TypeWebhook, URL: receiver.URL + "/" + header})).
			Send(t.Context(), items(t)[:1])
		if refusal, ok := errors.AsType[*webhook.Refusal](err); !ok || refusal.RetryAfter != want {
			t.Errorf("%q: got %#v, want %s", header, err, want)
		}
	}
}
