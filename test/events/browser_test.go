//go:build full

package events_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// barePage relies on EventSource's own reconnecting, and on nothing else.
const barePage = `<!doctype html><pre id="log"></pre><script>
const settings = new URLSearchParams(location.hash.slice(1));
const path = "/v1/events?type=ApplyTrx&from_block=1&ticket=" + settings.get("ticket");
const feed = new EventSource(settings.get("url") + path);
feed.addEventListener("ApplyTrx", (event) => document.getElementById("log").append(event.data, "\n"));
</script>`

// startNginx runs an nginx with its defaults and these server blocks, which log each answer's status.
func startNginx(t *testing.T, dir, readyURL string, servers ...string) {
	config := "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\nhttp {\n" +
		"log_format brief '$server_port $upstream_status'; access_log access.log brief;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config+strings.Join(servers, "\n")+"}"), 0o600))
	args := []string{needs.Program(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr"}
	(&stacktest.Process{Name: "nginx", Args: args, URL: readyURL}).Start(t).AwaitReady()
}

func TestChromiumResumesThroughNginxAcrossARestart(t *testing.T) {
	chromium, dir := needs.Program(t, "chromium"), t.TempDir()
	needs.Program(t, "nginx")
	pages, toGateway, toService, asDocumented := testport.Address(t), testport.Address(t), testport.Address(t),
		testport.Address(t)
	stack := stacktest.Services(t, stacktest.WithEnv("INDENTURE_CORS_ORIGINS=http://"+pages))
	stack.Admin.CreateAccount("bob")
	stack.Admin.CreateToken("EUR", "1000", "admin")

	example := must(os.ReadFile(filepath.Join(needs.Root(t), "examples", "feed", "browser.html")))
	check(t, os.WriteFile(filepath.Join(dir, "example.html"), example, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "bare.html"), []byte(barePage), 0o600))
	manual := must(os.ReadFile(filepath.Join(needs.Root(t), "docs/guides/events.md")))
	documented := string(regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)[1])
	documented = strings.ReplaceAll(documented, "access_log off;", "") // the log shows when a page has tried
	const plain = "server { listen %s; location / { proxy_pass %s; } }"
	startNginx(t, dir, "http://"+toGateway,
		fmt.Sprintf("server { listen %s; root %s; }", pages, dir),
		fmt.Sprintf(plain, toGateway, stack.URL),
		fmt.Sprintf(plain, toService, stack.Events.URL),
		fmt.Sprintf("server { listen %s; %s }", asDocumented,
			strings.ReplaceAll(documented, "http://127.0.0.1:8420", stack.Events.URL)))

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	browser, stop := chromedp.NewContext(allocator)
	defer stop()
	check(t, chromedp.Do(browser))
	tabs := map[string]context.Context{}
	for address, page := range map[string]string{toGateway: "bare", toService: "example", asDocumented: "bare"} {
		tab, stop := chromedp.NewContext(browser)
		defer stop()
		check(t, chromedp.Do(tab, chromedp.Navigate(fmt.Sprintf("http://%s/%s.html#url=http://%s&ticket=%s", pages,
			page, address, newTicket(stack.Admin)))))
		tabs[address] = tab
	}
	wantAll := func() {
		id, _ := transfer(stack.Admin, "bob")
		var want strings.Builder
		for feed := stack.Admin.Events("type=ApplyTrx&from_block=1"); !strings.Contains(want.String(), id); {
			fmt.Fprintf(&want, "%s\n", feed.Next().Data)
		}
		for address, tab := range tabs {
			var got string
			stacktest.Eventually(t, "the page that reads "+address+" has the last transfer", func() bool {
				got = must(chromedp.Run(tab, chromedp.Evaluate[string](`document.getElementById("log").textContent`)))
				return strings.Contains(got, id)
			})
			if got != want.String() {
				t.Errorf("the page that reads %s has\n%s\nwant\n%s", address, got, &want)
			}
		}
	}

	wantAll()
	for _, end := range []func(){stack.Events.Kill, stack.Events.Stop} {
		end()
		check(t, os.Truncate(filepath.Join(dir, "access.log"), 0))
		transfer(stack.Admin, "bob")
		stacktest.Eventually(t, "every page has tried while the service was down", func() bool {
			log := string(must(os.ReadFile(filepath.Join(dir, "access.log"))))
			answers := func(address string, status int) int {
				return strings.Count(log, fmt.Sprintln(address[len("127.0.0.1:"):], status))
			}
			// The first answer may be the stream that broke.
			return answers(toGateway, http.StatusOK) > 1 && answers(toService, http.StatusBadGateway) > 0 &&
				answers(asDocumented, http.StatusBadGateway) > 0
		})
		stack.Events.Restart()
		wantAll()
	}
}
