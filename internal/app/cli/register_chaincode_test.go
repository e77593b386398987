package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
)

func TestAFolderUndoesNothingThatFlagsHaveSet(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, collectionsFile)
	deploy := func(config, flag string) (*fabric.Definition, error) {
		r := &registration{chaincode: &chaincodeABI{Fabric: fabric.Definition{
			Collections: []fabric.Collection{{Name: "bids", Members: []string{"A"}}},
			Indexes:     []mango.Index{{Fields: []string{"owner"}}},
		}}}
		r.CollectionsConfig = flag
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		return &r.chaincode.Fabric, errors.Join(r.readChaincodeFiles(flag, ""), r.readChaincodeFolder(dir))
	}
	const (
		wider = `[{"name":"bids","policy":"OR('A.member','B.member')"}]`
		more  = `[{"name":"bids","policy":"OR('A.member')"},{"name":"asks","policy":"OR('B.member')"}]`
	)
	if _, err := deploy(wider, ""); err == nil || !strings.Contains(err.Error(), "--collections-config") {
		t.Errorf("the folder gave a collection another member: %v", err)
	}
	if next, err := deploy(wider, file); err != nil || !slices.Equal(next.Collections[0].Members, []string{"A", "B"}) {
		t.Errorf("with the flag: %+v, %v", next, err)
	}
	if next, err := deploy(more, ""); err != nil || len(next.Collections) != 2 || len(next.Indexes) != 1 {
		t.Errorf("with a new collection and no indexes: %+v, %v", next, err)
	}
	if err := os.MkdirAll(filepath.Join(dir, indexRoot), 0o700); err != nil {
		t.Fatal(err)
	}
	if next, err := deploy(more, ""); err != nil || len(next.Indexes) != 0 {
		t.Errorf("with an empty folder of indexes: %+v, %v", next, err)
	}
}
