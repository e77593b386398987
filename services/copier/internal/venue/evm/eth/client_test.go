package eth

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// node answers in place of the network.
type node func(request *http.Request) (status int, body string, err error)

func (n node) RoundTrip(request *http.Request) (*http.Response, error) {
	status, body, err := n(request)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func clientOf(t *testing.T, perSecond int, answer node) *Client {
	client, err := NewClient("https://user:SECRET1@secret2.node.invalid/v3/SECRET3?key=SECRET4", perSecond)
	if err != nil {
		t.Fatal(err)
	}
	client.http.Transport = answer
	return client
}

func refusal(code int, message string) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, code, message)
}

func TestNoErrorHoldsThePartsOfTheURL(t *testing.T) {
	const echo = "SECRET1 secret2.node.invalid /v3/SECRET3 key SECRET4"
	for name, answer := range map[string]node{
		"no connection": func(*http.Request) (int, string, error) { return 0, "", fmt.Errorf("lookup %s", echo) },
		"a refusal":     func(*http.Request) (int, string, error) { return 200, refusal(-32000, echo), nil },
		"a page":        func(*http.Request) (int, string, error) { return 404, echo, nil },
		"a bad result":  func(*http.Request) (int, string, error) { return 200, `{"result":"` + echo + `"}`, nil },
	} {
		_, err := clientOf(t, 1000, answer).ChainID(t.Context())
		if problem.StatusOf(err) != http.StatusServiceUnavailable ||
			strings.Contains(strings.ToLower(err.Error()), "secret") {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, url := range []string{"wss://node.invalid/SECRET", "node.invalid/SECRET", "http://SECRET/%zz"} {
		if _, err := NewClient(url, 10); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestNoSecondHasMoreRequestsThanTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		client := clientOf(t, 25, func(*http.Request) (int, string, error) {
			times = append(times, time.Now())
			return 200, `{"result":"0x1"}`, nil
		})
		for range 200 {
			if _, err := client.ChainID(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		for i := range times[25:] {
			if span := times[i+25].Sub(times[i]); span < time.Second {
				t.Fatalf("26 requests in %s", span)
			}
		}
	})
}

func TestAProvidersRateLimitPausesAndServesThePatientFirst(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		pauses bool
	}{
		{429, "", true},
		{200, refusal(429, "Your app has exceeded its compute units per second capacity"), true},
		{200, refusal(-32012, "credits limited to 6000/sec"), true},
		{200, refusal(-32005, "query returned more than 10000 results"), false},
		{200, refusal(3, "execution reverted: rate too high"), false},
	} {
		synctest.Test(t, func(t *testing.T) {
			requests := 0
			client := clientOf(t, 25, func(*http.Request) (int, string, error) {
				requests++
				return c.status, c.body, nil
			})
			_, err := client.ChainID(t.Context())
			_, _ = client.Waiting(time.Second / 2).ChainID(t.Context())
			if Refused(err) == c.pauses || (requests == 1) != c.pauses {
				t.Errorf("%d %s: %v, and %d requests", c.status, c.body, err, requests)
			}
			before := requests
			_, _ = client.Waiting(5 * time.Second).ChainID(t.Context())
			if requests != before+1 {
				t.Error("a patient request was not sent")
			}
		})
	}
}

// logNode has so many logs in each block, and answers for a range as limit says.
func logNode(perBlock int, requests *int, limit func(blocks int, logs []Log) (int, string)) node {
	return func(r *http.Request) (int, string, error) {
		var request struct {
			Params []map[string]jsonx.Raw `json:"params"`
		}
		var first, last Number
		body, _ := io.ReadAll(r.Body)
		_ = jsonx.Unmarshal(body, &request)
		_ = jsonx.Unmarshal(request.Params[0]["fromBlock"], &first)
		_ = jsonx.Unmarshal(request.Params[0]["toBlock"], &last)
		var logs []Log
		for block := first; block <= last; block++ {
			for index := range perBlock {
				logs = append(logs, Log{BlockNumber: block, Index: Number(index)})
			}
		}
		*requests++
		status, reply := limit(int(last-first+1), logs)
		return status, reply, nil
	}
}

func TestScanningReadsEachLogOnceWithinAnyLimit(t *testing.T) {
	result := func(logs []Log) string {
		var members []string
		for _, log := range logs {
			members = append(members,
				fmt.Sprintf(`{"blockNumber":"0x%x","logIndex":"0x%x"}`, log.BlockNumber, log.Index))
		}
		return `{"result":[` + strings.Join(members, ",") + `]}`
	}
	refuseOver := func(most, status int, body string) func(int, []Log) (int, string) {
		return func(blocks int, logs []Log) (int, string) {
			if blocks > most {
				return status, body
			}
			return 200, result(logs)
		}
	}
	const blocks = 200
	for name, c := range map[string]struct {
		perBlock, mostRequests int
		limit                  func(int, []Log) (int, string)
	}{
		"none":      {1, 4, refuseOver(blocks, 0, "")},
		"a range":   {1, 80, refuseOver(10, 400, refusal(-32600, "up to a 10 block range"))},
		"one block": {1, 440, refuseOver(1, 413, "")},
		"results, unsaid": {101, 12, func(_ int, logs []Log) (int, string) {
			return 200, result(logs[:min(len(logs), maxLogs)])
		}},
	} {
		requests, read := 0, 0
		client, scanner := clientOf(t, 1e6, logNode(c.perBlock, &requests, c.limit)), NewScanner(100)
		for first := Number(0); first < blocks; {
			logs, end, err := scanner.Scan(t.Context(), client, first, blocks-1, nil, nil) // both filters match all
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for _, log := range logs {
				if int(log.BlockNumber)*c.perBlock+int(log.Index) != read {
					t.Fatalf("%s: log %d is %+v", name, read, log)
				}
				read++
			}
			first = end + 1
		}
		if read != blocks*c.perBlock || requests > c.mostRequests {
			t.Errorf("%s: %d logs in %d requests", name, read, requests)
		}
	}
	client := clientOf(t, 1e6, logNode(1, new(int), refuseOver(0, 200, refusal(-32701, "specify an address"))))
	if _, _, err := NewScanner(100).Scan(t.Context(), client, 0, 99, nil); !Refused(err) {
		t.Errorf("a node that refuses every range: %v", err)
	}
}
