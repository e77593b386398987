package clientgen

import (
	"cmp"
	"strings"
)

func writeTypeScript(c *contract, beside bool) (name, code string, err error) {
	var s source
	library := "indenture-client"
	if beside {
		library = "./" + libraryFolder + "/index.js"
	}
	s.line("// %s\n\nimport type * as indenture from %q;", Notice, library)
	for _, r := range c.records {
		s.line("\nexport interface %s {", r.name)
		for _, m := range r.members {
			s.docComment("  ", m.description)
			s.line("  %s%s: %s;", literal(m.name), unless(m.required, "?"), typeScriptType(m.shape))
		}
		s.line("}")
	}
	s.line("")
	s.docComment("", c.description)
	s.line("export class %s {", c.class)
	s.line("  constructor(readonly client: indenture.Client, readonly contract: string = %s) {}", literal(c.name))
	// A class with the method then would be taken for a promise.
	methods := scopeWith("client contract constructor then")
	for _, a := range c.actions {
		s.line("")
		s.docComment("  ", a.description)
		method, result := methods.take(camel(a.name)), typeScriptType(a.result)
		args := "args" + unless(a.needsArgs(), "?") + ": " + typeScriptType(a.args)
		if a.query {
			s.line("  %s(%s): Promise<%s> {", method, args, result)
			s.line("    return this.client.query(this.contract, %s, args);\n  }", literal(a.name))
			continue
		}
		s.line("  %s(%s, options?: indenture.SendOptions): Promise<indenture.Receipt<%s>> {", method, args, result)
		s.line("    return this.client.call(this.contract, %s, args, options);\n  }", literal(a.name))
	}
	for _, collection := range c.collections {
		s.line("\n  %s(\n    selection?: Omit<indenture.Selection<%s>, \"select\">,",
			methods.take(camel(collection.name+" records")), cmp.Or(joinLiterals(collection.fields, " | "), "never"))
		s.line("  ): AsyncIterableIterator<indenture.Item<%s>> {", typeScriptType(collection.shape))
		s.line("    return this.client.collection(this.contract, %s, selection);\n  }", literal(collection.name))
	}
	for _, event := range c.events {
		s.line("\n  %s(options?: indenture.FeedOptions): AsyncIterableIterator<indenture.Emitted<%s>> {",
			methods.take(camel(event.name+" events")), typeScriptType(event.shape))
		s.line("    return this.client.events(this.contract, %s, options);\n  }", literal(event.name))
	}
	s.line("}")
	return snake(c.name) + ".ts", s.String(), nil
}

func (s *source) docComment(indent, description string) {
	if description != "" {
		s.line("%s/** %s */", indent, comment(description))
	}
}

var typeScriptScalars = map[kind]string{
	anything: "unknown", text: "string", integer: "indenture.Integer", number: "indenture.Numeric",
	decimal: "string | indenture.Numeric", boolean: "boolean",
}

func typeScriptType(of *shape) string {
	name := typeScriptScalars[of.kind]
	switch {
	case of.choices != nil:
		name = joinLiterals(of.choices, " | ")
	case of.kind == list:
		name = "Array<" + typeScriptType(of.element) + ">"
	case of.kind == table:
		name = "Record<string, " + typeScriptType(of.element) + ">"
	case of.kind == record:
		name = of.name
	}
	return name + unless(!of.nullable, " | null")
}

func joinLiterals(texts []string, separator string) string {
	literals := make([]string, len(texts))
	for i := range texts {
		literals[i] = literal(texts[i])
	}
	return strings.Join(literals, separator)
}

func unless(condition bool, code string) string {
	if condition {
		return ""
	}
	return code
}
