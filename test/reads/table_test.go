package reads_test

// read is one request of an operation. olga sends it, and it must succeed.
type read struct {
	operation string
	// target has the names of world.facts in it, as $NAME.
	target  string
	asAdmin bool
	// status is set where that is not 200.
	status int
	// cachedTable is set where a repeat would be served from memory. The first try counts, on that table alone.
	cachedTable string
	// ceiling is for a page whose work has a bound that the small ledger does not reach.
	ceiling int64
}

func get(operation, target string) read { return read{operation: operation, target: target} }

func (r read) byAdmin() read {
	r.asAdmin = true
	return r
}

func (r read) giving(status int) read {
	r.status = status
	return r
}

func (r read) caching(table string) read {
	r.cachedTable = table
	return r
}

func (r read) endingWithin(buffers int64) read {
	r.ceiling = buffers
	return r
}

// pagingParameters choose no records, so no read has to use them.
var pagingParameters = []string{
	"cursor", "limit", "wait", "until", "ticket", "rules", "follow", "tail", "top",
	"filters", // test/reports has these
}

// table has each route's worst filters: those that match nothing, or only the oldest records, or two things that
// are each common and never come together. A page that is full has a limit which the small ledger fills too.
//
// olga sends nearly all transactions, and never calls the exchange. rita trades there.
var table = []read{
	get("getHealth", "/healthz"),
	get("getReadiness", "/readyz"),
	get("getMetrics", "/metrics"),
	get("getSpecification", "/openapi.yaml"),
	get("listLogins", "/v1/sign-on"),

	get("whoami", "/v1/whoami"),
	get("getViewer", "/v1/viewers/olga"),
	get("getLedger", "/v1/ledger"),
	get("listTransactions", "/v1/transactions?limit=20"),
	get("listTransactions", "/v1/transactions?limit=20&cursor=500"),
	get("listTransactions", "/v1/transactions?limit=20&account=olga"),
	get("listTransactions", "/v1/transactions?limit=20&contract=token&cursor=500"),
	get("listTransactions", "/v1/transactions?account=idle"),
	get("listTransactions", "/v1/transactions?contract=unused"),
	get("listTransactions", "/v1/transactions?contract=token&account=idle"),
	// Each of several terms is sought in every run of the index, of which the small ledger may have only one.
	get("listTransactions", "/v1/transactions?contract=exchange&account=olga").endingWithin(250),
	get("listTransactions", "/v1/transactions?limit=20&party=olga&status=executed&action=transfer").endingWithin(250),
	get("listTransactions", "/v1/transactions?party=idle&since=2001-01-01&before=2999-01-01").endingWithin(250),
	get("listTransactions", "/v1/transactions?party=olga&status=aborted").endingWithin(250),
	get("listTransactions", "/v1/transactions?contract=exchange&action=transfer").endingWithin(250),
	get("getTransaction", "/v1/transactions/$FIRST_TRANSFER"),
	get("getTransaction", "/v1/transactions/$NO_HASH").giving(404),
	get("listBlocks", "/v1/blocks?limit=20"),
	get("listBlocks", "/v1/blocks?limit=20&cursor=25"),
	get("getBlock", "/v1/blocks/$EARLY_BLOCK"),
	get("streamBlocks", "/v1/stream?from_block=$HEAD&bodies=true"),
	get("streamBlocks", "/v1/stream?from_block=$HEAD&prefix=unused&parts=true"),
	get("listState", "/v1/state/shop?limit=20&prefix=kept&cursor=kept5"),
	get("listState", "/v1/state/shop?prefix=gone"),
	get("listState", "/v1/state/shop?limit=20&prefix=kept&at_block=$HEAD"),
	get("listState", "/v1/state/shop?prefix=gone&at_block=$HEAD"),
	get("listState", "/v1/state/shop?at_block=$EARLY_BLOCK").endingWithin(250),
	get("listState", "/v1/state/token?at_block=$EARLY_BLOCK").endingWithin(250),
	get("listState", "/v1/state/shop?limit=20&prefix=kept&at_time=2999-01-01T00:00:00Z"),
	get("getState", "/v1/state/token/balance:USD:olga"),
	get("getState", "/v1/state/token/balance:USD:olga?at_time=2999-01-01T00:00:00Z"),
	get("getState", "/v1/state/token/balance:USD:olga?at_block=$EARLY_BLOCK"),
	get("getState", "/v1/state/shop/gone?at_block=$HEAD").giving(404),
	get("listHistory", "/v1/history/token/balance:USD:olga?limit=20"),
	get("listHistory", "/v1/history/token/balance:USD:olga?limit=20&cursor=500"),
	get("listHistory", "/v1/history/token/absent"),
	get("getCheckpoint", "/v1/checkpoint?irreversible=true"),
	get("getInclusionProof", "/v1/transactions/$FIRST_TRANSFER/proof?irreversible=true"),
	get("getInclusionProof", "/v1/transactions/$FIRST_TRANSFER/proof?reveal=key:token/absent").giving(404),
	get("getConsistencyProof", "/v1/consistency?from=7&irreversible=true"),
	get("getConsistencyProof", "/v1/consistency?from=7&to=777"),
	get("listPending", "/v1/pending?contract=token&cursor=1"),
	get("listCollections", "/v1/collections?contract=token"),
	get("queryCollection", "/v1/collections/token/balances?limit=1"),
	get("getProgress", "/v1/progress/shop"),
	get("listSchedules", "/v1/schedules?limit=20"),
	get("listSchedules", "/v1/schedules?contract=unused"),
	get("listSchedules", "/v1/schedules?limit=20&contract=shop&cursor=a"),
	get("listBreakers", "/v1/breakers"),
	get("getLogs", "/v1/logs/shop"),
	get("listValidators", "/v1/validators"),
	get("listBallots", "/v1/ballots?after=1").giving(403), // they are in memory, and for validators
	get("getUsage", "/v1/usage?top=10").byAdmin(),
	get("listQuotas", "/v1/quotas?limit=10").byAdmin(),
	get("getQuota", "/v1/quotas/olga"),

	get("listLocks", "/v1/locks?limit=20&cursor=a"),
	get("listLocks", "/v1/locks?prefix=absent"),
	get("listLocks", "/v1/locks?limit=20&older_than=0s"),
	get("listLocks", "/v1/locks?older_than=48h"),
	get("getLock", "/v1/locks/held1"),
	get("listCoordinations", "/v1/coordinations?limit=20&cursor=30"),
	get("listCoordinations", "/v1/coordinations?status=mixed"),
	get("listCoordinations", "/v1/coordinations?requester=idle"),
	get("listCoordinations", "/v1/coordinations?status=proposed&requester=olga"),
	get("getCoordination", "/v1/coordinations/$COORDINATION"),
	get("listParticipants", "/v1/participants"),

	get("listAccounts", "/v1/accounts?limit=20&cursor=b"),
	get("listAccounts", "/v1/accounts?q=absent"),
	get("listAccounts", "/v1/accounts?q=olga"),
	get("listAccounts", "/v1/accounts?q=zz"),
	get("listAccounts", "/v1/accounts?limit=20&q=user"),
	get("listAccounts", "/v1/accounts?role=contract_validator"),
	get("listAccounts", "/v1/accounts?q=user&role=contract_developer"),
	get("listAccounts", "/v1/accounts?organisation=absent"),
	get("listAccounts", "/v1/accounts?controller=idle"),
	get("getAccount", "/v1/accounts/olga"),
	get("listOrganisations", "/v1/organisations?q=absent"),
	get("getOrganisation", "/v1/organisations/acme"),
	get("listMembers", "/v1/organisations/acme/members?limit=10&cursor=a"),
	get("listProposals", "/v1/proposals?limit=10&cursor=0"),
	get("listProposals", "/v1/proposals?approver=idle&status=open"),
	get("listProposals", "/v1/proposals?account=fund&status=cancelled"),
	get("getProposal", "/v1/proposals/$PROPOSAL"),
	get("listAccountData", "/v1/accounts/olga/data?limit=20&cursor=a"),
	get("listAccountData", "/v1/accounts/olga/data?prefix=absent"),
	get("getAccountData", "/v1/accounts/olga/data/entry1"),
	get("listContracts", "/v1/contracts?limit=10&cursor=a"),
	get("listContracts", "/v1/contracts?q=absent"),
	get("listContracts", "/v1/contracts?owner=idle"),
	get("listContracts", "/v1/contracts?policy=majority"),
	get("listContracts", "/v1/contracts?disabled=true"),
	get("getContract", "/v1/contracts/revised"),
	get("listContractVersions", "/v1/contracts/revised/versions?limit=10&cursor=0"),
	get("getContractVersion", "/v1/contracts/revised/versions/2"),
	get("getContractSpecification", "/v1/contracts/revised/openapi.json?version=1"),
	get("listGroups", "/v1/groups?limit=20&cursor=a"),
	get("listGroups", "/v1/groups?q=absent"),
	get("listGroups", "/v1/groups?owner=idle"),
	get("listGroups", "/v1/groups?member=idle"),
	get("getGroup", "/v1/groups/deal"),
	get("listGroupItems", "/v1/groups/deal/items?limit=20&cursor=0"),
	get("getGroupPayload", "/v1/groups/deal/items/$PAYLOAD"),
	get("getRegistryUsage", "/v1/usage/registry").byAdmin(),

	get("streamEvents", "/v1/events?from_block=$HEAD&irreversible=true&writes=true"),
	get("streamEvents", "/v1/events?cursor=$CURSOR&type=ApplyTrx&contract=a&action=b&event=c&account=d&arg=e:f"),
	get("listMessages", "/v1/events/messages?limit=20&cursor=$CURSOR&irreversible=true"),
	get("listMessages", "/v1/events/messages?from_block=1&contract=unused").caching("chunks").endingWithin(800),
	get("listMessages", "/v1/events/messages?from_block=1&limit=20"),
	get("listMessages", "/v1/events/messages?from_block=1&account=idle&type=ApplyTrx"),
	get("listMessages", "/v1/events/messages?from_block=1&contract=exchange&account=olga"),
	get("listMessages", "/v1/events/messages?from_block=1&action=transfer&event=transfer&arg=to:idle"),
	get("listMessages", "/v1/events/messages?from_block=1&limit=20&writes=true"),
	get("getFeedStatus", "/v1/events/status"),
	get("listSubscriptions", "/v1/subscriptions"),
	get("listSubscriptions", "/v1/subscriptions?limit=10").byAdmin(),
	get("getSubscription", "/v1/subscriptions/own"),
	get("getEventsUsage", "/v1/usage/events").byAdmin(),

	get("listVenues", "/v1/venues"),
	get("listFollows", "/v1/follows?limit=10"),
	get("listFollows", "/v1/follows?state=paused"),
	get("getFollow", "/v1/follows/$BUSY_FOLLOW"),
	get("listJournal", "/v1/follows/$BUSY_FOLLOW/journal?limit=20&order=asc"),
	get("listJournal", "/v1/follows/$BUSY_FOLLOW/journal?limit=20&order=desc&cursor=25"),
	get("exportJournal", "/v1/follows/$QUIET_FOLLOW/journal.csv"), // an export is as long as its journal
	get("streamJournal", "/v1/follows/$QUIET_FOLLOW/journal/stream?cursor=0"),
	get("listEquity", "/v1/follows/$QUIET_FOLLOW/equity?limit=10"),
	get("listEquity", "/v1/follows/$QUIET_FOLLOW/equity?from=2001-01-01T00:00:00Z&to=2001-01-02T00:00:00Z"),
	get("getCopierUsage", "/v1/usage/copier").byAdmin(),
}
