package clients_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/app/clientgen"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// driver answers one line of JSON with another, by way of one client. testdata has one for each language.
type driver func(t *testing.T, request []byte) []byte

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, content []byte) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, content, 0o644))
}

func testdata(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return content
}

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(needs.Program(t, program), args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// generate writes the client of token as a user does, and that of an ABI whose names and texts are awkward.
func generate(t *testing.T, stack *stacktest.Stack, lang, tokenDir, awkwardDir string) {
	stack.MustRun("contract", "client", "token", "--lang", lang, "--out", tokenDir)
	parsed, err := abi.CheckV2(testdata(t, "awkward.json"))
	must(t, err)
	language, err := clientgen.FindLanguage(lang)
	must(t, err)
	files, err := language.Files("func", parsed)
	must(t, err)
	for name, content := range files {
		write(t, filepath.Join(awkwardDir, name), content)
	}
}

func startProgram(t *testing.T, dir string, command ...string) driver {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	answers := bufio.NewReader(output)
	return func(t *testing.T, request []byte) []byte {
		_, err := fmt.Fprintf(input, "%s\n", request)
		must(t, err)
		answer, err := answers.ReadBytes('\n')
		must(t, err)
		return answer
	}
}

func goDriver(t *testing.T, stack *stacktest.Stack) driver {
	dir := t.TempDir()
	generate(t, stack, "Go", filepath.Join(dir, "token"), filepath.Join(dir, "awkward"))
	write(t, filepath.Join(dir, "main.go"), testdata(t, "driver.go"))
	runIn(t, dir, "go", "mod", "init", "driver")
	runIn(t, dir, "go", "work", "init", ".", needs.Root(t))
	runIn(t, dir, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, ".", "./awkward")
	return startProgram(t, dir, filepath.Join(dir, "driver"))
}

func pythonDriver(t *testing.T, stack *stacktest.Stack) driver {
	needs.PythonModule(t, "cryptography")
	dir := t.TempDir()
	generate(t, stack, "python", dir, dir)
	write(t, filepath.Join(dir, "driver.py"), testdata(t, "driver_test.py"))
	runIn(t, dir, "/usr/bin/python3", "func_contract.py")
	t.Run("mypy", func(t *testing.T) { runIn(t, dir, "mypy", "--strict", "func_contract.py", "token_contract.py") })
	return startProgram(t, dir, "/usr/bin/python3", "driver.py")
}

func compileTypeScript(t *testing.T, stack *stacktest.Stack, dir string) {
	if _, err := os.Stat(filepath.Join(dir, "driver.js")); err == nil {
		return
	}
	generate(t, stack, "ts", dir, dir)
	write(t, filepath.Join(dir, "driver.ts"), testdata(t, "driver.ts"))
	write(t, filepath.Join(dir, "main.mjs"), testdata(t, "main.mjs"))
	write(t, filepath.Join(dir, "package.json"), []byte(`{"type":"module"}`))
	runIn(t, dir, "tsc", "--strict", "--skipLibCheck", "--noEmitOnError", "--target", "es2022", "--module", "node16",
		"driver.ts", "func.ts")
}

// pageDriver runs in Chromium, on another origin than the ledger's.
func pageDriver(t *testing.T, page *httptest.Server) driver {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs.Program(t, "chromium")),
		chromedp.NoSandbox)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	must(t, chromedp.Do(browser, chromedp.Navigate(page.URL)))
	return func(t *testing.T, request []byte) []byte {
		script := fmt.Sprintf(`import("/driver.js").then((d) => d.answer(%s))`, jsonx.MustMarshal(string(request)))
		answer, err := chromedp.Run(browser, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
		must(t, err)
		return []byte(answer)
	}
}

func TestClients(t *testing.T) {
	compiled := t.TempDir()
	page := httptest.NewServer(http.FileServer(http.Dir(compiled)))
	defer page.Close()
	l := openLedger(t, stacktest.Dev(t, stacktest.WithArgs("--validators", "1", "--cors-origins", page.URL)))
	for name, start := range map[string]func(t *testing.T) driver{
		"go":     func(t *testing.T) driver { return goDriver(t, l.stack) },
		"python": func(t *testing.T) driver { return pythonDriver(t, l.stack) },
		"node": func(t *testing.T) driver {
			compileTypeScript(t, l.stack, compiled)
			return startProgram(t, compiled, needs.Program(t, "node"), "--experimental-global-webcrypto", "main.mjs")
		},
		"chromium": func(t *testing.T) driver {
			compileTypeScript(t, l.stack, compiled)
			return pageDriver(t, page)
		},
	} {
		t.Run(name, func(t *testing.T) { runSuite(t, l, name, start(t)) })
	}
}
