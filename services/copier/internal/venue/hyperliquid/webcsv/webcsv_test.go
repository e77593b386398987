package webcsv_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/services/copier/hyperliquidtest"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid/webcsv"
)

const export = webcsv.Header + `
11/8/2025 - 19:31:18,BTC,Open Long,107376,0.25,26844,12.08,-12.08
11/8/2025 - 19:31:18,BTC,Open Long,107376,0.25,26844,12.08,-12.08
11/9/2025 - 04:50:53,SPCX (xyz),Open Short,222.225,40.5,9000.1125,0.81,-0.81
11/10/2025 - 09:05:00,HYPE/USDC,Buy,40.5,10,405,0.004,-0.162
11/13/2025 - 13:05:57,BTC,Close Long (Price Improved),108000.5,0.5,54000.25,24.3,287.95
11/23/2025 - 18:58:07,SPCX (xyz),Short > Long,230.5,50.5,11640.25,1.05,-336.1875
`

const exportFills = `11-08 19:31:18 BTC buy 0.25 at 107376 from 0 for 0
11-08 19:31:18 BTC buy 0.25 at 107376 from 0.25 for 0
11-09 04:50:53 xyz:SPCX sell 40.5 at 222.225 from 0 for 0
11-10 09:05:00 HYPE/USDC buy 10 at 40.5 from 0 for 0
11-13 13:05:57 BTC sell 0.5 at 108000.5 from 0.5 for 312.25
11-23 18:58:07 xyz:SPCX buy 50.5 at 230.5 from -40.5 for -335.1375`

// read gives a line for each fill and each note, or the error.
func read(content string, order webcsv.DateOrder) string {
	history, err := webcsv.Parse([]byte(content), order)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, f := range history.Fills {
		lines = append(lines, fmt.Sprintf("%s %s %s %s at %s from %s for %s",
			f.Time.Format("01-02 15:04:05"), f.Market, f.Side, f.Size, f.Price, f.Start, f.Profit))
	}
	return strings.Join(append(lines, history.Notes...), "\n")
}

func TestAnExportReadsTheSameHoweverItWasSaved(t *testing.T) {
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(export) }
	rows := slices.Collect(strings.Lines(export))
	newestFirst := slices.Clone(rows)
	slices.Reverse(newestFirst[1:])
	for name, content := range map[string]string{
		"as exported":       export,
		"newest first":      strings.Join(newestFirst, ""),
		"CRLF, empty rows":  replaced("\n", "\r\n,,,,,,,\r\n"),
		"a title and tabs":  "My trades\n\n" + replaced(",", "\t"),
		"decimal commas":    "sep=;\n" + replaced(",", ";", ".", ","),
		"thousands":         replaced(",107376,", `,"$107,376.00",`, ",-12.08", ",(12.08)"),
		"other letter case": replaced("closedPnl", "Closed PnL", "Open Long", "OPEN LONG", "BTC,Close", "btc ,Close"),
		"a liquidation":     replaced("Close Long", "Market Order Liquidation: Close Long"),
		"deleveraging":      replaced("Close Long (Price Improved)", "Auto-Deleveraging"),
		"a token alone":     replaced("HYPE/USDC", "HYPE"),
		"profit before fees": replaced("-12.08", "0", "-0.81", "0", "-0.162", "0",
			"287.95", "312.25", "-336.1875", "-335.1375"),
		"other times": replaced("11/8/2025 - 19:31:18", "2025-11-08T20:31:18+01:00",
			"11/9/2025 - 04:50:53", "1762663853000", "11/13/2025 - 13:05:57", "11/13/25 1:05:57 pm"),
		"the day first": replaced("11/8/", "08.11.", "11/9/", "09.11.", "11/10/", "10.11.", "11/13/", "13.11.",
			"11/23/", "23.11."),
		"exports that overlap": strings.Join(slices.Concat(rows[:5], []string{"\uFEFF"}, newestFirst), ""),
	} {
		if got := read(content, ""); got != exportFills {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestTheOrderOfDatesIsNeverGuessedSilently(t *testing.T) {
	for _, c := range []struct {
		dates string
		order webcsv.DateOrder
		want  string
	}{
		{"11/8/2025", "",
			`"11/8/2025 - 10:00:00" is read as 8 November 2025; for 11 August 2025, give --dates day-first`},
		{"11/8/2025", webcsv.DayFirst, "08-11 10:00:00"},
		{"11/08/2025", "", "may be 8 November 2025 or 11 August 2025; give --dates"},
		{"11/08/2025", webcsv.MonthFirst, "11-08 10:00:00"},
		{"11/8/2025 13/8/2025", "", "08-11 10:00:00"},
		{"11/8/2025 12/8/2025 1/9/2025", "", "08-11 10:00:00"}, // only so are the rows in order
		{"11/13/2025 13/11/2025", "", "line 3: time must be"},
	} {
		content := webcsv.Header
		for date := range strings.FieldsSeq(c.dates) {
			content += "\n" + date + " - 10:00:00,ETH,Open Long,1,1,1,0,0"
		}
		if got := read(content, c.order); !strings.Contains(got, c.want) {
			t.Errorf("%s, %q:\n%s", c.dates, c.order, got)
		}
	}
}

func TestPositionsAreFoundFromTheDirections(t *testing.T) {
	for trades, want := range map[string]string{
		"Open Long 1,Close Long 6,Open Short 2":    "[5 6 0] inferred",
		"Long > Short 3,Close Short 1,Open Long 1": "[2 -1 0] inferred",
		"Long > Short 3":                         "[1.5] inferred",
		"Open Short 2,Settlement 2,Open Long 1":  "[0 -2 0] ",
		"Open Long 2,Open Short 1,Close Short 1": "[0 0 -1] missing",
	} {
		content := webcsv.Header
		for trade := range strings.SplitSeq(trades, ",") {
			at := strings.LastIndex(trade, " ")
			content += fmt.Sprintf("\n11/13/2025 - 10:00:00,ETH,%s,1,%s,,0,0", trade[:at], trade[at:])
		}
		history, err := webcsv.Parse([]byte(content), "")
		if err != nil {
			t.Fatal(err)
		}
		var starts []string
		for _, fill := range history.Fills {
			starts = append(starts, fill.Start.String())
		}
		wantStarts, wantNote, _ := strings.Cut(want, "] ")
		notes := strings.Join(history.Notes, "")
		if fmt.Sprint(starts) != wantStarts+"]" || !strings.Contains(notes, wantNote) || wantNote == "" && notes != "" {
			t.Errorf("%s: %v, %q", trades, starts, notes)
		}
	}
}

func TestABadRowIsNamed(t *testing.T) {
	for row, want := range map[string]string{
		"1762630278,ETH,Open Long,1,1,1,0,0":                   "time 1762630278 is in seconds",
		"1762630278.5,ETH,Open Long,1,1,1,0,0":                 "time 1762630278 is in seconds",
		"11/13/2025,ETH,Open Long,1,1,1,0,0":                   "time must be a date and a time",
		"11/13/2025 - 10:00:00,ETH,Hold,1,1,1,0,0":             "dir must be",
		"11/13/2025 - 10:00:00,,Open Long,1,1,1,0,0":           "coin: ",
		"11/13/2025 - 10:00:00,ETH,Open Long,n/a,1,1,0,0":      `px: "n/a" is not a number`,
		`11/13/2025 - 10:00:00,ETH,Open Long,"1,5",1,1,0,0`:    `px: "1,5" is not a number`,
		"11/13/2025 - 10:00:00,ETH,Open Long,,1,1,0,0":         "px and sz must be above 0",
		"11/13/2025 - 10:00:00,ETH,Open Long,3000,0.01,42,0,0": "px × sz is 30, but ntl is 42",
		"11/13/2025 - 10:00:00,ETH,Open Long,3,000,1,3000,0,0": "it has 9 cells, and the header 8",
		"11/13/2025 - 10:00:00,ETH":                            "it has 2 cells",
		"time,coin,px,sz,ntl,fee,closedPnl":                    "the header lacks the column dir",
	} {
		if got := read(export+row, ""); !strings.HasPrefix(got, "line 8: "+want) {
			t.Errorf("%s: %s", row, got)
		}
	}
}

// The recordings have the positions that an export leaves out, so they can check the ones found.
func TestRecordedFillsGetTheirRealPositionsBack(t *testing.T) {
	checked := 0
	for _, name := range hyperliquidtest.LeaderRecordings {
		fills, err := hyperliquid.ParseFills(hyperliquidtest.Recording(t, name))
		if err != nil {
			t.Fatal(err)
		}
		content, wasFlat := webcsv.Header, map[string]bool{}
		for _, f := range fills {
			content += fmt.Sprintf("\n%s,%s,%s,%s,%s,,0,0",
				f.Time.Format("1/2/2006 - 15:04:05"), f.Market, dir(&f), f.Price, f.Size)
			wasFlat[f.Market] = wasFlat[f.Market] || f.Start.IsZero() || f.End().IsZero()
		}
		history, err := webcsv.Parse([]byte(content), "")
		if err != nil || len(history.Fills) != len(fills) {
			t.Fatal(name, err)
		}
		for i, f := range fills {
			if !wasFlat[f.Market] {
				continue
			}
			checked++
			if got := history.Fills[i]; !got.Start.Equal(f.Start) || got.Side != f.Side {
				t.Fatalf("%s: got %+v for %+v", name, got, f)
			}
		}
	}
	if checked < 1000 {
		t.Errorf("only %d fills were checked", checked)
	}
}

func dir(f *rules.Fill) string {
	kind := map[int]string{1: "Long", -1: "Short"}
	switch before, after := f.Start.Sign(), f.End().Sign(); {
	case before*after < 0:
		return kind[before] + " > " + kind[after]
	case f.Start.Abs().Less(f.End().Abs()):
		return "Open " + kind[after]
	default:
		return "Close " + kind[before]
	}
}

func FuzzParse(f *testing.F) {
	f.Add(export)
	f.Add("x\n" + strings.NewReplacer(",", ";", ".", ",", "11/", "1.").Replace(export) + export)
	f.Fuzz(func(t *testing.T, content string) {
		history, err := webcsv.Parse([]byte(content), "")
		if err != nil {
			return
		}
		keys := map[rules.Key]bool{}
		for _, fill := range history.Fills {
			if keys[fill.Key()] || fill.Side == "" || fill.Size.Sign() <= 0 {
				t.Errorf("a fill is repeated or incomplete: %+v", fill)
			}
			keys[fill.Key()] = true
		}
	})
}
