package fabric

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	// MaxCollections bounds those that a definition declares.
	MaxCollections = 256
	// maxBlocksToLive is exact in every reader of JSON, and more than any ledger reaches.
	maxBlocksToLive = 1 << 50

	implicitPrefix = "_implicit_org_"
)

var collectionName = regexp.MustCompile(`^[A-Za-z0-9-][A-Za-z0-9_-]{0,127}$`)

// Collection returns a declared collection, the implicit one of an MSP that need not exist, or nil.
func (d *Definition) Collection(name string) *Collection {
	if id, implicit := strings.CutPrefix(name, implicitPrefix); implicit && mspID.MatchString(id) {
		return &Collection{Name: name, Members: []string{id}, EndorsementPolicy: "OR('" + id + ".member')"}
	}
	if at := slices.IndexFunc(d.Collections, func(c Collection) bool { return c.Name == name }); at >= 0 {
		return &d.Collections[at]
	}
	return nil
}

// HasExpiry reports whether any collection's values expire.
func (d *Definition) HasExpiry() bool {
	return slices.ContainsFunc(d.Collections, func(c Collection) bool { return c.BlocksToLive > 0 })
}

// IsImplicit reports whether the collection is the one that every chaincode has for an MSP.
func (c *Collection) IsImplicit() bool { return strings.HasPrefix(c.Name, implicitPrefix) }

// Has reports whether an MSP is a member.
func (c *Collection) Has(msp string) bool { return slices.Contains(c.Members, msp) }

func checkCollections(collections []Collection) error {
	if len(collections) > MaxCollections {
		return fmt.Errorf("a chaincode has at most %d private collections", MaxCollections)
	}
	for i, collection := range collections {
		err := collection.check()
		if slices.ContainsFunc(collections[:i], func(other Collection) bool { return other.Name == collection.Name }) {
			err = errors.New("it is declared twice")
		}
		if err != nil {
			return fmt.Errorf("private collection %.80q: %w", collection.Name, err)
		}
	}
	return nil
}

func (c *Collection) check() (err error) {
	switch {
	case !collectionName.MatchString(c.Name):
		return errors.New("a name has 1 to 128 letters, digits, _ and -, and does not begin with _")
	case len(c.Members) == 0 || len(c.Members) > ledger.MaxAudienceNames:
		return fmt.Errorf("it has 1 to %d members", ledger.MaxAudienceNames)
	case slices.ContainsFunc(c.Members, func(id string) bool { return !mspID.MatchString(id) }):
		return errors.New("its members are the ids of MSPs")
	case c.BlocksToLive < 0 || c.BlocksToLive > maxBlocksToLive:
		return fmt.Errorf("its blocks to live are 0 to %d", maxBlocksToLive)
	case c.EndorsementPolicy != "":
		_, err = ParsePolicy(c.EndorsementPolicy)
	}
	return err
}

// CheckSuccessor says why a chaincode's next definition would strand private data. A peer refuses the same.
func (d *Definition) CheckSuccessor(next *Definition) error {
	for _, old := range d.Collections {
		switch kept := next.Collection(old.Name); {
		case kept == nil:
			return fmt.Errorf("the private collection %s cannot be removed", old.Name)
		case kept.BlocksToLive != old.BlocksToLive:
			return fmt.Errorf("blockToLive of the private collection %s must stay %d", old.Name, old.BlocksToLive)
		}
	}
	return nil
}

// collectionConfig is one entry of a collections_config.json.
type collectionConfig struct {
	Name   string `json:"name,case:ignore"`
	Policy string `json:"policy,case:ignore"`
	// The counts say how many peers get a copy before a commit. Here a value is as durable as its block.
	RequiredPeerCount uint32 `json:"requiredPeerCount,case:ignore"`
	MaxPeerCount      uint32 `json:"maxPeerCount,case:ignore"`
	BlockToLive       uint64 `json:"blockToLive,case:ignore"`
	MemberOnlyRead    bool   `json:"memberOnlyRead,case:ignore"`
	MemberOnlyWrite   bool   `json:"memberOnlyWrite,case:ignore"`
	EndorsementPolicy struct {
		Signature string `json:"signaturePolicy,case:ignore"`
		Channel   string `json:"channelConfigPolicy,case:ignore"`
	} `json:"endorsementPolicy,case:ignore"`
}

// ParseCollections reads a collections_config.json. Unlike a peer it refuses a member that it does not know, since a
// mistyped memberOnlyRead would open the collection.
func ParseCollections(text []byte) ([]Collection, error) {
	var configs []collectionConfig
	if err := jsonx.UnmarshalFile(text, &configs, jsonx.UnmarshalStrict); err != nil {
		return nil, err
	}
	collections := make([]Collection, len(configs))
	for i, config := range configs {
		var err error
		if collections[i], err = config.collection(); err != nil {
			return nil, fmt.Errorf("private collection %.80q: %w", config.Name, err)
		}
	}
	return collections, checkCollections(collections)
}

func (c *collectionConfig) collection() (Collection, error) {
	if c.EndorsementPolicy.Channel != "" {
		return Collection{}, errors.New("the ledger has no channelConfigPolicy; spell it out as a signaturePolicy")
	}
	policy, err := ParsePolicy(c.Policy)
	if err == nil {
		err = checkMembership(policy, c.MemberOnlyRead || c.MemberOnlyWrite)
	}
	if err != nil {
		return Collection{}, fmt.Errorf("policy: %w", err)
	}
	return Collection{
		Name: c.Name, Members: policy.MSPs(), MemberOnlyRead: c.MemberOnlyRead, MemberOnlyWrite: c.MemberOnlyWrite,
		BlocksToLive: int64(min(c.BlockToLive, maxBlocksToLive)), EndorsementPolicy: c.EndorsementPolicy.Signature,
	}, nil
}

// checkMembership refuses a policy that a list of MSPs would widen. The role peer is as good as member while the
// policy only says which peers hold the data.
func checkMembership(policy *Policy, judgesClients bool) error {
	switch {
	case policy.MSP == "" && policy.Needed != 1:
		return errors.New("members are joined by OR")
	case policy.MSP != "" && policy.Role != RoleMember && (policy.Role != RolePeer || judgesClients):
		return fmt.Errorf("%s is not supported: a whole organisation is a member, as '%s.member'", policy, policy.MSP)
	}
	for _, rule := range policy.Rules {
		if err := checkMembership(rule, judgesClients); err != nil {
			return err
		}
	}
	return nil
}
