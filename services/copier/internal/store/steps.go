package store

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

const (
	saveSteps = `
		WITH fence AS (
			SELECT FROM leaders WHERE id = $1 AND epoch = $2 FOR NO KEY UPDATE
		), saved AS (
			UPDATE follows f SET format = DEFAULT, progress = s.progress, working = s.working, state = s.state,
				sealed_key = CASE WHEN NOT s.finished THEN f.sealed_key END
			FROM unnest($3::bigint[], $4::bigint[], $5::json[], $6::boolean[], $7::boolean[], $17::text[])
				s (num, revision, progress, working, finished, state)
			WHERE f.num = s.num AND f.revision = s.revision AND EXISTS (SELECT FROM fence) RETURNING f.num
		), unhooked AS (
			DELETE FROM webhooks WHERE follow_num = ANY ($18::bigint[]) AND follow_num IN (SELECT num FROM saved)
		), recorded AS (
			INSERT INTO journal (follow_num, num, record)
			SELECT * FROM unnest($8::bigint[], $9::bigint[], $10::json[]) r (follow_num)
			WHERE follow_num IN (SELECT num FROM saved)
		), sampled AS (
			INSERT INTO samples SELECT * FROM unnest($11::bigint[], $12::bigint[], $13::timestamptz[],
				$14::json[]) s (follow_num)
			WHERE follow_num IN (SELECT num FROM saved) RETURNING follow_num, num
		), thinned AS (
			DELETE FROM samples old USING sampled new
			WHERE old.follow_num = new.follow_num AND old.num = new.num - $15 AND old.num % $16 <> 1)
		SELECT ARRAY(SELECT num FROM saved) FROM fence`
)

// Sample is the follower beside its leader at one moment.
type Sample struct {
	Time         time.Time       `json:"time"`
	Mode         rules.Mode      `json:"mode"`
	Equity       decimal.Decimal `json:"equity"`
	LeaderEquity decimal.Decimal `json:"leader_equity"`
	NetProfit    decimal.Decimal `json:"net_profit"`
}

// Step is a follow as it now stands, with what it adds to its history.
type Step struct {
	Follow  *Follow
	Records []rules.Record
	// Sample is numbered by the follow's Samples.
	Sample *Sample
}

// Save stores steps, each whole or not at all, and returns the numbers of the follows that were
// stored. The others have been changed by their owners. A follow that is Revoked loses its webhook.
func (c *Claim) Save(ctx context.Context, steps []Step) (map[int64]bool, error) {
	var nums, revisions, recordFollows, recordNums, sampleFollows, sampleNums []int64
	var progress, records, samples [][]byte
	var working, finished []bool
	var states []string
	var revoked []int64
	var sampleTimes []time.Time
	for _, step := range steps {
		f := step.Follow
		nums, revisions, progress = append(nums, f.Num), append(revisions, f.Revision),
			append(progress, encode(&f.Progress))
		working, finished = append(working, f.Working()), append(finished, f.Finished())
		states = append(states, string(f.State))
		if f.Revoked {
			revoked = append(revoked, f.Num)
		}
		for i := range step.Records {
			record := &step.Records[i]
			recordFollows, recordNums, records = append(recordFollows, f.Num), append(recordNums, record.Num),
				append(records, encode(record))
		}
		if step.Sample != nil {
			sampleFollows, sampleNums = append(sampleFollows, f.Num), append(sampleNums, f.Samples)
			sampleTimes, samples = append(sampleTimes, step.Sample.Time), append(samples, encode(step.Sample))
		}
	}
	var stored []int64
	err := c.store.pool.QueryRow(ctx, saveSteps, c.leader, c.epoch, nums, revisions, progress, working, finished,
		recordFollows, recordNums, records, sampleFollows, sampleNums, sampleTimes, samples, keptSamples,
		thinnedSamples, states, revoked).Scan(&stored)
	saved := make(map[int64]bool, len(stored))
	for _, num := range stored {
		saved[num] = true
	}
	return saved, fenced(err)
}

// Journal returns a follow's records after a number, or if newestFirst before it.
func (s *Store) Journal(ctx context.Context, follow, from int64, newestFirst bool, limit int) ([]rules.Record, error) {
	where := `num > $2 ORDER BY num`
	if newestFirst {
		where = `num < $2 ORDER BY num DESC`
	}
	return collect(ctx, s.pool, scanJSON[rules.Record],
		`SELECT record FROM journal WHERE follow_num = $1 AND `+where+` LIMIT $3`, follow, from, limit)
}
