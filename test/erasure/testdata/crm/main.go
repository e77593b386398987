// A contract that keeps contacts, each for its author and a partner.
package main

import (
	indenture "github.com/indenture/indenture/sdk/go"
)

type contact struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Partner string `json:"partner"`
}

func save(c *indenture.Call, args contact) error {
	if args.ID == "" {
		return indenture.Refuse("no_id", "%s has no id", args.Name)
	}
	c.Put("contact:"+args.ID, args)
	c.Emit("saved", args)
	c.Return(args.Name)
	return nil
}

func remove(c *indenture.Call, args contact) error {
	c.Delete("contact:" + args.ID)
	return nil
}

func forget(c *indenture.Call, args contact) error {
	c.Erase("contact:" + args.ID)
	return nil
}

func count(c *indenture.Call, _ contact) error {
	c.Return(len(c.FindPage(indenture.Query{Collection: "contacts", Index: []string{"name"}}).Items))
	return nil
}

func main() {
	indenture.Main(indenture.Contract{Actions: indenture.Handlers{
		"save": indenture.Typed(save), "remove": indenture.Typed(remove), "forget": indenture.Typed(forget),
		"count": indenture.Typed(count),
	}})
}
