package clientgen

import "fmt"

// pythonNames are the keywords, and the built-in types that a method's name would hide from later annotations.
const pythonNames = `and as assert async await break class continue def del elif else except finally for from global
	if import in is lambda nonlocal not or pass raise return try while with yield
	bool dict int list str client contract`

func writePython(c *contract, _ bool) (name, code string, err error) {
	var s source
	s.line("# %s\n# flake8: noqa\n", Notice)
	s.line("from collections.abc import Iterator\nfrom decimal import Decimal")
	s.line("from typing import Any, Literal, NotRequired, TypedDict, cast\n")
	s.line("from %s import Client, Emitted, FeedOptions, Item, Receipt, Selection, SendOptions", libraryFolder)
	for _, r := range c.records {
		s.line("\n%s = TypedDict(%q, {", r.name, r.name)
		for _, m := range r.members {
			annotation := pythonType(m.shape)
			if !m.required {
				annotation = "NotRequired[" + annotation + "]"
			}
			s.line("    %s: %s,%s", literal(m.name), annotation,
				unless(m.description == "", "  # - "+comment(m.description)))
		}
		s.line("})")
	}
	s.line("\n\nclass %s:", c.class)
	s.docstring("    ", c.description)
	s.line("    def __init__(self, client: Client, contract: str = %s) -> None:", literal(c.name))
	s.line("        self.client, self.contract = client, contract")
	methods := scopeWith(pythonNames)
	for _, a := range c.actions {
		args, result := pythonType(a.args)+unless(a.needsArgs(), " | None = None"), pythonType(a.result)
		signature := fmt.Sprintf("args: %s, options: SendOptions = SendOptions()) -> Receipt[%s]", args, result)
		body := fmt.Sprintf("self.client.call(self.contract, %s, args, options)", literal(a.name))
		if a.query {
			signature = fmt.Sprintf("args: %s) -> %s", args, result)
			body = fmt.Sprintf("self.client.query(self.contract, %s, args)", literal(a.name))
			if a.result.kind != anything {
				body = fmt.Sprintf("cast(%s, %s)", result, body)
			}
		}
		s.line("\n    def %s(self, %s:", methods.take(snake(a.name)), signature)
		s.docstring("        ", a.description)
		s.line("        return %s", body)
	}
	for _, collection := range c.collections {
		s.line("\n    def %s(self, selection: Selection = Selection()) -> Iterator[Item[%s]]:",
			methods.take(snake(collection.name+" records")), pythonType(collection.shape))
		s.line("        return self.client.collection(self.contract, %s, selection)", literal(collection.name))
	}
	for _, event := range c.events {
		s.line("\n    def %s(self, options: FeedOptions = FeedOptions()) -> Iterator[Emitted[%s]]:",
			methods.take(snake(event.name+" events")), pythonType(event.shape))
		s.line("        return self.client.events(self.contract, %s, options)", literal(event.name))
	}
	// With the contract's bare name, that of token would hide Python's own module.
	return snake(c.name) + "_contract.py", s.String(), nil
}

func (s *source) docstring(indent, description string) {
	if description != "" {
		s.line(`%s"""%s"""`, indent, comment(description))
	}
}

var pythonScalars = map[kind]string{
	anything: "Any", text: "str", integer: "int", number: "int | Decimal", decimal: "str | int | Decimal",
	boolean: "bool",
}

func pythonType(of *shape) string {
	name := pythonScalars[of.kind]
	switch {
	case of.choices != nil:
		name = "Literal[" + joinLiterals(of.choices, ", ") + "]"
	case of.kind == list:
		name = "list[" + pythonType(of.element) + "]"
	case of.kind == table:
		name = "dict[str, " + pythonType(of.element) + "]"
	case of.kind == record:
		name = of.name
	}
	return name + unless(!of.nullable, " | None")
}
