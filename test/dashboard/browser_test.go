package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	desktopWidth = 1280
	phoneWidth   = 360
	height       = 860
)

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs.Program(t, "chromium")),
		// A page from relayFiles has no address, so Chromium would keep it from other ports on loopback.
		chromedp.NoSandbox, chromedp.Flag("disable-features", "Translate,LocalNetworkAccessChecks"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab is a user's view of the dashboard. An exception or a breach of the page's policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// newTab opens a page with a profile of its own, so that it borrows no other test's key.
func newTab(t *testing.T, browser context.Context, url string) *tab {
	return openTab(t, browser, url, chromedp.WithNewBrowserContext())
}

// signedIn follows a link that holds a key.
func signedIn(t *testing.T, browser context.Context, as *stacktest.Client) *tab {
	p := newTab(t, browser, as.URL)
	p.do(chromedp.Navigate(as.URL + "/#key=" + as.Key))
	p.see("h1", "Overview")
	return p
}

func openTab(t *testing.T, parent context.Context, url string, options ...chromedp.ContextOption) *tab {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(desktopWidth, height)); err != nil {
		t.Fatal(err)
	}
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			// The browser also logs each refusal by the API or a provider.
			if err != nil {
				continue
			}
			refusal := strings.Contains(message.URL, "/v1/") || strings.HasSuffix(message.URL, "/dev/sign-in") ||
				strings.HasSuffix(message.URL, "/oauth/token")
			if message.Type == chromedp.ConsoleException || message.Type == chromedp.ConsoleError && !refusal {
				t.Errorf("the console says: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	}()
	relayFiles(t, ctx, url)
	t.Cleanup(func() {
		closeTab()
		<-drained
	})
	return &tab{t, ctx, url}
}

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, stacktest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		p.t.Fatalf("%v\nat %.4000s", err, text)
	}
	return result
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

// script fills each %s with a value as JavaScript.
func script(format string, values []any) string {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i] = jsonx.MustMarshal(value)
	}
	return fmt.Sprintf(format, encoded...)
}

func eval[T any](p *tab, expression string, values ...any) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](script(expression, values), chromedp.EvalAwaitPromise))
}

// until waits for a condition in the page.
func (p *tab) until(condition string, values ...any) {
	p.t.Helper()
	expression := script(condition, values)
	p.do(func(ctx context.Context, target *chromedp.Target) (chromedp.Void, error) {
		ticker := time.NewTicker(25 * time.Millisecond)
		defer ticker.Stop()
		for {
			met, err := chromedp.Evaluate[bool]("Boolean("+expression+")")(ctx, target)
			if met {
				return chromedp.Void{}, nil
			}
			select {
			case <-ctx.Done():
				return chromedp.Void{}, errors.Join(fmt.Errorf("never true: %s", expression), err)
			case <-ticker.C:
			}
		}
	})
}

const holding = `[...document.querySelectorAll(%s)].find((element) => %s.every((text) => ` +
	`element.innerText.includes(text)))`

// see waits for an element that shows all the texts.
func (p *tab) see(selector string, texts ...string) {
	p.t.Helper()
	p.until(holding, selector, append([]string{}, texts...))
}

// press focuses the control with that text, and presses Enter.
func (p *tab) press(selector, text string) {
	p.t.Helper()
	p.until(`((element) => (element?.focus(), element === document.activeElement))(`+holding+`)`, selector,
		[]string{text})
	p.keys("\r")
}

func (p *tab) keys(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// paste enters text at once, which is far faster than keys. A \r at its end presses Enter.
func (p *tab) paste(text string) {
	p.t.Helper()
	text, enter := strings.CutSuffix(text, "\r")
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.t.Fatal(err)
	}
	if enter {
		p.keys("\r")
	}
}

// search presses the shortcut as a keyboard does: keys would type the / even where the page has taken it.
func (p *tab) search(text string) {
	p.t.Helper()
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: kb.KeyDown, Key: "/", Text: "/"}); err != nil {
		p.t.Fatal(err)
	}
	p.paste(text + "\r")
}

// fill types over what the field with that name holds.
func (p *tab) fill(name, text string) {
	p.t.Helper()
	p.until(`((field) => (field?.focus(), field?.select(), field))([...document.getElementsByName(%s)].at(-1))`, name)
	p.paste(text)
}

// visit goes to a view within the page, and waits until all of it has loaded.
func (p *tab) visit(address string) {
	p.t.Helper()
	eval[bool](p, `new Promise((resolve) => {
		const before = location.href;
		addEventListener("hashchange", () => resolve(true), {once: true});
		location.hash = %s;
		if (location.href === before) resolve(true);
	})`, address)
	p.loaded()
}

func (p *tab) loaded() {
	p.t.Helper()
	p.until(`document.querySelector("h1") && !document.querySelector(".loading")`)
}

func (p *tab) prefer(scheme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.t.Fatal(err)
	}
}
