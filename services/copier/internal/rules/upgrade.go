package rules

import "time"

// UpgradeFormat1 makes targets of progress that was stored without them. There an exit was sized only
// when its order was made, and drift had no price.
func (p *Progress) UpgradeFormat1(now time.Time) {
	for _, position := range p.Positions {
		if !position.Drift.IsZero() {
			position.renewExit(position.Mark, now)
		}
		task := position.Task
		switch {
		case task == nil:
			continue
		case task.Exit && task.Kind == KindFlatten:
			position.leave(KindFlatten, now)
		case task.Exit:
			position.Leader = task.Fill.Start.Abs()
			position.track(task.Fill.End(), task.Fill.Price, now)
			position.renewExit(task.Fill.Price, now)
		}
		position.Leader = task.Fill.End().Abs()
		if _, added := task.Fill.parts(); task.Entry {
			position.add(&task.Fill, added)
		}
		if task.Order != nil {
			task.Order.Reference = task.Fill.Price
		}
		task.Slippage = task.Fill.Side.Signed(task.Value.Sub(task.Size.Mul(task.Fill.Price)))
	}
}
