package fabric

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/indenture/indenture/internal/ledger/fabric/mango"
)

// DefaultChannel is that of a chaincode which names none. Fabric's samples use it.
const DefaultChannel = "mychannel"

var (
	channelName = regexp.MustCompile(`^[a-z][a-z0-9.-]{0,248}$`)
	// chaincodeName admits Fabric's names and those of contracts.
	chaincodeName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
	systemChaincodes = []string{"cscc", "escc", "lscc", "qscc", "vscc"}
)

// CheckNames says why no chaincode can have those names.
func CheckNames(channel, chaincode string) error {
	switch {
	case !channelName.MatchString(channel):
		return fmt.Errorf("a channel's name is a lower-case letter followed by at most 248 of those, digits and . -, "+
			"not %.80q", channel)
	case !chaincodeName.MatchString(chaincode):
		return fmt.Errorf("a chaincode's name is a letter or digit followed by at most 127 of those and . _ -, "+
			"not %.80q", chaincode)
	case slices.Contains(systemChaincodes, chaincode):
		return fmt.Errorf("%s is one of Fabric's system chaincodes, which this ledger does not have", chaincode)
	}
	return nil
}

// Definition is what Fabric keeps in a chaincode definition. It is the member "fabric" of the contract's ABI.
type Definition struct {
	// Channel and Chaincode are the names by which applications and other chaincode call it.
	Channel   string `json:"channel"`
	Chaincode string `json:"chaincode"`
	// InitRequired makes the first call of each version go to the chaincode's Init.
	InitRequired bool `json:"init_required,omitzero"`
	// DialsOut says that the program dials its peer, and need not be offered a server's settings. It decides no result.
	DialsOut bool `json:"dials_out,omitzero"`
	// EndorsementPolicy is in Fabric's syntax, such as OR('Org1MSP.peer','Org2MSP.peer').
	EndorsementPolicy string `json:"endorsement_policy,omitzero"`
	// Unendorsed is the owner's statement that the contract's own policy stands in for every endorsement policy.
	Unendorsed  bool         `json:"unendorsed,omitzero"`
	Collections []Collection `json:"private_collections,omitempty"`
	// Indexes are CouchDB's, of the world state and of the collections.
	Indexes []mango.Index `json:"indexes,omitempty"`
}

// Check says why a contract cannot have the definition.
func (d *Definition) Check() error {
	if err := CheckNames(d.Channel, d.Chaincode); err != nil {
		return err
	}
	return checkCollections(d.Collections)
}

// Collection is a private data collection.
type Collection struct {
	Name string `json:"name"`
	// Members are MSP ids.
	Members           []string `json:"members"`
	MemberOnlyRead    bool     `json:"member_only_read,omitzero"`
	MemberOnlyWrite   bool     `json:"member_only_write,omitzero"`
	BlocksToLive      int64    `json:"blocks_to_live,omitzero"`
	EndorsementPolicy string   `json:"endorsement_policy,omitzero"`
}
