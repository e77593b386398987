package rules

import (
	"fmt"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// reconcile compares a market that has no work left with the leader's position and with its target,
// and starts what is due.
func (s *stepper) reconcile(market string, position *Position) {
	if position.Task != nil || s.fillWaits(market, position) {
		return
	}
	if leader, known := s.Leader[market]; known {
		s.compare(market, position, &leader)
	}
	if s.Review {
		s.checkStopLoss(market, position)
	}
	if position.Entry != nil && position.Task == nil {
		s.startEntry(KindNet, market, position)
	}
	if position.Task == nil && position.Exit != nil && s.exitIsDue(market, position) {
		s.startExit(market, position)
	}
}

// compare applies the venue's word on the leader.
func (s *stepper) compare(market string, position *Position, leader *Holding) {
	size, joined, left, target := position.Leader, position.Joined, position.Left, position.target()
	position.track(leader.Size, decimal.Decimal{}, s.Now)
	if !size.Equal(position.Leader) || joined != position.Joined || left != position.Left {
		s.Changed = true
	}
	if position.target().Less(target) {
		s.Changed = true
		s.notify(NoticeLeaderReduced, market,
			fmt.Sprintf("the leader's position in %s fell to %s without a fill, and the target with it", market,
				leader.Size), s.Now)
	}
	if s.Mode == Paper {
		s.bookFunding(position, leader)
	}
	if !s.mayJoin(market, leader) || position.Joined != "" || position.Left != "" {
		return
	}
	side := closing(leader.Size.Neg())
	position.Joined, position.Mark = side, leader.Entry
	position.Entry = &Entry{Side: side, Size: leader.Size.Abs(), Orders: one, Price: leader.Entry, Time: s.Now}
	s.startEntry(KindJoin, market, position)
}

func (s *stepper) mayJoin(market string, leader *Holding) bool {
	return s.Settings.JoinOpen && !leader.Size.IsZero() && leader.Entry.Sign() > 0 &&
		s.inactive() == nil && !s.Settings.ReduceOnly && s.Settings.allows(market)
}

// noticeOpenPositions gives the follow a place in each market that it may join.
func (s *stepper) noticeOpenPositions() {
	if !s.Settings.JoinOpen {
		return
	}
	for market, leader := range s.Leader {
		if s.mayJoin(market, &leader) {
			s.position(market)
		}
	}
}

// startEntry begins an entry that no one fill is behind.
func (s *stepper) startEntry(kind Kind, market string, position *Position) {
	entry := position.Entry
	position.Task = &Task{
		Kind: kind, Entry: true, Exit: !position.Size.IsZero() && closing(position.Size) == entry.Side,
		Fill: Fill{Time: entry.Time, Market: market, Side: entry.Side, Price: entry.Price},
	}
	s.Changed = true
	s.work(position)
}

// checkStopLoss wants both the venue's price and the book past the stop, so that neither one odd trade
// nor a book that is empty for a moment sets it off.
func (s *stepper) checkStopLoss(market string, position *Position) {
	bps, stopped := s.Settings.StopLossBps, position.Exit != nil && position.Exit.Kind == KindStopLoss
	if bps.IsZero() || position.Size.IsZero() || position.Task != nil || stopped || s.Revoked {
		return
	}
	side := closing(position.Size)
	stop := worse(side, position.EntryPrice(), bps)
	past := func(price decimal.Decimal) bool { return price.Sign() > 0 && side.Signed(price.Sub(stop)).Sign() >= 0 }
	price, err := s.Facts.Price(market, Reviewing)
	if err != nil || !past(price) {
		return
	}
	book, err := s.book(market, Exiting)
	if err != nil || !past(book.price(side, position.Size.Abs())) {
		return
	}
	s.Changed = true
	s.Revalue(map[string]decimal.Decimal{market: price}, s.Now)
	s.notify(NoticeStopLoss, market,
		fmt.Sprintf("%s reached %s, from an entry at %s, and is being closed", market, price, position.EntryPrice()),
		s.Now)
	position.leave(KindStopLoss, s.Now)
}

// exitIsDue is true of an exit that has not been tried. One that has fallen short waits until the book
// has something for it, which costs one read for all followers.
func (s *stepper) exitIsDue(name string, position *Position) bool {
	exit := position.Exit
	if exit.Obstacle == nil {
		return true
	}
	if !s.Review || s.Now.Before(exit.RetryAt) || s.forbidsExit(exit.Kind) != nil {
		return false
	}
	market, err := s.Facts.Market(name, Reviewing)
	if err != nil || s.untradable(&market) != nil {
		return false
	}
	book, err := s.book(name, Reviewing)
	if err != nil {
		return false
	}
	order := s.exitOrder(name, position, &market, book)
	if !order.Limit.IsZero() && tooSmall(order, &market) && !position.target().IsZero() {
		return true // it is to be carried forward
	}
	part := *order
	part.Size = book.offers(order.Side, order.Size, order.Limit).Floor(market.Lot)
	if !order.Limit.IsZero() && (part.Size.Equal(order.Size) || !tooSmall(&part, &market)) {
		return true
	}
	if exit.Obstacle.Reason != ReasonSlippageExceeded {
		exit.Obstacle, s.Changed = thinBook(part.Size, order), true
	}
	return false
}
