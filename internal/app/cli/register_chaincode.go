package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/indenture/indenture/internal/chaincode/probe"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	// collectionsFile is where Fabric's samples keep their private data collections.
	collectionsFile = "collections_config.json"
	indexRoot       = "META-INF/statedb"
)

// ChaincodeTerms holds the flags that stand for a chaincode definition. What they leave out stays as it is.
type ChaincodeTerms struct {
	Channel           string  `placeholder:"NAME" help:"The channel that applications name. Default when new: mychannel."`
	Chaincode         string  `placeholder:"NAME" help:"The chaincode's name for applications and other chaincode. Default when new: the contract's."`
	InitRequired      *bool   `negatable:"" help:"Take no call of a new image before one with --is-init."`
	EndorsementPolicy *string `aliases:"signature-policy" placeholder:"POLICY" help:"In Fabric's syntax, for validators to satisfy. An empty one takes it away."`
	Unendorsed        *bool   `negatable:"" help:"Let the contract's own policy stand in for every endorsement policy."`
	CollectionsConfig string  `type:"existingfile" placeholder:"FILE" help:"Its private data collections. Default for deploy: the folder's collections_config.json."`
	Indexes           string  `type:"existingdir" placeholder:"DIR" help:"The folder whose META-INF holds its CouchDB indexes. Default for deploy: the chaincode's."`
}

// chaincodeABI is the ABI of a chaincode's next version.
type chaincodeABI struct {
	Version int                  `json:"abi"`
	Fabric  fabric.Definition    `json:"fabric"`
	Actions map[string]jsonx.Raw `json:"actions,omitempty"`
	Others  map[string]jsonx.Raw `json:",embed"`
}

// planChaincode begins with the current version's ABI, and applies the flags.
func (r *registration) planChaincode(ctx context.Context, s *Session) error {
	r.chaincode = &chaincodeABI{
		Version: abi.Version, Fabric: fabric.Definition{Channel: fabric.DefaultChannel, Chaincode: r.name},
	}
	if r.current != nil && r.current.Protocol == ledger.ProtocolFabric {
		if _, err := s.Ledger.State(ctx, ledger.ABIKey(r.current.ABIHash), r.chaincode); err != nil {
			return err
		}
		r.currentChaincode = jsonx.MustMarshal(r.chaincode)
	}
	next := &r.chaincode.Fabric
	next.Channel, next.Chaincode = cmp.Or(r.Channel, next.Channel), cmp.Or(r.Chaincode, next.Chaincode)
	next.InitRequired = *cmp.Or(r.InitRequired, &next.InitRequired)
	next.EndorsementPolicy = *cmp.Or(r.EndorsementPolicy, &next.EndorsementPolicy)
	next.Unendorsed = *cmp.Or(r.Unendorsed, &next.Unendorsed)
	return r.readChaincodeFiles(r.CollectionsConfig, r.Indexes)
}

// readChaincodeFolder takes from a chaincode's folder what the flags have not named. The current definition may have
// come from other files, so the folder neither changes who sees private data, nor drops indexes by having none.
func (r *registration) readChaincodeFolder(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	collections := filepath.Join(dir, collectionsFile)
	if _, err := os.Stat(collections); errors.Is(err, fs.ErrNotExist) {
		collections = ""
	}
	if _, err := os.Stat(filepath.Join(dir, indexRoot)); errors.Is(err, fs.ErrNotExist) {
		dir = ""
	}
	before := r.chaincode.Fabric.Collections
	if err := r.readChaincodeFiles(cmp.Or(r.CollectionsConfig, collections), cmp.Or(r.Indexes, dir)); err != nil {
		return err
	}
	for _, old := range before { // the flag's, if that is given
		if !bytes.Equal(jsonx.MustMarshal(old), jsonx.MustMarshal(r.chaincode.Fabric.Collection(old.Name))) {
			return fmt.Errorf("%s would change the private collection %s; name the file that you mean with "+
				"--collections-config", collections, old.Name)
		}
	}
	return nil
}

func (r *registration) readChaincodeFiles(collections, indexFolder string) (err error) {
	next := &r.chaincode.Fabric
	if collections != "" {
		content, err := readBounded(collections, abi.MaxBytes)
		if err != nil {
			return err
		}
		if next.Collections, err = fabric.ParseCollections(content); err != nil {
			return fmt.Errorf("%s: %w", collections, err)
		}
	}
	if indexFolder != "" {
		if next.Indexes, err = readIndexes(indexFolder); err != nil {
			return fmt.Errorf("%s: %w", indexFolder, err)
		}
	}
	if r.Indexes != "" && len(next.Indexes) == 0 {
		return fmt.Errorf("--indexes: %s has no index under META-INF/statedb/couchdb", r.Indexes)
	}
	return nil
}

func readIndexes(dir string) ([]mango.Index, error) {
	const maxFiles = 256
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), indexRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == indexRoot && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		case len(files) == maxFiles:
			return fmt.Errorf("%s may hold at most %d files", indexRoot, maxFiles)
		}
		files[path], err = readBounded(filepath.Join(dir, path), abi.MaxBytes)
		return err
	})
	if err != nil {
		return nil, err
	}
	return mango.ReadIndexes(files)
}

// probeChaincode learns from the image how it connects, and which functions it lists.
func (r *registration) probeChaincode(ctx context.Context, found image.Image) error {
	engine, err := docker.New()
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	scratch := r.outcome().Scratch
	report, err := image.ProbeChaincode(ctx, engine, os.Getenv("INDENTURE_LAUNCHER"), found, scratch)
	r.chaincode.Fabric.DialsOut = report.DialsOut
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		note("warning: its functions can be called, but could not be listed: %v", err)
	case report.Failure != "" && scratch: // it may write to its working folder by the whole path
		note("warning: its functions could not be listed: %s", report.Failure)
	case report.Failure != "":
		return fmt.Errorf("%s does not start as chaincode: %s\nIf it writes to its working folder, it needs --scratch",
			r.name, printableLines(report.Failure))
	default:
		r.chaincode.list(report.Functions())
	}
	return nil
}

// list describes as many functions as an ABI has room for. The others can be called all the same.
func (c *chaincodeABI) list(functions []probe.Function) {
	c.Actions = map[string]jsonx.Raw{}
	room := abi.MaxBytes / 2
	for _, function := range functions {
		described := describeFunction(function)
		room -= len(function.Name) + len(described)
		listable := fabric.IsActionName(function.Name) && function.Name != ledger.ConstructorAction
		if listable && room >= 0 && len(c.Actions) < abi.MaxActions {
			c.Actions[function.Name] = described
		}
	}
	if unlisted := len(functions) - len(c.Actions); unlisted > 0 {
		note("%d of its functions can be called, but have no place in the ABI", unlisted)
	}
}

func describeFunction(function probe.Function) jsonx.Raw {
	args := map[string]any{"type": "array"}
	var items []map[string]string
	for _, parameter := range function.Parameters {
		items = append(items,
			map[string]string{"type": "string", "title": parameter.Name, "description": parameter.Type})
	}
	if items != nil {
		args["prefixItems"] = items
	}
	return jsonx.MustMarshal(struct {
		Query bool           `json:"query,omitzero"`
		Args  map[string]any `json:"args"`
	}{function.Evaluate, args})
}

// useChaincodeABI leaves the current ABI's bytes alone unless something in it has changed.
func (r *registration) useChaincodeABI() {
	if next := jsonx.MustMarshal(r.chaincode); string(next) != string(r.currentChaincode) {
		r.definition.ABI = next
	}
}

func printChaincodeDefinition(w io.Writer, definition *fabric.Definition) {
	printRow(w, "channel", definition.Channel)
	printRow(w, "chaincode", definition.Chaincode)
	if definition.InitRequired {
		printRow(w, "init", "required")
	}
	if definition.EndorsementPolicy != "" {
		printRow(w, "endorsement policy", definition.EndorsementPolicy)
	}
	if definition.Unendorsed {
		printRow(w, "endorsement", "not enforced")
	}
	for _, collection := range definition.Collections {
		printRow(w, "private data", collection.Name, collection.Members)
	}
}
