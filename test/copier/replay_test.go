package copier_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/copier/hyperliquidtest"
)

func replay(t *testing.T, content string, flags ...string) (string, error) {
	path := filepath.Join(t.TempDir(), "fills.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(stacktest.Binary(t), append([]string{
		"copier", "replay", path, "--leader-equity", "100000", "--follower-equity", "10000",
	}, flags...)...).CombinedOutput()
	return string(output), err
}

const fills = `[
{"coin":"ETH","px":"3000","sz":"1","side":"B","time":1000,"startPosition":"0","hash":"0xab","oid":1,"tid":9007199254740993},
{"coin":"ETH","px":"3000","sz":"1","side":"B","time":1000,"startPosition":"0","hash":"0xAB","oid":1,"tid":9007199254740993},
{"coin":"ETH","px":"3000","sz":"0.01","side":"B","time":1000,"startPosition":"1","hash":"0xab","oid":1,"tid":2},
{"coin":"xyz:CL","px":"70","sz":"9","side":"B","time":2000,"startPosition":"0","hash":"0x00","oid":2,"tid":3},
{"coin":"ETH","px":"3100","sz":"1.01","side":"A","time":3000,"startPosition":"1.01","hash":"0xcd","oid":3}]`

func TestReplayPrintsALineForEachDistinctFillHoweverTheFileWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fills)
	edited := strings.NewReplacer(`"ETH","px":"3100"`, `"eth ","px":3100`,
		`"oid":1,`, `"oid":"1",`, `:2000,`, `:2000.0,`).Replace(fills)
	lines := strings.ReplaceAll(strings.Trim(fills, "[]"), ",\n", "\n")
	for _, content := range []string{fills, "\uFEFF" + strings.ReplaceAll(fills, "\n", "\r\n"), utf16, edited, lines} {
		output, err := replay(t, content, "--json")
		var got []string
		for line := range strings.Lines(output) {
			for _, name := range []string{"tid", "decision", "reason", "size"} {
				got = append(got, stacktest.Field([]byte(line), name))
			}
		}
		equal(t, fmt.Sprint(got, err),
			"[9007199254740993 copied entry 0.1 2 skipped below_minimum 0 3 copied entry 0.9 null copied exit "+
				"0.1] <nil>")
	}
	output, _ := replay(t, fills, "--multiplier", "2")
	contains(t, output, "0.2 at 3000", "4 distinct fills")
}

const export = `time,coin,dir,px,sz,ntl,fee,closedPnl
11/8/2025 - 19:31:18,SPCX (xyz),Open Long,200,10,2000,0.18,-0.18
11/8/2025 - 19:31:18,SPCX (xyz),Open Long,200,10,2000,0.18,-0.18
11/9/2025 - 08:00:00,#10,Buy,0.6,100,60,0,0
11/13/2025 - 04:50:53,SPCX (xyz),Close Long (Price Improved),210,20,4200,0.38,199.62
`

func TestReplayReadsTheWebAppsCSV(t *testing.T) {
	output, err := replay(t, export, "--json")
	var got []string
	for line := range strings.Lines(output) {
		for _, name := range []string{"market", "reason", "size", "fee"} {
			got = append(got, stacktest.Field([]byte(line), name))
		}
	}
	equal(t, fmt.Sprint(got, err),
		"[xyz:SPCX entry 1 0.018 xyz:SPCX entry 1 0.018 #10 unsupported_market 0 0 xyz:SPCX exit 2 0.0378] <nil>")

	ambiguous := strings.ReplaceAll(export, "11/13/", "11/12/")
	output, _ = replay(t, ambiguous)
	contains(t, output, "2025-11-08T19:31:18Z", "is read as 8 November 2025")
	output, _ = replay(t, ambiguous, "--dates", "day-first")
	contains(t, output, "2025-08-11T19:31:18Z")
}

func TestReplayGuessesTheMarketsThatMetaLeavesOut(t *testing.T) {
	for meta, want := range map[string]string{
		`{"universe":[{"name":"BTC","szDecimals":5}]}`:               "2 at 210",
		`[{"universe":[{"name":"xyz:SPCX"}],"collateralToken":360}]`: "its margin is in another token",
	} {
		path := filepath.Join(t.TempDir(), "meta.json")
		if err := os.WriteFile(path, []byte(meta), 0o600); err != nil {
			t.Fatal(err)
		}
		output, _ := replay(t, export, "--meta", path)
		contains(t, output, want)
	}
}

func TestReplayNamesWhatIsWrong(t *testing.T) {
	for content, want := range map[string]string{
		"": "a JSON array", "null": "a JSON array", `{"error":"x"}`: "a JSON array", fills[:200]: "a JSON array",
		`[{"coin":"ETH","time":1,"side":"buy"}]`: "fill 1: side must be A or B", `[{"coin":"ETH","px":"1,5"}]`: "/0/px",
		`[{"coin":"ETH","time":1767322800}]`:                "fill 1: time 1767322800 is in seconds",
		`[{"coin":"ETH","time":"1767322800.25"}]`:           "fill 1: time 1767322800 is in seconds",
		`[{"coin":"ETH","time":1,"tid":1.5}]`:               "fill 1: tid must be a whole number",
		"[\n{,}]":                                           "line 2",
		"when,what\n1,2":                                    "the web app's CSV",
		export + "11/14/2025 - 10:00:00,BTC,Hold,1,1,1,0,0": "line 6: dir must be",
	} {
		if output, err := replay(t, content); err == nil || !strings.Contains(output, want) {
			t.Errorf("%.40q: got %q, %v", content, output, err)
		}
	}
}

func TestReplayAccountsForEveryRecordedFillOnce(t *testing.T) {
	for _, name := range append(hyperliquidtest.LeaderRecordings, "userFills_2023.json", "userFillsByTime_empty.json") {
		var rows []jsonx.Raw
		if err := jsonx.Unmarshal(hyperliquidtest.Recording(t, name), &rows); err != nil {
			t.Fatal(err)
		}
		once, err := replay(t, string(jsonx.MustMarshal(rows)), "--json")
		if strings.Contains(once, "unsupported_market") {
			t.Errorf("%s: a market is not traded", name)
		}
		overlapped, _ := replay(t,
			string(jsonx.MustMarshal(slices.Concat(rows[:len(rows)*2/3], rows[len(rows)/3:], rows))), "--json")
		if lines := strings.Count(once, "\n"); err != nil || lines != len(rows) || overlapped != once {
			t.Errorf("%s: %d lines for %d fills, the same when overlapped: %t; %v", name, lines, len(rows),
				overlapped == once, err)
		}
	}
}

func TestReplayDecidesTheSameHoweverTheFileIsSorted(t *testing.T) {
	decisions := func(rows []jsonx.Raw) (lines []string) {
		output, err := replay(t, string(jsonx.MustMarshal(rows)), "--json")
		if err != nil {
			t.Fatal(output, err)
		}
		for line := range strings.Lines(output) {
			_, unnumbered, _ := strings.Cut(line, ",") // within a millisecond, markets have no order
			lines = append(lines, unnumbered)
		}
		return slices.Sorted(slices.Values(lines))
	}
	for seed, name := range hyperliquidtest.LeaderRecordings {
		var rows []jsonx.Raw
		if err := jsonx.Unmarshal(hyperliquidtest.Recording(t, name), &rows); err != nil {
			t.Fatal(err)
		}
		want := decisions(rows)
		rows = slices.Repeat(rows, 2)
		rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(rows), func(i, j int) {
			rows[i], rows[j] = rows[j], rows[i]
		})
		if !slices.Equal(decisions(rows), want) {
			t.Errorf("%s is decided differently when shuffled", name)
		}
	}
}
