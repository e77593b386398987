// Package authoring does what a contract's author does: it starts projects with `indenture init`,
// outside the checkout, deploys them to a real ledger, and uses them.
package authoring
