package share

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	// MaxLeaders is the most users of each figure that a report can name.
	MaxLeaders     = 100
	defaultLeaders = 10
	// metricLeaders bounds the series of each figure and kind.
	metricLeaders = 5
)

// Report is the answer of a service's usage route.
type Report struct {
	Since time.Time `json:"since"`
	Items []Row     `json:"items"`
}

// Row holds one user's figures that are not zero.
type Row struct {
	Kind    string             `json:"kind"`
	Name    string             `json:"name"`
	Figures map[string]float64 `json:"figures"`
}

// Report lists the users that are among the first count in any figure, by kind and name.
func (u *Usage) Report(count int) Report {
	report := Report{Since: u.since.UTC(), Items: []Row{}}
	for user, figures := range u.current().leaders(count) {
		row := Row{Kind: user.Kind, Name: user.Name, Figures: map[string]float64{}}
		for figure, amount := range figures {
			if amount > 0 {
				row.Figures[figureNames[figure]] = math.Round(amount*1e6) / 1e6
			}
		}
		report.Items = append(report.Items, row)
	}
	slices.SortFunc(report.Items, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return report
}

// Answer serves a usage route, whose parameter is top.
func (u *Usage) Answer(w http.ResponseWriter, r *http.Request, top *int) {
	count := defaultLeaders
	if top != nil {
		count = *top
	}
	switch err := auth.From(r.Context()).RequireRole(auth.RoleAdmin); {
	case err != nil:
		httpx.Error(w, r, err)
	case count < 1 || count > MaxLeaders:
		httpx.Error(w, r, problem.Invalid("top must be from 1 to %d", MaxLeaders))
	default:
		httpx.JSON(w, http.StatusOK, u.Report(count))
	}
}

var leaderDescription = prometheus.NewDesc("indenture_usage_top",
	"The figures of the five accounts and five contracts that have the most of each.",
	[]string{"figure", "kind", "name"}, nil)

type leaderMetrics struct{ usage *Usage }

func (leaderMetrics) Describe(out chan<- *prometheus.Desc) { out <- leaderDescription }

func (m leaderMetrics) Collect(out chan<- prometheus.Metric) {
	now := m.usage.current()
	for _, kind := range kinds {
		for figure := range figureCount {
			for _, user := range now.largest(kind, figure, metricLeaders) {
				out <- prometheus.MustNewConstMetric(leaderDescription, prometheus.GaugeValue, now[user][figure],
					figureNames[figure], kind, user.Name)
			}
		}
	}
}
