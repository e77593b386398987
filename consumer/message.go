package consumer

import "github.com/indenture/indenture/client"

// The feed's forms are those of the package client, which describes them.
type (
	Filter      = client.Filter
	Message     = client.Message
	Action      = client.AppliedAction
	Event       = client.Event
	Write       = client.Write
	Except      = client.Except
	Transaction = client.BlockTransaction
)

// The types of message.
const (
	AcceptTrx   = client.AcceptTrx
	ApplyTrx    = client.ApplyTrx
	AcceptBlock = client.AcceptBlock
	CommitBlock = client.CommitBlock
)
