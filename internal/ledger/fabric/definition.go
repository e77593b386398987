package fabric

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
