package client

import (
	"math/big"
	"testing"
	"time"
)

func TestAConditionIsSpelledByItsValue(t *testing.T) {
	for want, condition := range map[string]Condition{
		`eq.<a&b>`:                     Where("f", "eq", new("<a&b>")),
		`gt.21000000`:                  Where("f", "gt", 21e6),
		`lt.1208925819614629174706176`: Where("f", "lt", new(big.Int).Lsh(big.NewInt(1), 80)),
		`in.("a","b\"")`:               Where("f", "in", []string{"a", `b"`}),
		`is.null`:                      Where("f", "is", (*string)(nil)),
		`gte.2030-01-02T00:00:00Z`:     Where("f", "gte", new(time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))),
		``:                             Where("f", "eq", struct{}{}),
	} {
		query, err := Selection{Where: []Condition{condition}}.query()
		if got := query.Get(`"f"`); got != want || (err != nil) != (want == "") {
			t.Errorf("got %s, want %s: %v", got, want, err)
		}
	}
}

func TestSumsAreNotReadAsEmptyRecords(t *testing.T) {
	for _, err := range Collection[Record[any]](t.Context(), nil, "c", "n", Selection{Select: []string{"count()"}}) {
		if err != nil {
			return
		}
	}
	t.Error("it was not refused")
}
