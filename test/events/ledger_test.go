// Package events_test checks the feed of a running ledger, on every transport, against its blocks.
package events_test

import (
	"bufio"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func number(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }

func head(c *stacktest.Client) int64 {
	return number(c.Get("/v1/ledger").Want(http.StatusOK).Field("head.block_num"))
}

// as returns a client that reports to a subtest.
func as(t testing.TB, c *stacktest.Client) *stacktest.Client {
	client := stacktest.NewClient(t, c.URL, c.Key)
	client.Name = c.Name
	return client
}

func transferArgs(to string) map[string]string {
	return map[string]string{"to": to, "amount": "0.01", "symbol": "EUR"}
}

func transfer(from *stacktest.Client, to string) (id string, block int64) {
	receipt := from.Call("token", "transfer", transferArgs(to)).Want(http.StatusOK)
	return receipt.Field("id"), number(receipt.Field("block_num"))
}

func metric(t testing.TB, p *stacktest.Process, name string) (sum float64) {
	response, err := http.Get(p.MetricsURL)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Text(); strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			sum += must(strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64))
		}
	}
	return sum
}
