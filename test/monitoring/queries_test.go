package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

const scrapeConfig = `
global: {scrape_interval: 1s}
scrape_configs: [{job_name: indenture, static_configs: [{targets: [%q]}]}]
`

func deployed(t *testing.T, path string) []byte {
	content, err := os.ReadFile(filepath.Join(needs.Root(t), "deploy", path))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func panelQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	if err := json.Unmarshal(deployed(t, "grafana/dashboards/indenture.json"), &dashboard); err != nil ||
		len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	variables := strings.NewReplacer("$job", "indenture", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return queries
}

// Grafana is not run: its queries are. The alerts' tests make up their series, so those are looked for too.
func TestEveryQueryFindsDataFromTheDemo(t *testing.T) {
	t.Parallel()
	program, address, folder := needs.Program(t, "prometheus"), testport.Address(t), t.TempDir()
	stack := stacktest.Dev(t, stacktest.WithArgs("--demo", "--copier-poll-interval=100ms"))
	config := fmt.Appendf(nil, scrapeConfig, strings.TrimPrefix(stack.URL, "http://"))
	if err := os.WriteFile(filepath.Join(folder, "prometheus.yml"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	(&stacktest.Process{Name: "prometheus", Dir: folder,
		Args: []string{program, "--config.file=prometheus.yml", "--web.listen-address=" + address}}).Start(t)

	inAlerts := regexp.MustCompile(`indenture_\w+({service="executor"})?`).
		FindAllString(string(deployed(t, "prometheus/alerts.yml")), -1)
	empty := append(panelQueries(t), inAlerts...)
	defer func() {
		for _, query := range empty {
			t.Errorf("no data for %s", query)
		}
	}()
	prometheus := stacktest.NewClient(t, "http://"+address, "")
	stacktest.Eventually(t, "every query has data", func() bool {
		empty = slices.DeleteFunc(empty, func(query string) bool {
			answer, err := prometheus.Try(http.MethodGet, "/api/v1/query?query="+url.QueryEscape(query), nil)
			if err != nil || answer.Status == http.StatusServiceUnavailable {
				return false
			}
			value := answer.Want(200).Field("data.result.0.value.1")
			return value != "" && value != "NaN"
		})
		return len(empty) == 0
	})
}
