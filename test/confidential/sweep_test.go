package confidential_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// findings lists the secrets that each way out has given. A way that gave none has an empty list.
type findings map[string][]string

// note leaves out the secrets that were in the request, since an answer may repeat those.
func (f findings) note(w *world, way, request string, answer []byte) {
	known := w.in([]byte(request))
	found := slices.DeleteFunc(w.in(answer), func(name string) bool { return slices.Contains(known, name) })
	f[way] = slices.Compact(slices.Sorted(slices.Values(append(f[way], found...))))
}

// pathValues gives what to put in a path's placeholder, by the segment before it.
func (w *world) pathValues(before string) []string {
	var blocks []string
	for num := range must(strconv.Atoi(w.head)) {
		blocks = append(blocks, strconv.Itoa(num+1))
	}
	contracts := []string{"vault", "token", "sys.schedule", "sys.index", "sys.erasure", "sys.proposals"}
	contracts, deployed := append(contracts, w.more.contracts...), slices.Concat(contracts[:2], w.more.contracts)
	accounts := []string{"alice", "bob"}
	return map[string][]string{
		"transactions": slices.Collect(maps.Values(w.ids)), "blocks": blocks, "coordinations": {w.coordination},
		"state": contracts, "history": contracts, "collections": contracts[:2], "contracts": deployed,
		"logs": deployed, "progress": deployed,
		"state/{contract}": w.stateKeys(), "history/{contract}": w.stateKeys(),
		"collections/{contract}": {"deals", "balances"},
		"accounts":               accounts, "quotas": accounts, "viewers": accounts, "organisations": accounts,
		"groups": {"club"}, "subscriptions": {"bob"}, "versions": {"1"}, "erasures": {w.ids["deal"]},
		"proposals": {w.proposal},
		// Nothing sealed is kept under these.
		"data": {"none"}, "items": {w.last}, "locks": {"none"}, "follows": {"none"},
	}[before]
}

func (w *world) stateKeys() []string {
	return append([]string{
		"deal:" + w.get("deal key"), "deal:" + w.get("club key"), "deal:" + w.get("gone key"), "balance:PRIV:bob",
		"actions:" + w.proposal,
	}, w.more.keys...)
}

// queries gives the values to try for a parameter. A route is read with none, and with each of them alone.
func (w *world) queries(parameter string) []string {
	return map[string][]string{
		"limit": {"1", "1000"}, "prefix": {"deal:", "balance:"}, "at_block": {w.head, w.blockOf("gone")},
		"at_time": {"2999-01-01T00:00:00Z"}, "account": {"alice", "bob"}, "party": {"alice", "bob"},
		"contract": append([]string{"vault", "token"}, w.more.contracts...),
		"action":   {"put"}, "status": {"failed", "aborted"}, "event": {"stored"},
		"arg": {"to:bob"}, "writes": {"true"}, "bodies": {"true"}, "parts": {"true"}, "reveal": {"all"},
		"from": {"1"},
	}[parameter]
}

func (w *world) blockOf(name string) string {
	return w.alice.Get("/v1/transactions/" + w.ids[name]).Field("block_num")
}

// probes are the requests that could give something back although they are no GET.
func (w *world) probes() map[string][]probe {
	peek, removal := object{"to": "bob"}, object{"key": w.get("deal key")}
	actions := object{"actions": []object{{"contract": "vault", "action": "peek", "args": peek}}}
	record := w.Admin.Get("/v1/contracts/vault")
	candidate := object{"image": record.Field("image"), "image_hash": record.Field("image_hash")}
	replays := []probe{
		{"/v1/replays", object{"contract": "vault"}},
		{"/v1/replays", object{"contract": "vault", "cumulative": true, "candidate": candidate}},
	}
	for _, id := range []string{w.ids["deal"], w.ids["refused"], w.ids["payment"]} {
		replays = append(replays, probe{"/v1/replays", object{"transaction": id}})
	}
	return map[string][]probe{
		"call":          {{"/v1/calls/vault/peek", peek}},
		"submit":        {{"/v1/transactions", actions}},
		"dryRunCall":    {{"/v1/dry-runs/vault/peek", peek}, {"/v1/dry-runs/vault/remove", removal}},
		"dryRunActions": {{"/v1/dry-runs", actions}},
		"query": {
			{"/v1/queries/vault/peek", peek}, {"/v1/queries/token/balance", object{"account": "bob", "symbol": "PRIV"}},
		},
		"replay":           replays,
		"rehearse":         {{"/v1/rehearsals", object{"name": "vault", "signed_only": true}}},
		"dryRunErasure":    {{"/v1/erasures/dry-run", object{"contract": "vault", "key": "deal:" + w.get("gone key")}}},
		"dryRunProposal":   {{"/v1/proposals/" + w.proposal + "/dry-run", nil}},
		"withdrawApproval": {{"/v1/proposals/" + w.proposal + "/withdraw", nil}},
		"startDebugging":   {{"/v1/debug/vault", nil}},
	}
}

type probe struct {
	path string
	body any
}

// changes are the routes whose answers hold only public records, or what their caller has just sent.
var changes = strings.Fields(`
	createAccount addAccountKey revokeAccountKey grantRole revokeRole setAccountData deleteAccountData
	createContract updateContract disableContract enableContract stopDebugging setQuota resetQuota
	createCoordination startCoordination rollBackCoordination createTicket rebuildFeed rebuildReports
	castVote cosign
	createFollow changeFollow stopFollow pauseFollow resumeFollow flattenFollow armFollow disarmFollow
	setFollowWebhook removeFollowWebhook
	createProposal approveProposal cancelProposal setAccountControl offerContract withdrawOffer acceptContract
	createOrganisation addMember removeMember grantOrganisationRole revokeOrganisationRole
	createGroup addGroupMember removeGroupMember addGroupOwner removeGroupOwner addGroupItem eraseGroupItem
	setLock commitLock rollBackLock auditLock forceLock reassignLock allowLockWriter disallowLockWriter
	erase createSubscription updateSubscription deleteSubscription pauseSubscription resumeSubscription
	rewindSubscription rotateSubscriptionSecret`)

// targets fills a path's placeholders in every way.
func (w *world) targets(path string) []string {
	targets, segments := []string{""}, strings.Split(path, "/")[1:]
	for i, segment := range segments {
		values := []string{segment}
		if strings.HasPrefix(segment, "{") {
			before := segments[i-1]
			if strings.HasPrefix(before, "{") {
				before = segments[i-2] + "/" + before
			}
			if values = w.pathValues(before); values == nil {
				w.t.Errorf("pathValues has nothing for %s in %s", segment, path)
			}
		}
		var longer []string
		for _, target := range targets {
			for _, value := range values {
				longer = append(longer, target+"/"+url.PathEscape(value))
			}
		}
		targets = longer
	}
	return targets
}

// routes reads every route of the specification.
func (w *world) routes(found findings, reader *stacktest.Client) {
	probes := w.probes()
	for path, item := range must(stacktest.Specification()).Paths.Map() {
		for method, operation := range item.Operations() {
			id := operation.OperationID
			if method == http.MethodGet {
				w.read(found, reader, path, operation)
			} else if probes[id] == nil && !slices.Contains(changes, id) {
				w.t.Errorf("%s is new: add it to probes, or to changes if its answer can hold nothing sealed", id)
			}
			for _, p := range append(probes[id], w.more.probes[id]...) {
				answer := reader.Do(method, p.path, p.body)
				found.note(w, id, string(jsonx.MustMarshal(p.body)), answer.Body)
			}
		}
	}
}

func (w *world) read(found findings, reader *stacktest.Client, path string, operation *openapi3.Operation) {
	id, queries := operation.OperationID, []string{""}
	for _, parameter := range operation.Parameters {
		if name := parameter.Value.Name; parameter.Value.In == openapi3.ParameterInQuery {
			for _, value := range w.queries(name) {
				queries = append(queries, name+"="+url.QueryEscape(value))
			}
		}
	}
	if id == "queryCollection" { // its parameters are the collection's fields
		queries = append(queries, "limit=1", "order=text.desc&limit=1", "text=like.c*", "select=text,count()",
			"select=text.max()", "select=amount.sum()&account=eq.bob", "select=key,value")
	}
	for _, target := range w.targets(path) {
		if id == "queryCollection" {
			found.note(w, "CSV", target, reader.Do(http.MethodGet, target, nil, "Accept", "text/csv").Body)
		}
		switch id {
		case "streamBlocks":
			for _, query := range []string{"", "?bodies=true", "?parts=true", "?parts=true&prefix=vault"} {
				found.note(w, id, "", w.blockStream(reader, target+query))
			}
		case "streamEvents":
			for _, query := range []string{"", "&writes=true", "&contract=vault"} {
				found.note(w, id, "", w.untilLast(reader.Events("from_block=1"+query)))
			}
		default:
			for _, query := range queries {
				found.note(w, id, target, w.pages(reader, target+"?"+query))
			}
		}
	}
}

// pages returns a list's first pages, or any other answer.
func (w *world) pages(reader *stacktest.Client, target string) (text []byte) {
	const maxPages = 8
	for cursor, count := "", 0; count < maxPages; count++ {
		answer := reader.Get(target + cursor)
		if answer.Status >= http.StatusInternalServerError {
			w.t.Errorf("%s gets for %s: %s", reader.Name, target, answer.Body)
		}
		text = fmt.Append(append(text, answer.Body...), answer.Header)
		next := answer.Field("next")
		if next == "" || next == "null" {
			break
		}
		cursor = "&cursor=" + url.QueryEscape(next)
	}
	return text
}

func (w *world) blockStream(reader *stacktest.Client, target string) (text []byte) {
	ctx, cancel := context.WithTimeout(w.t.Context(), stacktest.Patience)
	defer cancel()
	response := must(reader.Ledger().Open(ctx, http.MethodGet, target, nil, nil))
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewReader(response.Body); ; {
		line := must(lines.ReadBytes('\n'))
		if text = append(text, line...); bytes.Contains(line, []byte(w.last)) {
			return text
		}
	}
}

// webhook returns all that a subscription delivers, with the requests' headers.
func (w *world) webhook(reader *stacktest.Client) []byte {
	var mutex sync.Mutex
	var text []byte
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mutex.Lock()
		defer mutex.Unlock()
		text = fmt.Append(append(text, body...), r.Header)
	}))
	defer receiver.Close()
	reader.Post("/v1/subscriptions", object{
		"name": reader.Name, "from_block": 1, "filter": object{"writes": true},
		"sink": object{"type": "webhook", "url": receiver.URL, "batch_size": 100},
	}).Want(http.StatusCreated)
	stacktest.Eventually(w.t, "the webhook has had everything", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return bytes.Contains(text, []byte(w.last))
	})
	reader.Post("/v1/subscriptions/"+reader.Name+"/pause", nil).Want(http.StatusOK)
	mutex.Lock()
	defer mutex.Unlock()
	return slices.Clone(text)
}

// bus returns all that an admin's subscription publishes to NATS.
func (w *world) bus() (text []byte) {
	stream := w.Admin.Post("/v1/subscriptions", object{
		"name": "bus", "from_block": 1, "filter": object{"writes": true}, "sink": object{"type": "nats"},
	}).Want(http.StatusCreated).Field("stream")
	conn := must(nats.Connect("nats://" + must(keyfile.ReadToken(w.path("nats/token"))) + "@" + w.natsAddress))
	defer conn.Close()
	var reader jetstream.Consumer
	stacktest.Eventually(w.t, "the stream exists", func() bool {
		var err error
		reader, err = must(jetstream.New(conn)).CreateConsumer(w.t.Context(), stream,
			jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
		return err == nil
	})
	for {
		message := must(reader.Next(jetstream.FetchMaxWait(stacktest.Patience)))
		text = fmt.Append(append(text, message.Data()...), message.Subject(), message.Headers())
		if bytes.Contains(message.Data(), []byte(w.last)) {
			return text
		}
	}
}

// sweep tries every way out that an account has.
func (w *world) sweep(reader *stacktest.Client) findings {
	found := findings{}
	w.routes(found, reader)
	found.note(w, "live stream", "", w.untilLast(w.live[reader.Name]))
	found.note(w, "webhook", "", w.webhook(reader))
	export := w.path(reader.Name + ".tar")
	w.run(reader, "export", export, "--no-images")
	found.note(w, "export", "", unzipped(must(os.ReadFile(export))))
	return found
}

// sweepReplica reads the whole database of an account's replica, and its log.
func (w *world) sweepReplica(found findings, of *stacktest.Client) (databaseURL string) {
	replica, databaseURL := w.replica(of)
	for _, table := range dump(w.t, databaseURL) {
		found.note(w, "replica's database", "", table)
	}
	found.note(w, "replica's log", "", []byte(replica.Log()))
	return databaseURL
}

// sweepOperations reads what those who run the other services see.
func (w *world) sweepOperations() findings {
	found := findings{}
	found.note(w, "a pending call", "", w.whilePending)
	found.note(w, "NATS", "", w.bus())
	w.Admin.Do(http.MethodPatch, "/v1/subscriptions/file", object{"filter": object{"writes": true}}).Want(http.StatusOK)
	w.Admin.Post("/v1/subscriptions/file/rewind", object{"from_block": 1}).Want(http.StatusOK)
	stacktest.Eventually(w.t, "the file has everything, with writes", func() bool {
		text := must(os.ReadFile(w.path("feed.jsonl")))
		found.note(w, "file", "", text)
		return bytes.Contains(text, []byte(`"key":"deal:~last"`))
	})
	for _, process := range []*stacktest.Process{w.Executor, w.Registry, w.Events, w.Copier, w.Gateway} {
		found.note(w, process.Name+"'s log", "", []byte(process.Log()))
		metrics := must(http.Get(process.MetricsURL))
		found.note(w, process.Name+"'s metrics", "", must(io.ReadAll(metrics.Body)))
		_ = metrics.Body.Close()
	}
	stacktest.Eventually(w.t, "the feed has stored everything", func() bool {
		return bytes.Contains(dump(w.t, w.Postgres.URL())["events.chunks"], []byte(w.last))
	})
	for table, text := range dump(w.t, w.Postgres.URL()) {
		if schema, _, _ := strings.Cut(table, "."); slices.Contains([]string{"events", "registry", "copier"}, schema) {
			found.note(w, schema+"'s schema", "", text)
		}
	}
	return found
}
