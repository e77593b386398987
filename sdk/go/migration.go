package indenture

// One step stays well within what a transaction may do, even if each record gives several writes.
const (
	stepRecords = 200
	stepBytes   = 512 << 10
)

type stepArgs struct {
	After string `json:"after,omitempty"`
}

type stepResult struct {
	Next  *string `json:"next"`
	Count int     `json:"count"`
}

// Migration makes the handler of an action that the ABI marks as a migration. The ledger runs it in steps, each a
// transaction, until convert has had every key that begins with prefix, in order.
func Migration(prefix string, convert func(c *Call, item Item) error) Handler {
	return func(c *Call) error {
		var args stepArgs
		if err := unmarshalAt("args", c.Args, &args); err != nil {
			return Refuse("invalid_args", "%v", err)
		}
		var result stepResult
		size := 0
		for item := range c.Scan(Range{Prefix: prefix, After: args.After, Limit: stepRecords}) {
			if err := convert(c, item); err != nil {
				return err
			}
			result.Count++
			size += len(item.Value)
			if result.Count == stepRecords || size >= stepBytes {
				result.Next = &item.Key
				break
			}
		}
		c.Return(result)
		return nil
	}
}
