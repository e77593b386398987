// Command assets is chaincode for Hyperledger Fabric. It uses Fabric's contract API, and nothing of Indenture.
//
//	indenture deploy examples/fabric/assets --protocol fabric
//	indenture call assets Create boat 300
//	indenture query assets Read boat
package main

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/hyperledger/fabric-contract-api-go/v2/contractapi"
)

// Asset belongs to an organisation.
type Asset struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	Value int    `json:"value"`
}

// Assets is the contract.
type Assets struct{ contractapi.Contract }

// GetEvaluateTransactions names the functions that only read.
func (*Assets) GetEvaluateTransactions() []string { return []string{"Read", "OwnedBy"} }

// Create makes an asset of the client's organisation.
func (*Assets) Create(ctx contractapi.TransactionContextInterface, id string, value int) error {
	owner, err := ctx.GetClientIdentity().GetMSPID()
	if err != nil {
		return err
	}
	if stored, err := ctx.GetStub().GetState(id); err != nil {
		return err
	} else if stored != nil {
		return fmt.Errorf("the asset %s exists", id)
	}
	return save(ctx, "Created", Asset{ID: id, Owner: owner, Value: value})
}

// Transfer gives an asset to another organisation.
func (a *Assets) Transfer(ctx contractapi.TransactionContextInterface, id, to string) error {
	asset, err := a.Read(ctx, id)
	if err != nil {
		return err
	}
	if client, err := ctx.GetClientIdentity().GetMSPID(); err != nil {
		return err
	} else if client != asset.Owner {
		return fmt.Errorf("the asset %s belongs to %s", id, asset.Owner)
	}
	asset.Owner = to
	return save(ctx, "Transferred", asset)
}

// Read returns an asset.
func (*Assets) Read(ctx contractapi.TransactionContextInterface, id string) (asset Asset, err error) {
	stored, err := ctx.GetStub().GetState(id)
	if err != nil {
		return asset, err
	}
	if stored == nil {
		return asset, fmt.Errorf("there is no asset %s", id)
	}
	err = json.Unmarshal(stored, &asset)
	return asset, err
}

// OwnedBy returns the ids of an organisation's assets. The index under META-INF serves its query.
func (*Assets) OwnedBy(ctx contractapi.TransactionContextInterface, owner string) ([]string, error) {
	query, err := json.Marshal(map[string]any{"selector": map[string]string{"owner": owner}})
	if err != nil {
		return nil, err
	}
	found, err := ctx.GetStub().GetQueryResult(string(query))
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for found.HasNext() {
		next, err := found.Next()
		if err != nil {
			return nil, err
		}
		ids = append(ids, next.GetKey())
	}
	return ids, found.Close()
}

func save(ctx contractapi.TransactionContextInterface, event string, asset Asset) error {
	encoded, err := json.Marshal(asset)
	if err != nil {
		return err
	}
	if err := ctx.GetStub().PutState(asset.ID, encoded); err != nil {
		return err
	}
	return ctx.GetStub().SetEvent(event, encoded)
}

func main() {
	chaincode, err := contractapi.NewChaincode(&Assets{})
	if err == nil {
		err = chaincode.Start()
	}
	log.Fatal(err)
}
