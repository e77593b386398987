package release_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/indenture/indenture/api"
)

func TestAPIIsCompatible(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		for _, broken := range breaks(load(t, read(t, folder, specificationFile)), load(t, api.Specification)) {
			t.Error(broken)
		}
	})
}

func TestBreaksAreFound(t *testing.T) {
	released := read(t, "testdata/1", specificationFile)
	before := load(t, released)
	for _, edit := range []struct{ old, new, want string }{
		{"  /v1/whoami:", "  /v1/me:", "GET /v1/whoami: is gone"},
		{"operationId: whoami", "operationId: me", "has another operationId"},
		{"name: at_block", "name: as_of", "at_block: is gone"},
		{"name: limit\n", "name: limit\n      required: true\n", "limit: is now required"},
		{"maximum: 1000, default: 100", "maximum: 500, default: 100", "limit: takes less"},
		{"enum: [durable, irreversible]", "enum: [durable]", "until: takes less"},
		{"required: [name, image]", "required: [name, image, abi]", "abi: is now required"},
		{"required: [title, status, code, detail]", "required: [title, status, code]", "detail: may now be absent"},
		{"size_bytes: {type: integer}", "size_bytes: {type: string}", "size_bytes: has another type"},
		{"size_bytes: {type: integer}", "bytes: {type: integer}", "size_bytes: is gone"},
		{"size_bytes: {type: integer}", "size_bytes: {type: integer}\n        weight: {type: integer}", ""},
	} {
		found := strings.Join(breaks(before, load(t, bytes.Replace(released, []byte(edit.old), []byte(edit.new), 1))),
			"\n")
		if !strings.Contains(found, edit.want) || edit.want == "" && found != "" {
			t.Errorf("with %q: %.300q, want %q", edit.new, found, edit.want)
		}
	}
}

func load(t *testing.T, document []byte) *openapi3.T {
	specification, err := openapi3.NewLoader().LoadFromData(document)
	must(t, err)
	return specification
}

// breaks lists what a client that was made from one specification would trip over in a later one.
func breaks(before, after *openapi3.T) []string {
	var c comparison
	for path, item := range before.Paths.Map() {
		for method, old := range item.Operations() {
			if now := after.Paths.Value(path); c.keeps(now != nil && now.GetOperation(method) != nil, method+" "+path,
				"is gone") {
				c.operation(method+" "+path, old, now.GetOperation(method))
			}
		}
	}
	slices.Sort(c)
	return c
}

type comparison []string

func (c *comparison) keeps(holds bool, place, otherwise string) bool {
	if !holds {
		*c = append(*c, place+": "+otherwise)
	}
	return holds
}

func (c *comparison) operation(place string, old, now *openapi3.Operation) {
	c.keeps(old.OperationID == now.OperationID, place, "has another operationId")
	c.keeps(old.Security == nil || now.Security != nil, place, "now needs a key")
	for _, parameter := range old.Parameters {
		name := parameter.Value.Name
		if kept := now.Parameters.GetByInAndName(parameter.Value.In, name); c.keeps(kept != nil, place+" "+name,
			"is gone") {
			c.schema(place+" "+name, parameter.Value.Schema, kept.Schema, true)
		}
	}
	for _, parameter := range now.Parameters {
		known := old.Parameters.GetByInAndName(parameter.Value.In, parameter.Value.Name)
		c.keeps(!parameter.Value.Required || known != nil && known.Required, place+" "+parameter.Value.Name,
			"is now required")
	}
	required := func(body *openapi3.RequestBodyRef) bool { return body != nil && body.Value.Required }
	c.keeps(required(old.RequestBody) || !required(now.RequestBody), place+" body", "is now required")
	if old.RequestBody != nil && c.keeps(now.RequestBody != nil, place+" body", "is gone") {
		c.content(place, old.RequestBody.Value.Content, now.RequestBody.Value.Content, true)
	}
	for status, response := range old.Responses.Map() {
		if kept := now.Responses.Value(status); c.keeps(kept != nil, place+" "+status, "is gone") {
			c.content(place+" "+status, response.Value.Content, kept.Value.Content, false)
		}
	}
}

func (c *comparison) content(place string, old, now openapi3.Content, sent bool) {
	for kind, media := range old {
		if c.keeps(now[kind] != nil, place+" "+kind, "is gone") {
			c.schema(place+" "+kind, media.Schema, now[kind].Schema, sent)
		}
	}
}

// schema compares that of a value which clients send, or else of one which they receive.
func (c *comparison) schema(place string, before, after *openapi3.SchemaRef, sent bool) {
	if before == nil || !c.keeps(after != nil, place, "is gone") {
		return
	}
	old, now := before.Value, after.Value
	c.keeps(slices.Equal(old.Type.Slice(), now.Type.Slice()) && old.Format == now.Format, place, "has another type")
	if sent {
		c.keeps(admitsAsMuch(old, now), place, "takes less")
		c.keeps(old.Default == nil || old.Default == now.Default, place, "has another default")
		for _, name := range now.Required {
			c.keeps(slices.Contains(old.Required, name), place+"/"+name, "is now required")
		}
	} else {
		c.keeps(old.Nullable || !now.Nullable, place, "may now be null")
		for _, name := range old.Required {
			c.keeps(slices.Contains(now.Required, name), place+"/"+name, "may now be absent")
		}
	}
	for name, member := range old.Properties {
		c.schema(place+"/"+name, member, now.Properties[name], sent)
	}
	c.schema(place+"/*", old.Items, now.Items, sent)
	c.schema(place+"/*", old.AdditionalProperties.Schema, now.AdditionalProperties.Schema, sent)
	for _, parts := range [][2]openapi3.SchemaRefs{
		{old.AllOf, now.AllOf}, {old.AnyOf, now.AnyOf}, {old.OneOf, now.OneOf},
	} {
		for i, part := range parts[0] {
			if at := fmt.Sprintf("%s(%d)", place, i); c.keeps(i < len(parts[1]), at, "is gone") {
				c.schema(at, part, parts[1][i], sent)
			}
		}
	}
}

func admitsAsMuch(old, now *openapi3.Schema) bool {
	values := now.Enum == nil || old.Enum != nil &&
		!slices.ContainsFunc(old.Enum, func(value any) bool { return !slices.Contains(now.Enum, value) })
	lower := now.Min == nil || old.Min != nil && *now.Min <= *old.Min
	return values && lower && now.MinItems <= old.MinItems && now.MinLength <= old.MinLength &&
		(now.Pattern == "" || now.Pattern == old.Pattern) &&
		noLower(old.Max, now.Max) && noLower(old.MaxItems, now.MaxItems) && noLower(old.MaxLength, now.MaxLength)
}

func noLower[N uint64 | float64](old, now *N) bool { return now == nil || old != nil && *now >= *old }
