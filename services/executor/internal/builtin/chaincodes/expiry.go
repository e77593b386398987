package chaincodes

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// expiryPage keeps a step within the limits: each value may be of the largest size, and takes two erasures.
const expiryPage = min(ledger.MaxOverwrittenBytes/ledger.MaxValueBytes/2, ledger.MaxActions/4)

func expire(c *contract.Context, args fabric.Expiry) error {
	if c.Auth != ledger.AuthSchedule || c.Sender != c.Receiver {
		return ledger.Refuse("not_owner/expiry")
	}
	var periods int64
	if _, err := c.Get(own(c, fabric.PeriodsKey), &periods); err != nil {
		return err
	}
	if args.EndsPeriod {
		periods++
		c.Put(own(c, fabric.PeriodsKey), periods)
	}
	due, err := c.Reader.Range(c.Ctx, fabric.DueExpiries(c.Receiver, periods), expiryPage)
	if err != nil {
		return err
	}
	for _, item := range due {
		if err := expireKey(c, item.Key); err != nil {
			return err
		}
	}
	if len(due) == expiryPage {
		c.Schedule = append(c.Schedule, contract.Scheduled{
			Name: fabric.ExpireAction, At: c.Time,
			Action: fabric.Upkeep(c.Receiver, fabric.ExpireAction, fabric.Expiry{}),
		})
	}
	return nil
}

func expireKey(c *contract.Context, place string) error {
	period, key, err := fabric.ParseExpiryKey(place)
	if err != nil {
		return err
	}
	c.Delete(own(c, place))
	var hashed fabric.HashedValue
	exists, err := c.Get(own(c, key.Key()), &hashed)
	if err != nil {
		return err
	}
	// There is no name for a value that was purged, or imported and never supplied.
	var stored string
	named, err := c.Get(own(c, key.NameKey()), &stored)
	if err != nil {
		return err
	}
	erase := func(name string) {
		c.Inline = append(c.Inline, system.Erasures("request", system.ErasureRequest{Key: name}))
	}
	if named {
		erase(stored)
	}
	if hashed.Expires > period { // it was written again, and an erasure leaves the current value
		return nil
	}
	if exists {
		c.Delete(own(c, key.Key()))
		c.Delete(own(c, key.MetadataKey()))
	}
	if named {
		c.Delete(own(c, stored))
		c.Delete(own(c, key.NameKey()))
		erase(key.NameKey())
	}
	return nil
}
