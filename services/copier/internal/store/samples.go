package store

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Of a follow's samples the newest keptSamples stay, and before them one in thinnedSamples.
const (
	keptSamples    = 1440
	thinnedSamples = 60
)

const (
	sampleEnds = `
		SELECT
			coalesce((SELECT num FROM samples WHERE follow_num = $1 AND time >= $2 ORDER BY time, num LIMIT 1), 0),
			coalesce((
				SELECT num FROM samples WHERE follow_num = $1 AND time <= $3 ORDER BY time DESC, num DESC LIMIT 1), 0),
			coalesce((SELECT num FROM samples WHERE follow_num = $1 ORDER BY num DESC LIMIT 1), 0)`
	// Each is a look into the key, whatever the planner expects of the times.
	samplesByNums = `
		SELECT sample FROM unnest($2::bigint[]) AS picked (num),
			LATERAL (SELECT time, sample FROM samples WHERE follow_num = $1 AND num = picked.num LIMIT 1) AS found
		WHERE time >= $3 AND time <= $4 ORDER BY picked.num`
)

// Samples returns at most so many of a follow's samples between two times, evenly picked. The newest
// is always among them. It reads no others, however long the follow has run.
func (s *Store) Samples(ctx context.Context, follow int64, from, to time.Time, most int) ([]jsonx.Raw, error) {
	var first, last, newest int64
	if err := s.pool.QueryRow(ctx, sampleEnds, follow, from, to).Scan(&first, &last, &newest); err != nil {
		return nil, err
	}
	return collect(ctx, s.pool, scanJSON[jsonx.Raw], samplesByNums, follow,
		pickSamples(first, last, newest, int64(most)), from, to)
}

// pickSamples returns the numbers of at most so many of the samples that are kept from first to last.
func pickSamples(first, last, newest, most int64) (nums []int64) {
	if first == 0 || last < first {
		return nil
	}
	// A rank counts the kept samples before one. Up to thinnedTo those are the numbers 1, 61, 121 and so on.
	thinnedTo := max(newest-keptSamples, 0)
	thinned := (thinnedTo + thinnedSamples - 1) / thinnedSamples
	rankOf := func(num int64) int64 {
		if num <= thinnedTo {
			return (num - 1) / thinnedSamples
		}
		return thinned + num - thinnedTo - 1
	}
	step := (rankOf(last) - rankOf(first) + most) / most
	for rank := rankOf(last); rank >= rankOf(first); rank -= step {
		if rank < thinned {
			nums = append(nums, rank*thinnedSamples+1)
		} else {
			nums = append(nums, thinnedTo+rank-thinned+1)
		}
	}
	return nums
}
