package webcsv

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// DateOrder says what 11/8/2025 means. The web app writes dates as the browser's language does.
type DateOrder string

// The orders. With any other value, the file must show its order.
const (
	MonthFirst DateOrder = "month-first"
	DayFirst   DateOrder = "day-first"
)

var (
	// dateAndClock splits "11/8/2025 - 19:31:18" and "2025-11-08T19:31:18Z".
	dateAndClock = regexp.MustCompile(`^(.+?\d)\.?(?:T|,? (?:- )?)(\d{1,2}[:.]\d\d(?:[:.].*| .*|[Z+].*)?)$`)
	separators   = strings.NewReplacer(". ", "/", ".", "/", "-", "/", ", ", "/", " ", "/")

	plainDates = []string{"2006/1/2", "2/Jan/2006", "2/Jan/06", "2/January/2006", "Jan/2/2006", "January/2/2006"}
	dates      = map[DateOrder][]string{
		MonthFirst: append([]string{"1/2/2006", "1/2/06"}, plainDates...),
		DayFirst:   append([]string{"2/1/2006", "2/1/06"}, plainDates...),
	}
	clocks = []string{"15:04:05", "15:04:05Z07:00", "15:04:05 UTC", "3:04:05 PM", "15:04", "3:04 PM", "15.04.05"}
)

// parseTime takes a time without a zone for UTC.
func parseTime(cell string, order DateOrder) (time.Time, error) {
	if number, err := strconv.ParseFloat(cell, 64); err == nil && number >= hyperliquid.MinSeconds {
		return hyperliquid.TimeOf(int64(min(number, 1e18)))
	}
	if match := dateAndClock.FindStringSubmatch(strings.Join(strings.Fields(strings.ToUpper(cell)),
		" ")); match != nil {
		date, dateErr := parseAny(dates[order], separators.Replace(match[1]))
		clock, clockErr := parseAny(clocks, match[2])
		if dateErr == nil && clockErr == nil {
			return date.Add(clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))), nil
		}
	}
	example := map[DateOrder]string{MonthFirst: "11/28/2025", DayFirst: "28/11/2025"}[order]
	return time.Time{}, fmt.Errorf("time must be a date and a time such as %s - 19:31:18, not %.40q", example, cell)
}

func parseAny(layouts []string, text string) (at time.Time, err error) {
	for _, layout := range layouts {
		at, err = time.Parse(layout, text)
		if err == nil {
			break
		}
	}
	return at, err
}

// parseTimes also returns the times before a bad one.
func parseTimes(rows []row, order DateOrder) (times []time.Time, err error) {
	for i := range rows {
		at, err := parseTime(rows[i].cells[timeColumn], order)
		if err != nil {
			return times, fmt.Errorf("line %d: %w", rows[i].line, err)
		}
		times = append(times, at)
	}
	return times, nil
}

func sorted(times []time.Time) bool {
	return slices.IsSortedFunc(times, time.Time.Compare) ||
		slices.IsSortedFunc(times, func(a, b time.Time) int { return b.Compare(a) })
}

// americanDate is the form that the web app writes in American English: it has no leading zeros.
var americanDate = regexp.MustCompile(`^[1-9]\d?/[1-9]\d?/`)

// readTimes finds the order of the dates from a day past the 12th, or else from the order of the rows.
func readTimes(rows []row, order DateOrder) (times []time.Time, note string, err error) {
	if order == MonthFirst || order == DayFirst {
		times, err = parseTimes(rows, order)
		return times, "", err
	}
	byMonth, monthErr := parseTimes(rows, MonthFirst)
	byDay, dayErr := parseTimes(rows, DayFirst)
	switch {
	case len(byDay) > len(byMonth):
		return byDay, "", dayErr
	case len(byDay) < len(byMonth) || monthErr != nil || slices.EqualFunc(byMonth, byDay, time.Time.Equal):
		return byMonth, "", monthErr
	}
	at := 0
	for byMonth[at].Equal(byDay[at]) {
		at++
	}
	cell := rows[at].cells[timeColumn]
	dotted := strings.Contains(cell[:len("11.")], ".") // no language writes the month first with dots
	switch {
	case dotted || sorted(byDay) && !sorted(byMonth):
		return byDay, "", nil
	case sorted(byMonth) && !sorted(byDay):
		return byMonth, "", nil
	}
	const day = "2 January 2006"
	if !slices.ContainsFunc(rows, func(r row) bool { return !americanDate.MatchString(r.cells[timeColumn]) }) {
		return byMonth, fmt.Sprintf("%q is read as %s; for %s, give --dates %s",
			cell, byMonth[at].Format(day), byDay[at].Format(day), DayFirst), nil
	}
	return nil, "", fmt.Errorf("line %d: %q may be %s or %s; give --dates %s or --dates %s",
		rows[at].line, cell, byMonth[at].Format(day), byDay[at].Format(day), MonthFirst, DayFirst)
}
