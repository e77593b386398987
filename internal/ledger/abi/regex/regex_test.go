package regex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

const roomy = 100_000

func randomPattern(random *rand.Rand, depth int) string {
	pick := func(choices string) string {
		words := strings.Split(choices, " ")
		return words[random.IntN(len(words))]
	}
	var pattern string
	for range 1 + random.IntN(3) {
		switch form := random.IntN(8); {
		case form == 0:
			pattern += pick(`^ $ \b \B |`)
		case form < 5 || depth == 0:
			pattern += pick(`a b . [ab] [^a] \d \W \u00e9 [\u0061-b] [^] \. é`) +
				pick("   * + ? {2} {0,2} {2,3} {2,} {0} +?")
		case form == 5:
			pattern += pick("( (?:") + randomPattern(random, depth-1) + ")" + pick(" * + ? {2} {1,3} {2,}")
		default:
			pattern += pick("(?= (?! (?<= (?<!") + randomPattern(random, depth-1) + ")"
		}
	}
	return pattern
}

// JSON Schema takes its patterns from JavaScript.
func TestRandomPatternsMatchAsInJavaScript(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var asked struct{ Patterns, Texts []string }
	for range 2000 {
		asked.Patterns = append(asked.Patterns, randomPattern(random, 2), "^(?:"+randomPattern(random, 2)+")$")
	}
	for range 40 {
		text := make([]rune, random.IntN(7))
		for i := range text {
			text[i] = []rune("aaabb1.é\n")[random.IntN(9)]
		}
		asked.Texts = append(asked.Texts, string(text))
	}
	node := exec.CommandContext(t.Context(), needs.Program(t, "node"), "-e", `
		const { Patterns, Texts } = JSON.parse(require("fs").readFileSync(0));
		console.log(JSON.stringify(Patterns.map((p) => Texts.map((text) => new RegExp(p, "u").test(text)))));`)
	input, _ := json.Marshal(asked)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var want [][]bool
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatalf("node: %v", err)
	}
	for i, pattern := range asked.Patterns {
		compiled, err := Compile(pattern, roomy)
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		for j, text := range asked.Texts {
			if compiled.MatchString(text) != want[i][j] {
				t.Fatalf("%s on %q: want %t", pattern, text, want[i][j])
			}
		}
	}
}

func TestLongTextsAndOtherSpellings(t *testing.T) {
	a := func(count int) string { return strings.Repeat("a", count) }
	for _, c := range []struct{ pattern, matches, differs string }{
		{`^.{1,2000}$`, a(2000), a(2001)},
		{`^[a-z]{65535}$`, a(65535), a(65534)},
		{`^(?:aa){1001,}$`, a(2004), a(2000)},
		{`^(?=(a+)+$)`, a(50_000), a(50_000) + "b"}, // backtracking would never end
		{`^\ud83d\ude00\u{1F600}\\u0041\Z`, `😀😀\u0041`, `😀😀\A`},
		{`^(?i:a(?!b))c(?i)(?P<n>d)`, "AcD", "ACd"},
	} {
		compiled, err := Compile(c.pattern, roomy)
		if err != nil || !compiled.MatchString(c.matches) || compiled.MatchString(c.differs) {
			t.Errorf("%s: %v", c.pattern, err)
		}
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	for pattern, want := range map[string]string{
		`(a)\1`: "back-reference", `(a`: "never closed", `[a`: "never closed", `a)`: "closes no group",
		`a**`: "nothing to repeat", `a{3,2}`: "in order", `a{99999999999}`: "at most", `(?>a)`: "(?> is not",
		`\p{Nope}`: `\p{Nope} is not a known`, `a\`: "not a known", `((){9999}){9999}`: "too large",
	} {
		if _, err := Compile(pattern, roomy); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

// Adding look-around to a pattern must not change what the rest of it means.
func FuzzPatternsMatchAsInRE2(f *testing.F) {
	f.Add(`(?i)^[[:alpha:]\]]{2,}\b(?m:$)|\x41\pL`, "Ab]c\n")
	f.Add(`[]a]{,2}\{`, "]{,2}{")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		ours, err := Compile(pattern, roomy)
		if err != nil {
			return
		}
		got := ours.MatchString(text)
		// RE2 reads [^] as the start of a set, and a count with a leading zero as text.
		theirs, err := regexp.Compile(pattern)
		if err == nil && !regexp.MustCompile(`\[\^\]|[{,]0\d`).MatchString(pattern) && got != theirs.MatchString(text) {
			t.Errorf("%q on %q: got %t", pattern, text, got)
		}
	})
}
