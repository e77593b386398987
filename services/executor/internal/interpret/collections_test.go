package interpret_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

const byGroup = `[["group","n"]]`

// shelfABI has a collection with these indexes, or none if they are empty.
func shelfABI(indexes string) jsonx.Raw {
	collections := ""
	if indexes != "" {
		collections = `,"collections":{"items":{"prefix":"i:","fields":{"group":"text","n":"integer"},"indexes":` +
			indexes + `}}`
	}
	return jsonx.Raw(`{"abi":1,"actions":{"do":{},"double":{"migration":true},"other":{"migration":true}},` +
		`"notifications":[{"contract":"open","action":"do"}]` + collections + `}`)
}

// chore is the args of a shelf: it reads a key, has effects, and returns what it finds.
type chore struct {
	contract.Effects
	Read   *ledger.Key    `json:"read,omitzero"`
	Find   *contract.Find `json:"find,omitzero"`
	Refuse bool           `json:"refuse,omitzero"`
}

type item struct {
	Group string `json:"group"`
	N     int    `json:"n"`
}

// shelves runs contracts that do chores. Their migration doubles each n, ten records a step, unless broken is set.
type shelves struct{ broken contract.Handler }

func (s *shelves) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	migrate := contract.Typed(double)
	if s.broken != nil {
		migrate = s.broken
	}
	handlers := map[string]contract.Handler{"do": contract.Typed(doChore), "double": migrate, "other": migrate}
	return (&contract.Builtin{Actions: handlers}).Run(ctx, target, run)
}

func doChore(c *contract.Context, args chore) error {
	if c.Receiver != c.Code {
		return nil
	}
	if args.Read != nil {
		if _, err := c.Reader.Get(c.Ctx, *args.Read); err != nil {
			return err
		}
	}
	c.Effects = args.Effects
	if args.Find != nil {
		args.Find.Writes = c.Writes
		keys := []string{}
		for more := true; more; more = args.Find.After != "" {
			items, next, err := c.Reader.(contract.Finder).Find(c.Ctx, args.Find)
			if err != nil {
				return err
			}
			for _, found := range items {
				keys = append(keys, found.Key)
			}
			args.Find.After = next
		}
		c.Return(keys)
	}
	if args.Refuse {
		return &ledger.Error{Code: "no"}
	}
	return nil
}

func double(c *contract.Context, args struct {
	After string `json:"after"`
}) error {
	records, err := c.Reader.Range(c.Ctx, ledger.PrefixRange(c.Receiver, "i:").After(args.After), 10)
	result := map[string]any{"count": len(records), "next": nil}
	for _, record := range records {
		var old item
		_ = jsonx.Unmarshal(record.Value, &old)
		c.Put(ledger.Key{Contract: c.Receiver, Key: record.Key}, item{old.Group, 2 * old.N})
	}
	if len(records) == 10 {
		result["next"] = records[9].Key
	}
	c.Return(result)
	return err
}

type shelf struct {
	*checktest.Chain
	*shelves
	t *testing.T
}

func newShelf(t *testing.T, document jsonx.Raw) *shelf {
	s := &shelf{checktest.New(t), &shelves{}, t}
	s.Containers = s.shelves
	for name, own := range map[string]jsonx.Raw{"shelf": document, "open": shelfABI("")} {
		s.must(system.Contracts("create", system.CreateContract{Name: name, Definition: system.Definition{
			Image: "shelf", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: jsonx.Raw(
				strings.ReplaceAll(string(own), `"migration":true`, "")),
		}}))
	}
	s.must(updating(system.UpdateContract{Definition: system.Definition{ABI: document}}))
	return s
}

func (s *shelf) must(actions ...ledger.Action) *checktest.Call {
	s.t.Helper()
	call := s.Add(s.Vouched(actions...))
	if call.Receipt.Error != nil {
		s.t.Fatal(call.Receipt.Error)
	}
	return call
}

func do(args chore) ledger.Action { return checktest.Action("shelf", "do", args) }

func putting(pairs ...string) chore {
	args := chore{Effects: contract.Effects{Writes: map[string]jsonx.Raw{}}}
	for pair := range slices.Chunk(pairs, 2) {
		args.Writes[pair[0]] = jsonx.Raw(pair[1])
	}
	return args
}

// stock writes count records of the group g, whose n fall as their keys rise.
func (s *shelf) stock(count int) {
	var pairs []string
	for i := range count {
		pairs = append(pairs, fmt.Sprintf("i:%04d", i), fmt.Sprintf(`{"group":"g","n":%d}`, count-i))
	}
	s.must(do(putting(pairs...)))
}

func finding(selection abi.Selection) chore {
	return chore{Find: &contract.Find{
		Contract: "shelf", Collection: "items", Index: []string{"group", "n"}, Selection: selection, Limit: 1000,
	}}
}

func (s *shelf) found(selection abi.Selection) (keys []string) {
	s.t.Helper()
	_ = jsonx.Unmarshal(s.must(do(finding(selection))).Receipt.Result, &keys)
	return keys
}

func (s *shelf) entries() []contract.Item {
	items, _ := s.Snapshot().Range(s.t.Context(), ledger.Range{Contract: ledger.IndexContract}, 1<<20)
	return items
}

// verify has a checker without containers follow the whole ledger.
func (s *shelf) verify() {
	s.must(do(chore{}))
	s.Seal()
	s.Open(len(s.Blocks))
}

func TestFindsGiveWhatAModelDoesAloneAndInBatches(t *testing.T) {
	s, random, model := newShelf(t, shelfABI(byGroup)), rand.New(rand.NewPCG(5, 6)), map[string]item{}
	s.Seal()
	some := func(state map[string]item) (chore, []string) {
		args := putting()
		for range random.IntN(3) {
			key, value := fmt.Sprint("i:", random.IntN(12)), item{string(rune('a' + random.IntN(2))), random.IntN(6)}
			args.Writes[key], state[key], args.Read = jsonx.MustMarshal(value), value, nil
			if random.IntN(4) == 0 {
				args.Writes[key] = jsonx.Raw("null")
				delete(state, key)
			}
			if random.IntN(2) == 0 {
				args.Read = &ledger.Key{Contract: "shelf", Key: key}
			}
		}
		least, descending := random.IntN(4), random.IntN(2) == 0
		args.Find = finding(abi.Selection{
			Equal: []jsonx.Raw{jsonx.Raw(`"a"`)}, GreaterOrEqual: jsonx.MustMarshal(least), Descending: descending,
		}).Find
		args.Find.Limit = 1 + random.IntN(4)
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(state)),
			func(key string) bool { return state[key].Group != "a" || state[key].N < least })
		slices.SortStableFunc(want, func(a, b string) int { return cmp.Compare(state[a].N, state[b].N) })
		if descending {
			slices.Reverse(want)
		}
		return args, want
	}
	for range 150 {
		var requests []*interpret.Request
		var wanted []string
		for range 1 + random.IntN(8) {
			state, refuse := maps.Clone(model), random.IntN(6) == 0
			var actions []ledger.Action
			for left := random.IntN(3); left >= 0; left-- {
				args, want := some(state)
				args.Refuse = refuse && left == 0
				actions = append(actions, do(args))
				if !refuse {
					wanted = append(wanted, string(jsonx.MustMarshal(want)))
				}
			}
			requests = append(requests, requestOf(s.Chain, actions...))
			if !refuse {
				model = state
			}
		}
		wantSerial(t, s.Chain, requests)
		var got []string
		for _, entry := range s.Seal().Entries {
			receipt, _ := ledger.DecodeReceipt(entry.Receipt)
			for _, action := range receipt.Actions {
				if receipt.Error == nil {
					got = append(got, string(action.Result))
				}
			}
		}
		if !slices.Equal(got, wanted) || len(s.entries()) != 2*len(model) {
			t.Fatalf("got %s, want %s; %d entries for %d records", got, wanted, len(s.entries()), len(model))
		}
	}
	s.verify()
}

func TestFindsBesideWritesShareOneRun(t *testing.T) {
	s := newShelf(t, shelfABI(byGroup))
	var requests []*interpret.Request
	for i := range 50 {
		args := putting("i:hot", fmt.Sprintf(`{"group":"g","n":%d}`, i), fmt.Sprint("i:", i), `{"group":"g"}`)
		args.Read, args.Find = &ledger.Key{Contract: "shelf", Key: "i:hot"}, finding(abi.Selection{}).Find
		requests = append(requests, requestOf(s.Chain, do(args)))
	}
	if got := wantSerial(t, s.Chain, requests); got.runs != 1 {
		t.Errorf("it took %d runs", got.runs)
	}
}

func TestAFindGoesStaleWhenARecordEntersItsPageAndOnlyThen(t *testing.T) {
	for value, stale := range map[string]bool{
		`{"group":"g","n":2}`: true, `{"group":"g","n":9}`: false, `{"group":"h","n":2}`: false, `{"group":"g"}`: false,
	} {
		s := newShelf(t, shelfABI(byGroup))
		s.stock(3)
		view := s.Snapshot()
		find := s.Vouched(do(finding(abi.Selection{Equal: []jsonx.Raw{jsonx.Raw(`"g"`)}, Less: jsonx.Raw("5")})))
		s.must(do(putting("i:new", value)))
		if view.Holds(&find.Reads, &find.Receipt) == stale {
			t.Errorf("after a write of %s, stale should be %t", value, stale)
		}
	}
}

func TestWhatCollectionsRefuse(t *testing.T) {
	s := newShelf(t, shelfABI(byGroup))
	unindexed := finding(abi.Selection{})
	unindexed.Find.Index = []string{"n"}
	for want, action := range map[string]ledger.Action{
		`"i:a" does not fit the collection items: the field n must be a whole`: do(
			putting("i:b", `{"group":1}`, "i:a", `{"n":"x"}`, "free", `1`)),
		"has no index [n]; it has [[group, n]]":    do(unindexed),
		"a value for the field group must be a st": do(finding(abi.Selection{Greater: jsonx.Raw("1")})),
		`"after" must be the "next"`:               do(finding(abi.Selection{After: "i:a"})),
		"no contract can read sys.index":           do(chore{Read: &ledger.Key{Contract: "sys.index", Key: "k"}}),
		"nobody can call it":                       checktest.Action("shelf", "double", struct{}{}),
		"nobody can call them":                     system.Contracts("step", system.Step{Name: "shelf"}),
		`no action "do" with "migration"`:          updating(system.UpdateContract{Migrate: "do"}),
		"abandon_migration is for":                 updating(system.UpdateContract{AbandonMigration: true}),
	} {
		if got := s.Vouched(action).Receipt; got.Error == nil || !strings.Contains(got.Error.Message, want) {
			t.Errorf("got %v, want %q", got.Error, want)
		}
	}
}

func TestEntriesTakeNothingOfAContractsLimits(t *testing.T) {
	s := newShelf(t, shelfABI(`[["group","n"],["n"]]`))
	s.stock(ledger.MaxWrites)
	if got := s.found(abi.Selection{}); len(got) != ledger.MaxWrites {
		t.Errorf("it found %d", len(got))
	}
	s.must(do(finding(abi.Selection{})), do(finding(abi.Selection{Descending: true})))
}

func TestTooManyBytesOfEntriesAreRefused(t *testing.T) {
	s := newShelf(t, shelfABI(`[["group","n"],["n","group"],["group"],["n"]]`))
	for count, want := range map[int]string{2000: "executed", 2400: "limit_exceeded"} {
		var pairs []string
		for i := range count {
			pairs = append(pairs, fmt.Sprintf("i:%0500d", i), `{"group":"`+strings.Repeat("g", 200)+`"}`)
		}
		if got := codeOf(s.Vouched(do(putting(pairs...)))); got != want {
			t.Errorf("%d records: %s, want %s", count, got, want)
		}
	}
}
