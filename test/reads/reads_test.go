// Package reads_test shows that no read route does more work in Postgres as the ledger grows.
package reads_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestTableHasEveryReadRouteAndFilter(t *testing.T) {
	specification, err := stacktest.Specification()
	if err != nil {
		t.Fatal(err)
	}
	placed := 0
	for path, item := range specification.Paths.Map() {
		if item.Get == nil {
			continue
		}
		route := regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "[^/]+") + "$")
		rows, used := 0, slices.Clone(pagingParameters)
		for _, read := range table {
			target, err := url.Parse(read.target)
			if err == nil && read.operation == item.Get.OperationID && route.MatchString(target.Path) {
				rows++
				for name := range target.Query() {
					used = append(used, name)
				}
			}
		}
		placed += rows
		if rows == 0 {
			t.Errorf("the table has no read of %s %s (%s)", http.MethodGet, path, item.Get.OperationID)
		}
		for _, parameter := range slices.Concat(item.Parameters, item.Get.Parameters) {
			if name := parameter.Value.Name; parameter.Value.In == openapi3.ParameterInQuery &&
				!slices.Contains(used, name) {
				t.Errorf("no read of %s in the table uses %s", item.Get.OperationID, name)
			}
		}
	}
	if placed != len(table) {
		t.Errorf("%d reads in the table are not of their operation's route", len(table)-placed)
	}
}
