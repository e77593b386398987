package native

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

func BenchmarkRun(b *testing.B) {
	r, target := newRig(b), hosttest.Child(unruly.SDK)
	r.Result(target, "init", "{}")
	for _, size := range []int{1, 50} {
		b.Run(fmt.Sprint("calls=", size), func(b *testing.B) {
			calls := slices.Repeat([]contract.Call{hosttest.Call("add", `{"key":"n"}`)}, size)
			b.ReportAllocs()
			b.SetParallelism(16)
			b.RunParallel(func(pb *testing.PB) {
				for session := hosttest.NewSession(); pb.Next(); session.Outcomes = session.Outcomes[:0] {
					run := contract.Run{Calls: calls, Values: []contract.Item{{Key: "n"}}, Session: session}
					if err := r.Run(context.Background(), target, run); err != nil {
						b.Error(err)
					}
				}
			})
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}

// BenchmarkEncoding compares the JSON that this package writes by hand with the library's, which must be equal.
func BenchmarkEncoding(b *testing.B) {
	value := jsonx.Raw(`{"to":"bob","amount":"12.50","symbol":"USD","memo":"invoice 2041"}`)
	delivery := &protocol.Delivery{
		ID: strings.Repeat("a", protocol.IDLength), Values: []contract.Item{{Key: "n", Value: value}},
		Calls: slices.Repeat([]contract.Call{hosttest.Call("transfer", string(value))}, 50),
	}
	session := hosttest.NewSession()
	for i := range 50 {
		session.State[fmt.Sprint(i)] = value
	}
	got, _ := read(b.Context(), session, "unruly", &message{Get: []ledger.Key{{Key: "1"}, {Key: "2"}}})
	ranged, _ := read(b.Context(), session, "unruly", &message{Range: &rangeQuery{}})
	items, _ := session.Range(b.Context(), ledger.Range{}, 100)
	type values struct {
		Values []jsonx.Raw `json:"values"`
	}
	type page struct {
		Items []contract.Item `json:"items"`
		Next  *string         `json:"next"`
	}
	for _, encoding := range []struct {
		name    string
		byHand  func([]byte) []byte
		asValue func() any
	}{
		{"line", func(b []byte) []byte { return appendLine(b, delivery) }, func() any { return lineOf(delivery) }},
		{"get", got.append, func() any { return &values{[]jsonx.Raw{value, value}} }},
		{"range", ranged.append, func() any { return &page{Items: items} }},
	} {
		buffer := encoding.byHand(nil)
		if want := appendJSONLine(nil, encoding.asValue()); !bytes.Equal(buffer, want) {
			b.Fatalf("\n got %s\nwant %s", buffer, want)
		}
		b.Run(encoding.name+"/hand", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				buffer = encoding.byHand(buffer[:0])
			}
		})
		b.Run(encoding.name+"/library", func(b *testing.B) {
			b.ReportAllocs()
			var out bytes.Buffer
			for b.Loop() {
				out.Reset()
				_ = json.MarshalWrite(&out, encoding.asValue())
			}
		})
	}
}

func lineOf(d *protocol.Delivery) any {
	type call struct {
		Token  string      `json:"token"`
		ID     ledger.Hash `json:"id"`
		Code   string      `json:"code"`
		Action string      `json:"action"`
		Sender string      `json:"sender"`
		Args   jsonx.Raw   `json:"args"`
		Time   string      `json:"time"`
		Seed   ledger.Hash `json:"seed"`
	}
	var line struct {
		Calls  []call               `json:"calls"`
		Values map[string]jsonx.Raw `json:"values"`
	}
	line.Calls, line.Values = make([]call, len(d.Calls)), map[string]jsonx.Raw{}
	for i, c := range d.Calls {
		at := c.Time.UTC().Format("2006-01-02T15:04:05.000000Z")
		line.Calls[i] = call{d.ID + strconv.Itoa(i), c.TransactionID, c.Code, c.Action, c.Sender, c.Args, at, c.Seed}
	}
	for _, item := range d.Values {
		line.Values[item.Key] = item.Value
	}
	return &line
}
