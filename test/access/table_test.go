package access_test

import "regexp"

// callers is a set of those who try each route.
type callers uint

const (
	stranger      callers = 1 << iota // sends no key
	revoked                           // a key that the owner has revoked
	contractToken                     // what the owner's contract presents to the executor
	ticket                            // the owner's ticket for the feed, in place of a key
	plain                             // an account with no role and no possessions
	rival                             // a developer with a contract and a group of her own
	member                            // of the owner's groups
	readOnly                          // the owner's read-only key
	accessToken                       // made with the owner's private key
	owner                             // a developer, who owns what the requests name
	admin
	scoped     // the owner's key, for token/transfer alone
	expiring   // the owner's key that expires next year
	expired    // the owner's key that has expired
	orgAdmin   // of acme, which governs itself
	controller // of the account fund, with the owner
	validator  // a plain account with that role
	service    // the token that the services share

	unknown    = stranger | revoked | expired | contractToken | ticket
	writers    = plain | rival | member | owner | admin | validator | orgAdmin | controller
	ownersKeys = owner | readOnly | accessToken | scoped
	accounts   = writers | ownersKeys
	readers    = accounts | service
	anybody    = readers | unknown
)

// rule says who may make one request of an operation. It must succeed for them, and be refused to the rest.
type rule struct {
	operation string
	may       callers
	// at fills the path's parameters, a word each. A last word that begins with ? is the query.
	at, body string
	// after makes what the request needs, each as "METHOD path body". The owner sends them, or with
	// "admin " or "ann " in front, admin or acme's admin. $N is new for each use of the rule, and $ID is the id or
	// hash last answered.
	after []string
}

const (
	payment = `{"to":"admin","amount":"1","symbol":"USD"}`
	actions = `{"actions":[{"contract":"token","action":"transfer","args":` + payment + `}]}`
	image   = `"image":"indenture.local/absent:1",` +
		`"image_hash":"sha256:abababababababababababababababababababababababababababababababab"`
	plan     = `"participants":[{"name":"local","changes":[{"key":"c$N","value":1}]}]`
	webhook  = `{"name":"s$N","sink":{"type":"webhook","url":"$RECEIVER"},"paused":true}`
	taken    = `{"value":"taken"}`
	spending = `{"account":"fund","actions":[{"contract":"token","action":"transfer","args":` + payment + `}]}`
)

var (
	account      = []string{`admin POST /v1/accounts {"name":"a$N"}`}
	entry        = []string{`PUT /v1/accounts/olga/data/d$N 1`}
	paid         = []string{`POST /v1/calls/token/transfer ` + payment}
	contract     = []string{`POST /v1/calls/sys.contracts/create {"name":"c$N","abi":{"abi":1},` + image + `}`}
	proposal     = []string{`POST /v1/coordinations {"propose":true,` + plan + `}`}
	confidential = []string{
		`POST /v1/calls/sys.contracts/create {"name":"c$N","abi":{"abi":1,"private":true},` + image + `}`,
	}
	follow       = []string{account[0], `POST /v1/follows {"leader":"a$N","mode":"paper"}`}
	group        = []string{`POST /v1/groups {"name":"g$N","members":["mia"]}`}
	item         = []string{`POST /v1/groups/deal/items payload $N`}
	lock         = []string{`POST /v1/locks/l$N/set ` + taken}
	key          = []string{lock[0], `POST /v1/locks/l$N/commit ` + taken}
	subscription = []string{`POST /v1/subscriptions ` + webhook}
)

var (
	staff    = []string{`ann POST /v1/accounts {"name":"acme.a$N","organisation":"acme","organisation_roles":["clerk"]}`}
	proposed = []string{`POST /v1/proposals ` + spending}
	offered  = []string{contract[0], `PUT /v1/contracts/c$N/offer {"to":"rita"}`}
)

// outlasting matches the operations through which a key that expires could act or read after that.
var outlasting = regexp.MustCompile(`^(addAccountKey|offerContract)$|Subscription|Follow`)

// The owner's expiring key may do what the owner may, and nothing that outlasts it.
func init() {
	for i, rule := range table {
		if rule.may&readOnly != 0 || rule.may&owner != 0 && !outlasting.MatchString(rule.operation) {
			table[i].may |= expiring
		}
	}
}

var table = []rule{
	{"getHealth", anybody, "", "", nil},
	{"getReadiness", anybody, "", "", nil},
	{"getMetrics", anybody, "", "", nil}, // on loopback
	{"getSpecification", anybody, "", "", nil},
	{"listLogins", anybody, "", "", nil},

	{"createAccount", admin, "", `{"name":"a$N"}`, nil},
	{"listAccounts", readers, "", "", nil},
	{"getAccount", readers, "olga", "", nil},
	{"revokeAccountKey", owner | admin, "olga k$N", "", []string{`POST /v1/accounts/olga/keys {"id":"k$N"}`}},
	{"addAccountKey", owner | admin, "olga", `{"read_only":true}`, nil},
	{"grantRole", admin, "a$N contract_developer", `{}`, account},
	{"revokeRole", admin, "a$N contract_developer", "",
		[]string{`admin POST /v1/accounts {"name":"a$N","roles":["contract_developer"]}`}},
	{"listAccountData", readers, "olga", "", nil},
	{"getAccountData", readers, "olga d$N", "", entry},
	{"setAccountData", owner, "olga d$N", `{"level":2}`, nil},
	{"deleteAccountData", owner, "olga d$N", "", entry},

	{"setAccountControl", admin, "a$N", `{"threshold":1,"accounts":["pat"]}`, account},

	{"createOrganisation", admin, "", `{"name":"o$N"}`, nil},
	{"listOrganisations", readers, "", "", nil},
	{"getOrganisation", readers, "acme", "", nil},
	{"listMembers", readers, "acme", "", nil},
	{"createAccount", orgAdmin, "", `{"name":"acme.a$N","organisation":"acme"}`, nil},
	{"addAccountKey", orgAdmin, "acme.a$N", `{}`, staff},
	{"setAccountControl", orgAdmin, "acme.a$N", `{"threshold":1,"accounts":["ann"]}`, staff},
	{"addMember", orgAdmin, "acme a$N", "", account},
	{"removeMember", orgAdmin, "acme acme.a$N", "", staff},
	{"grantOrganisationRole", orgAdmin, "acme acme.a$N approver", `{}`, staff},
	{"revokeOrganisationRole", orgAdmin, "acme acme.a$N clerk", "", staff},

	{"createProposal", owner | controller, "", spending, nil},
	{"listProposals", readers, "", "", nil},
	{"getProposal", readers, "$ID", "", proposed},
	{"approveProposal", owner | controller, "$ID", "", proposed},
	{"withdrawApproval", owner, "$ID", "", proposed},
	{"cancelProposal", owner, "$ID", "", proposed},
	{"dryRunProposal", ownersKeys | controller, "$ID", "", proposed},

	{"call", writers | scoped, "token transfer", payment, nil},
	{"call", admin, "sys.accounts grant_role", `{"account":"a$N","role":"admin"}`, account},
	{"call", owner | admin, "sys.contracts disable", `{"name":"c$N"}`, contract},
	{"call", owner, "sys.groups add_member", `{"group":"g$N","account":"pat"}`, group},
	{"submit", writers | scoped, "", actions, nil},
	{"submit", anybody, "", "$SIGNED", nil},
	{"dryRunCall", readers, "token transfer", payment, nil},
	{"dryRunActions", readers, "", actions, nil},
	{"query", readers, "token supply", `{"symbol":"USD"}`, nil},
	{"listPending", readers, "", "", nil},
	{"erase", owner, "", `{"contract":"c$N","key":"k"}`, confidential},
	{"dryRunErasure", readers, "", `{"contract":"shop","key":"k"}`, nil},
	{"listSchedules", readers, "", "", nil},
	{"listBreakers", readers, "", "", nil},

	{"getUsage", admin, "", "", nil},
	{"getRegistryUsage", admin, "", "", nil},
	{"getEventsUsage", admin, "", "", nil},
	{"getCopierUsage", admin, "", "", nil},
	{"listQuotas", admin, "", "", nil},
	{"getQuota", ownersKeys | admin | service, "olga", "", nil},
	{"setQuota", admin, "a$N", `{"rate":5}`, account},
	{"resetQuota", admin, "a$N", "", account},

	{"whoami", readers, "", "", nil},
	{"getViewer", readers, "olga", "", nil},
	{"getLedger", readers, "", "", nil},
	{"listTransactions", readers, "", "", nil},
	{"getTransaction", readers, "$ID", "", paid},
	{"listBlocks", readers, "", "", nil},
	{"getBlock", readers, "1", "", nil},
	{"streamBlocks", readers, "", "", nil},
	{"listState", readers, "token", "", nil},
	{"getState", readers, "token supply:USD", "", nil},
	{"listHistory", readers, "token supply:USD", "", nil},
	{"getCheckpoint", readers, "", "", nil},
	{"getInclusionProof", readers, "$ID", "", paid},
	{"getConsistencyProof", readers, "?from=1", "", nil},

	{"createContract", owner | rival | admin, "", `{"name":"c$N","abi":{"abi":1},` + image + `}`, nil},
	{"listContracts", readers, "", "", nil},
	{"getContract", readers, "shop", "", nil},
	{"updateContract", owner, "c$N", `{"signed_only":true}`, contract},
	{"disableContract", owner | admin, "c$N", `{"reason":"why"}`, contract},
	{"enableContract", owner, "c$N", "", []string{contract[0], `POST /v1/contracts/c$N/disable {}`}},
	{"enableContract", admin, "c$N", "", []string{contract[0], `admin POST /v1/contracts/c$N/disable {}`}},
	{"offerContract", owner, "c$N", `{"to":"rita"}`, contract},
	{"withdrawOffer", owner, "c$N", "", offered},
	{"acceptContract", rival, "c$N", `{}`, offered},
	{"updateContract", ownersKeys | controller, "joint?prepare=true&for=fund", `{"signed_only":true}`, nil},
	{"getLogs", ownersKeys | controller | admin, "joint", "", nil},
	{"startDebugging", admin, "joint", "", nil},
	{"listContractVersions", readers, "shop", "", nil},
	{"getContractVersion", readers, "shop 1", "", nil},
	{"getContractSpecification", readers, "shop", "", nil},
	{"getLogs", ownersKeys | admin, "shop", "", nil},
	{"startDebugging", owner | admin, "shop", "", nil},
	{"stopDebugging", owner | admin, "c$N", "", contract},
	{"listCollections", readers, "", "", nil},
	{"queryCollection", readers, "token balances", "", nil},
	{"rebuildReports", admin, "", "", nil},
	{"getProgress", readers, "shop", "", nil},
	{"rehearse", owner | admin, "", `{"name":"shop"}`, nil},
	{"replay", readers, "", `{"transaction":"$ID"}`, paid},
	{"replay", ownersKeys | admin, "", `{"contract":"shop"}`, nil},
	{"replay", admin, "", `{"contract":"token","to_block":3}`, nil},

	{"createGroup", writers, "", `{"name":"g$N"}`, nil},
	{"listGroups", readers, "", "", nil},
	{"getGroup", readers, "deal", "", nil},
	{"addGroupMember", owner, "g$N pat", "", group},
	{"removeGroupMember", owner, "g$N mia", "", group},
	{"addGroupOwner", owner, "g$N mia", "", group},
	{"removeGroupOwner", owner, "g$N a$N", "",
		[]string{account[0], `POST /v1/groups {"name":"g$N","owners":["a$N"],"members":["mia"]}`}},
	{"addGroupItem", owner | member, "deal", "payload $N", nil},
	{"listGroupItems", readers, "deal", "", nil},
	{"getGroupPayload", ownersKeys | member, "deal $ID", "", item},
	{"eraseGroupItem", owner, "deal $ID", "", item},

	{"listLocks", readers, "", "", nil},
	{"getLock", readers, "l$N", "", lock},
	{"setLock", writers, "l$N", taken, nil},
	{"setLock", owner, "l$N", taken, key},
	{"commitLock", owner, "l$N", taken, lock},
	{"rollBackLock", owner, "l$N", taken, lock},
	{"auditLock", writers, "l$N", "", key},
	{"forceLock", admin, "l$N", `{}`, lock},
	{"reassignLock", admin, "l$N", `{"owner":"pat"}`, key},
	{"allowLockWriter", owner, "l$N", `{"writer":"pat"}`, key},
	{"disallowLockWriter", owner, "l$N", `{"writer":"pat"}`, key},

	{"createCoordination", writers, "", `{` + plan + `}`, nil},
	{"listCoordinations", readers, "", "", nil},
	{"getCoordination", readers, "$ID", "", proposal},
	{"startCoordination", owner | admin, "$ID", "", proposal},
	{"rollBackCoordination", owner | admin, "$ID", "", proposal},
	{"listParticipants", readers, "", "", nil},

	{"streamEvents", readers, "", "", nil},
	{"listMessages", readers, "?limit=1", "", nil},
	{"getFeedStatus", readers, "", "", nil},
	{"createTicket", accounts, "", "", nil},
	{"createSubscription", writers, "", webhook, nil},
	{"listSubscriptions", readers, "", "", nil},
	{"getSubscription", ownersKeys | admin, "s$N", "", subscription},
	{"updateSubscription", owner, "s$N", `{"filter":{"contract":["token"]}}`, subscription},
	{"deleteSubscription", owner | admin, "s$N", "", subscription},
	{"pauseSubscription", owner | admin, "s$N", "", subscription},
	{"resumeSubscription", owner | admin, "s$N", "", subscription},
	{"rewindSubscription", owner | admin, "s$N", `{"from_block":1}`, subscription},
	{"rotateSubscriptionSecret", owner | admin, "s$N", "", subscription},

	{"listVenues", readers, "", "", nil},
	{"createFollow", writers, "", `{"leader":"a$N","mode":"paper"}`, account},
	{"listFollows", readers, "", "", nil},
	{"getFollow", ownersKeys, "$ID", "", follow},
	{"changeFollow", owner, "$ID", `{"reduce_only":true}`, follow},
	{"stopFollow", owner, "$ID", "", follow},
	{"pauseFollow", owner, "$ID", "", follow},
	{"resumeFollow", owner, "$ID", "", follow},
	{"flattenFollow", owner, "$ID", "", follow},
	{"armFollow", owner, "$ID", `{}`, follow},
	{"disarmFollow", owner, "$ID", "", follow},
	{"setFollowWebhook", owner, "$ID", `{"url":"$RECEIVER"}`, follow},
	{"removeFollowWebhook", owner, "$ID", "", follow},
	{"listJournal", ownersKeys, "$ID", "", follow},
	{"exportJournal", ownersKeys, "$ID", "", follow},
	{"streamJournal", ownersKeys, "$ID", "", follow},
	{"listEquity", ownersKeys, "$ID", "", follow},

	{"listValidators", readers, "", "", nil},
	{"listBallots", validator, "", "", nil},
	{"castVote", validator, "1", `{"results":"","signature":""}`, nil},
	{"cosign", validator, "", `{"items":[]}`, nil},

	{"rebuildFeed", admin, "", `{"from_block":1}`, nil}, // last, since the feed's readers then wait
}
