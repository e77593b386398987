package rules_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
)

func fillAt(offset time.Duration, hash, part string) *rules.Fill {
	return &rules.Fill{Time: start.Add(offset), Hash: hash, Part: part, Market: "A", Side: rules.Buy}
}

func TestFillIsKnownByItsHashInAnyCaseAndItsPart(t *testing.T) {
	window := rules.NewWindow(time.Hour, time.Time{}, time.Time{})
	otherLeg := fillAt(0, "0xab", "1")
	otherLeg.Side = rules.Sell
	for i, c := range []struct {
		fill *rules.Fill
		want rules.Verdict
	}{
		{fillAt(0, "0xab", "1"), rules.Fresh},
		{fillAt(0, "0xAB", "1"), rules.Repeated},
		{fillAt(0, "0xab", "2"), rules.Fresh},
		{otherLeg, rules.Fresh},
		{fillAt(2*time.Hour, "0xcd", "1"), rules.Fresh},
		{fillAt(time.Hour, "0xef", "1"), rules.Fresh}, // late, and just inside
		{fillAt(time.Hour-time.Millisecond, "0xef", "1"), rules.OutsideWindow},
		{fillAt(0, "0xab", "1"), rules.OutsideWindow},
	} {
		if got := window.Admit(c.fill); got != c.want {
			t.Errorf("fill %d: got %d, want %d", i, got, c.want)
		}
	}
}

func TestWindowEvictsGraduallyByItsCursor(t *testing.T) {
	window := rules.NewWindow(time.Hour, time.Time{}, time.Time{})
	for i := range 1000 {
		window.Admit(fillAt(0, "old", strconv.Itoa(i)))
	}
	for i := range 300 {
		before := window.Len()
		window.Admit(fillAt(2*time.Hour, "new", strconv.Itoa(i)))
		if before-window.Len() > 3 {
			t.Fatalf("one fill took the window from %d keys to %d", before, window.Len())
		}
	}
	if window.Len() != 300 {
		t.Errorf("%d keys are left", window.Len())
	}
}

func TestWindowIsBoundedHoweverFastTheLeaderTrades(t *testing.T) {
	window := rules.NewWindow(time.Hour, time.Time{}, time.Time{})
	for i := range rules.MaxSeen + 1000 {
		window.Admit(fillAt(time.Duration(i)*time.Millisecond, "", ""))
	}
	if verdict := window.Admit(fillAt(0, "", "")); window.Len() > rules.MaxSeen || verdict != rules.OutsideWindow {
		t.Errorf("%d keys, and an evicted one is judged %d", window.Len(), verdict)
	}
}
