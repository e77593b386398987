package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/wavesid"
)

// WavesCmd translates between the ledger's names and what Waves contracts see. It needs no ledger.
type WavesCmd struct {
	ID   WavesIDCmd   `cmd:"" name:"id" help:"Print the address or id by which Waves contracts know a name."`
	Name WavesNameCmd `cmd:"" help:"Print what an address or id stands for."`
}

const tokenKind = "token"

var wavesKinds = map[string]wavesid.Kind{
	"account": wavesid.Address, "key": wavesid.PublicKey, "contract": wavesid.Contract, "group": wavesid.Group,
}

// translation is what both commands print under --json.
type translation struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	ID   string `json:"id"`
}

// WavesIDCmd prints an id.
type WavesIDCmd struct {
	Kind   string `arg:"" enum:"account,key,contract,group,token" help:"account for its address, key for an account's public key, contract, group or token."`
	Name   string `arg:"" help:"The name, or a token's symbol."`
	Output `embed:""`
}

// Run implements the command.
func (c *WavesIDCmd) Run() error {
	found := translation{Kind: c.Kind, Name: c.Name}
	switch symbol, valid := wavesid.Symbol(c.Name); {
	case c.Kind != tokenKind:
		if err := ledger.CheckName(c.Name); err != nil {
			return err
		}
		found.ID = wavesKinds[c.Kind].Of(c.Name)
	case !valid || symbol != c.Name:
		return fmt.Errorf("%q is no token's symbol", c.Name)
	case len(symbol) == wavesid.AssetSize:
		return fmt.Errorf("a contract may have issued %s; its id is then under the key §asset:%[1]s of that contract",
			symbol)
	default:
		found.ID = wavesid.Asset(symbol)
	}
	return c.Print(found, func(w io.Writer) { printRow(w, found.ID) })
}

// WavesNameCmd prints a name.
type WavesNameCmd struct {
	ID     string `arg:"" name:"id" help:"An address or id in base58, as a contract stored or printed it."`
	Output `embed:""`
}

// Run implements the command.
func (c *WavesNameCmd) Run() error {
	found := translation{ID: strings.TrimSpace(c.ID)}
	decoded := wavesid.Decode(found.ID)
	if symbol, valid := wavesid.Symbol(found.ID); valid && len(decoded) == wavesid.AssetSize {
		found.Kind, found.Name = tokenKind, symbol
	}
	// Unlike an asset's id, these have a checksum.
	for kindName, kind := range wavesKinds {
		if name, matches := kind.NameOfBytes(decoded); matches {
			found.Kind, found.Name = kindName, name
		}
	}
	if found.Kind == "" {
		return fmt.Errorf("%q is no address or id of this ledger; those of a Waves network mean nothing here", c.ID)
	}
	return c.Print(found, func(w io.Writer) { printRow(w, found.Kind, found.Name) })
}
