package manual

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
)

var (
	code         = regexp.MustCompile("(?s)```.*?```")
	localLink    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
	instruction  = regexp.MustCompile(`(?m)^ *<!-- test:.*\n+(.*)`)
	understood   = regexp.MustCompile(
		"^ *<!-- test: (no dev -->|(fails -->|(prints|fails|until|skip) .+ -->)\n+ *```(sh|bash|shell|console)$)")
)

func pages(t *testing.T) []string {
	names := []string{"README.md", "CONTRIBUTING.md"}
	err := fs.WalkDir(os.DirFS(needs.Root(t)), "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "CHANGELOG.md", "examples/README.md") {
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(manualtest.Text(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(filepath.Join(needs.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if link[2] != "" && !slices.Contains(anchors(manualtest.Text(t, target)), link[2]) {
				t.Errorf("%s links to %s#%s, which is no heading", page, target, link[2])
			}
		}
		if strings.HasPrefix(page, "docs/") && !strings.Contains(manualtest.Text(t, "README.md"), "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

// Comments, messages, scripts and alerts name pages too, by their path from the top of the checkout.
func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	grep := exec.Command(needs.Program(t, "git"), "grep", "--no-index", "--exclude-standard", "-IoE",
		`(^|[ "(]|\.\./)docs/[a-z/-]+\.md`, "--", ":!*.md")
	grep.Dir = needs.Root(t)
	found, err := grep.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(found)) {
		file, match, _ := strings.Cut(strings.TrimSpace(line), ":")
		page := match[strings.Index(match, "docs/"):]
		if _, err := os.Stat(filepath.Join(grep.Dir, page)); err != nil {
			t.Errorf("%s names %s, which does not exist", file, page)
		}
	}
}

func anchors(text string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(found[1]), ""), " ",
			"-"))
	}
	return names
}

// A mistyped instruction would leave its block unchecked.
func TestEveryInstructionIsUnderstood(t *testing.T) {
	for _, page := range pages(t) {
		for _, found := range instruction.FindAllString(manualtest.Text(t, page), -1) {
			if !understood.MatchString(found) {
				t.Errorf("%s: CONTRIBUTING.md describes no such instruction:\n%s", page, found)
			}
		}
	}
}
