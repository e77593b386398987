package authoring

import "github.com/indenture/indenture/internal/app/scaffold"

// counter tests and deploys a new project as it stands, and then upgrades it.
func counter(language string) func(author) {
	return func(a author) {
		name := "counter-" + language
		p := a.start(name, "--lang", language)
		p.test()
		a.same("the first deployment", p.deploy(), "created")
		a.call("alice", name, "add", `{"amount":2}`)
		added := a.call("alice", name, "add", `{"amount":3}`)
		a.same("the result", added.Field("result"), "5")
		a.same("the event", added.Field("actions.0.events.0.args.count"), "5")
		a.refused("below_zero", "alice", name, "add", `{"amount":-6}`)
		a.same("deploying the same again", p.deploy(), "unchanged")

		found, _ := scaffold.FindLanguage(language) // init has found it
		p.edit(found.Source, "below_zero", "overdrawn")
		a.same("the upgrade", p.deploy(), "updated")
		a.refused("overdrawn", "alice", name, "add", `{"amount":-6}`)
		a.same("the count after the upgrade", a.query(name, "get", `{"account":"alice"}`).Field("result"), "5")

		a.same("adding 2.0", a.call("alice", name, "add", `{"amount":2.0}`).Field("result"), "7")
		p.edit("abi.json", `"actions": {`, `"actions": {"reset": {},`)
		p.deployFails("abi.json lists the action reset, which has no handler")
	}
}
