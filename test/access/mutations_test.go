package access_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

var (
	seed     = flag.Uint64("seed", 1, "chooses the damaged requests")
	perRoute = flag.Int("mutations", 25, "how many damaged requests each rule gets, at most")
	longText = strings.Repeat("x", 3000)
	oddTexts = []string{
		" ", "0", "-1", "true", "2147483648", "9223372036854775807", "-9223372036854775808", "99999999999999999999",
		"1e400", "NaN", "é", "\x00", "\xff",
		"%", `\`, `'"`, "..", "a/b", "a:", "a,,b", "sys", "sys.locks", "1ns", "-1s", "0000-01-01T00:00:00Z",
		"9999-12-31T23:59:59-23:59",
		"v1-00000000-9223372036854775807-0-0", strings.Repeat("0", 64), longText,
	}
	oddValues = []string{
		`null`, `true`, `0`, `-1`, `0.5`, `2147483648`, `9223372036854775807`, `-9223372036854775808`, `1e300`, `""`,
		`" "`, `"\u0000"`, `"é"`, `"-1"`, `"0"`,
		`"1e29"`, `"1e-29"`, `"1ns"`, `"2562047h"`, `"0000-01-01T00:00:00+23:59"`, `"9999-12-31T23:59:59-23:59"`,
		`"` + longText + `"`,
		`[]`, `[null]`, `[""]`, `["\u0000"]`, `[{}]`, `[[]]`, `{}`, `{"":null}`, `{"\u0000":"\u0000"}`,
		strings.Repeat("[", 63) + strings.Repeat("]", 63),
	}
)

// testMutations damages one part of a good request at a time: a segment of its path, a parameter or a
// member that the specification lists, or its whole body.
func (w *world) testMutations(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, rule := range table {
		who := owner
		if rule.may&admin != 0 {
			who = admin // whose quotas the other rules do not need
		}
		route := w.routes[rule.operation]
		damaged := mutations(route, w.request(t, rule))
		for _, i := range random.Perm(len(damaged))[:min(len(damaged), *perRoute)] {
			switch status, body := w.send(t, who, damaged[i]); {
			case status >= http.StatusInternalServerError:
				t.Errorf("%s: %d %.300s", damaged[i], status, body)
			case status == http.StatusCreated: // the name is taken now, which would end the next request early
				damaged = mutations(route, w.request(t, rule))
			}
		}
	}
	// What was accepted can be shown.
	for _, route := range w.routes {
		if strings.HasPrefix(route.OperationID, "list") && !strings.Contains(route.path, "{") {
			if status, body := w.send(t, admin,
				request{method: route.method, path: route.path}); status >= http.StatusInternalServerError {
				t.Errorf("%s: %d %.300s", route.path, status, body)
			}
		}
	}
}

func (w *world) testParameters(t *testing.T) {
	client := stacktest.NewClient(t, w.stack.URL, w.bearers[owner])
	for path, want := range map[string]string{
		"/v1/state/token?at_block=":                     "at_block is empty",
		"/v1/transactions?account=Bob":                  `account: name "Bob" holds`,
		"/v1/coordinations?status=done":                 "status",
		"/v1/state/token?at_block=99999999999999999999": "at_block is out of range",
		"/v1/blocks/last":                               `num must be a whole number, not "last"`,
		"/v1/accounts?limit=1&limit=2":                  "limit may be given only once",
		"/v1/events/messages?irreversible=yes":          `irreversible must be true or false, not "yes"`,
		"/v1/follows/any/equity?from=noon":              "from must be a time such as",
	} {
		if detail := client.Get(path).Want(http.StatusBadRequest).Field("detail"); !strings.HasPrefix(detail, want) {
			t.Errorf("%s: got %q, want %q", path, detail, want)
		}
	}
}

// testUnknown adds to each good request a parameter, and then a member, that no route has.
func (w *world) testUnknown(t *testing.T) {
	for _, rule := range table {
		if !strings.HasPrefix(w.routes[rule.operation].path, "/v1/") {
			continue
		}
		who := owner
		if rule.may&owner == 0 {
			who = admin
		}
		request := w.request(t, rule)
		request.query.Set("dry_run", "true")
		if status, body := w.send(t, who, request); status != http.StatusBadRequest ||
			!strings.Contains(body, "dry_run") {
			t.Errorf("%s: got %d %.300s", request, status, body)
		}
		request.query.Del("dry_run")
		members := map[string]jsonx.Raw{}
		isObject := request.body == "" || jsonx.Unmarshal([]byte(request.body), &members) == nil
		if !isObject || rule.operation == "setAccountData" || rule.may&who == 0 {
			continue // the body is the user's own, or the request is not for these callers
		}
		members["dry_run"] = jsonx.Raw("true")
		request.body = string(jsonx.MustMarshal(members))
		if status, body := w.send(t, who, request); status != http.StatusBadRequest {
			t.Errorf("%s: got %d %.300s", request, status, body)
		}
	}
	refusal := w.stack.Admin.Post("/v1/groups", `{"name":"g","member":["mia"]}`).Want(http.StatusBadRequest)
	if detail := refusal.Field("detail"); !strings.HasSuffix(detail, "the nearest is members") {
		t.Errorf("a mistyped member: got %s", detail)
	}
}

func mutations(route route, good request) (all []request) {
	with := func(damage func(*request)) {
		r := good
		r.query, r.header = maps.Clone(good.query), good.header.Clone()
		damage(&r)
		all = append(all, r)
	}
	for _, text := range oddTexts {
		for _, parameter := range route.Parameters {
			switch name := parameter.Value.Name; parameter.Value.In {
			case openapi3.ParameterInQuery:
				with(func(r *request) { r.query.Set(name, text) })
			case openapi3.ParameterInHeader:
				with(func(r *request) { r.header.Set(name, strings.ReplaceAll(text, "\x00", "")) })
			case openapi3.ParameterInPath:
				segments := strings.Split(good.path, "/")
				segments[slices.Index(strings.Split(route.path, "/"), "{"+name+"}")] = url.PathEscape(text)
				with(func(r *request) { r.path = strings.Join(segments, "/") })
			}
		}
	}
	if route.method == http.MethodGet {
		return all
	}
	schema := openapi3.NewSchema()
	if body := route.RequestBody; body != nil && body.Value.Content["application/json"] != nil {
		schema = body.Value.Content["application/json"].Schema.Value
	}
	for _, body := range append(variants(jsonx.Raw(good.body), schema), good.body[:len(good.body)/2],
		good.body+good.body, "\xff\xfe{") {
		with(func(r *request) { r.body = body })
	}
	return all
}

// variants puts each odd value in each place that a value has or that its schema allows.
func variants(value jsonx.Raw, schema *openapi3.Schema) []string {
	all := slices.Clone(oddValues)
	var list []jsonx.Raw
	if jsonx.Unmarshal(value, &list) == nil && len(list) > 0 {
		items := openapi3.NewSchema()
		if schema.Items != nil {
			items = schema.Items.Value
		}
		for _, item := range variants(list[0], items) {
			all = append(all, "["+item+"]")
		}
		return all
	}
	members, schemas := map[string]jsonx.Raw{}, map[string]*openapi3.Schema{}
	if value != nil && (value.Kind() != '{' || jsonx.Unmarshal(value, &members) != nil) {
		return all
	}
	for name := range members {
		schemas[name] = openapi3.NewSchema()
	}
	for _, part := range append(openapi3.SchemaRefs{{Value: schema}}, schema.AllOf...) {
		for name, member := range part.Value.Properties {
			schemas[name] = member.Value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		for _, variant := range variants(members[name], schemas[name]) {
			changed := maps.Clone(members)
			changed[name] = jsonx.Raw(variant)
			all = append(all, string(jsonx.MustMarshal(changed)))
		}
	}
	return all
}
