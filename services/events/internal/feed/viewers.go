package feed

import (
	"bytes"
	"context"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
)

// maxViewers is above the accounts that one replica serves at a time.
const maxViewers = 50_000

// A receipt that writes an account or a group has one of these in its bytes.
var (
	accountWrite = []byte(ledger.AccountsContract + `","key":"` + ledger.AccountKey("").Key)
	groupWrite   = []byte(ledger.GroupsContract + `","key":"` + system.GroupKey("").Key)
)

// viewers remembers what the ledger has said that each reader may see.
type viewers struct {
	ledger *client.Client
	now    func() time.Time
	turns  *fair.Gate[string]

	mutex sync.Mutex
	// known is replaced when a block may have changed an answer, so one that is under way goes to the old map.
	known map[string]knownViewer
}

type knownViewer struct {
	ledger.Viewer
	Until time.Time `json:"until"`
}

func newViewers(source *client.Client, now func() time.Time) *viewers {
	return &viewers{ledger: source, now: now, turns: fair.NewGate[string](maxLoads, math.MaxInt)}
}

// arrive sees a new block before any reader does. So a member gets no part from the block that removes it on.
func (v *viewers) arrive(block *ledger.Block) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.known != nil && slices.ContainsFunc(block.Entries, func(entry ledger.Entry) bool {
		return bytes.Contains(entry.Receipt, accountWrite) || bytes.Contains(entry.Receipt, groupWrite)
	}) {
		v.known = nil
	}
}

func (v *viewers) forget() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.known = nil
}

// cached gives another service, and the operator's files, what an outsider sees.
func (v *viewers) cached(account string) (_ ledger.Viewer, found bool) {
	if account == "" || account == ledger.SystemAccount {
		return ledger.Viewer{}, true
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	known, found := v.known[account]
	return known.Viewer, found && (known.Until.IsZero() || v.now().Before(known.Until))
}

func (v *viewers) load(ctx context.Context, account string) (ledger.Viewer, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	leave, err := v.turns.Enter(ctx, account)
	if err != nil {
		return ledger.Viewer{}, err
	}
	defer leave()
	if viewer, found := v.cached(account); found {
		return viewer, nil
	}
	v.mutex.Lock()
	if v.known == nil || len(v.known) >= maxViewers {
		v.known = map[string]knownViewer{}
	}
	into := v.known
	v.mutex.Unlock()
	var known knownViewer
	if err := v.ledger.Do(ctx, http.MethodGet, "/v1/viewers/"+account, nil, &known); err != nil {
		return ledger.Viewer{}, problem.Unavailable("the ledger cannot say what %s may see: %v", account, err)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	into[account] = known
	return known.Viewer, nil
}

// IsOutsider reports whether an account is known to see nothing sealed in some blocks. What ReadRecent gave of
// them is then right for it.
func (v *View) IsOutsider(account string, sealed []*message.Detail) bool {
	if len(sealed) == 0 {
		return true
	}
	viewer, found := v.viewers.cached(account)
	return found && !slices.ContainsFunc(sealed, func(detail *message.Detail) bool { return detail.Concerns(viewer) })
}

// shown returns a block as this reader sees some types of its messages, and has taken a turn. Every transport
// reads through it.
func (r *reader) shown(ctx context.Context, num int64, types message.Type) (*message.Block, error) {
	block, err := r.block(ctx, num)
	if err == nil {
		err = r.takeTurn(ctx)
	}
	if err == nil {
		_, _, err = block.Messages()
	}
	if err != nil || r.filter == nil {
		return block, err
	}
	sight := message.Sight{Writes: r.filter.Writes && r.filter.Wants(types&message.ApplyTrx)}
	needsParts := r.filter.NeedsParts(block, types)
	if !sight.Writes && !needsParts {
		return block, nil
	}
	found := r.view.details.cached(block.ID, sight.Writes)
	if found == nil {
		if r.feed == nil {
			return nil, errNotRecent
		}
		r.endTurn()
		r.segments++
		if found, err = r.view.details.load(ctx, r.account, block, sight.Writes); err != nil {
			return nil, err
		}
	}
	if needsParts && r.feed == nil {
		r.batch.Sealed = append(r.batch.Sealed, found.Detail)
	} else if needsParts {
		var known bool
		if sight.Viewer, known = r.view.viewers.cached(r.account); !known {
			r.endTurn()
			if sight.Viewer, err = r.view.viewers.load(ctx, r.account); err != nil {
				return nil, err
			}
		}
	}
	return r.view.details.shown(block, found, sight), r.takeTurn(ctx)
}
