package clientgen

import (
	"go/format"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

func writeGo(c *contract, _ bool) (name, code string, err error) {
	var body source
	for _, r := range c.records {
		body.goRecord(r)
	}
	body.line("\n// %s calls the contract. %s", c.class, comment(c.description))
	body.line("type %s struct {\nSession *client.Session\nContract string\n}", c.class)
	body.line("\n// New%[1]s calls it under its own name.\nfunc New%[1]s(session *client.Session) %[1]s {", c.class)
	body.line("return %s{session, %q}\n}", c.class, c.name)
	methods := scopeWith("Session Contract")
	for _, a := range c.actions {
		body.goAction(c.class, methods.take(pascal(a.name)), a)
	}
	for _, collection := range c.collections {
		item := "client.Record[" + goType(collection.shape) + "]"
		body.line("\nfunc (c %s) %s(ctx context.Context, selection client.Selection) iter.Seq2[%s, error] {", c.class,
			methods.take(pascal(collection.name+" records")), item)
		body.line("return client.Collection[%s](ctx, c.Session, c.Contract, %q, selection)\n}", item, collection.name)
	}
	for _, event := range c.events {
		args := goType(event.shape)
		body.line("\nfunc (c %s) %s(ctx context.Context, feed client.Feed) iter.Seq2[client.Emitted[%s], error] {",
			c.class, methods.take(pascal(event.name+" events")), args)
		body.line("return client.Events[%s](ctx, c.Session, c.Contract, %q, feed)\n}", args, event.name)
	}

	name = strings.ReplaceAll(snake(c.name), "_", "")
	if token.IsKeyword(name) || name == "main" {
		name += "contract"
	}
	var s source
	s.line("// %s\n\npackage %s\n", Notice, name)
	s.line("import (\n%q\n%q\n%q\n\n%q\n)\n", "context", "encoding/json", "iter", goLibrary)
	s.line("// Not every contract needs each import.\nvar _ func(context.Context, json.Number, iter.Seq[int])")
	formatted, err := format.Source([]byte(s.String() + body.String()))
	return name + ".go", string(formatted), err
}

const goLibrary = "github.com/indenture/indenture/client"

func (s *source) goAction(class, method string, a action) {
	args, result := goType(a.args), goType(a.result)
	s.line("\n// %s is the action %s. %s", method, comment(a.name), comment(a.description))
	if a.query {
		s.line("func (c %s) %s(ctx context.Context, args %s) (result %s, err error) {", class, method, args, result)
		s.line("err = c.Session.Query(ctx, c.Contract, %q, args, &result)\nreturn result, err\n}", a.name)
		return
	}
	s.line("func (c %s) %s(ctx context.Context, args %s, options ...client.SendOptions) (client.Executed[%s], error) {",
		class, method, args, result)
	s.line("return client.Call[%s](ctx, c.Session, c.Contract, %q, args, options...)\n}", result, a.name)
}

// tagName matches the names that encoding/json takes in a struct's tag.
var tagName = regexp.MustCompile(`^[\pL\p{Nd}_$@][\pL\p{Nd}_$@.:/ -]*$`)

func (s *source) goRecord(r *shape) {
	if slices.ContainsFunc(r.members, func(m member) bool { return !tagName.MatchString(m.name) }) {
		s.line("\ntype %s map[string]any", r.name)
		return
	}
	s.line("\ntype %s struct {", r.name)
	fields := scope{}
	for _, m := range r.members {
		field := fields.take(pascal(m.name))
		if m.description != "" {
			s.line("// %s: %s", field, comment(m.description)) // on its own, "+build" would be a directive
		}
		// A pointer tells a missing member from a zero.
		optional := *m.shape
		optional.nullable = optional.nullable || !m.required
		s.line("%s %s `json:\"%s%s\"`", field, goType(&optional), m.name, unless(m.required, ",omitzero"))
	}
	s.line("}")
}

var goScalars = map[kind]string{
	text: "string", integer: "int64", number: "json.Number", decimal: "json.Number", boolean: "bool",
}

func goType(of *shape) string {
	switch of.kind {
	case anything:
		return "any"
	case list:
		return "[]" + goType(of.element)
	case table:
		return "map[string]" + goType(of.element)
	case record:
		return unless(!of.nullable, "*") + of.name
	default:
		return unless(!of.nullable, "*") + goScalars[of.kind]
	}
}
