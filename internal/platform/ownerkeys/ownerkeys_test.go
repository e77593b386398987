package ownerkeys_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/ownerkeys"
)

func TestTakenKeysAreThoseOfTheFirstBlock(t *testing.T) {
	for _, madeByExecutor := range []bool{true, false} {
		keys, safe := t.TempDir(), filepath.Join(t.TempDir(), "safe")
		var before ed25519.PublicKey
		if madeByExecutor {
			before, _ = ownerkeys.Public(keys, ownerkeys.Recovery)
		}
		for _, want := range []int{2, 0} {
			if taken, err := ownerkeys.Take(keys, safe); len(taken) != want || err != nil {
				t.Fatalf("took %v, %v", taken, err)
			}
		}
		public, _ := ownerkeys.Public(keys, ownerkeys.Recovery)
		key, err := keyfile.ReadKey[ed25519.PrivateKey](filepath.Join(safe, ownerkeys.Recovery))
		if err != nil || !keyfile.Public(key).Equal(public) || madeByExecutor && !public.Equal(before) {
			t.Errorf("the key that was taken is another: %v", err)
		}
		if held := ownerkeys.Held(keys); held != nil {
			t.Errorf("the executor still holds %v", held)
		}
	}
}

func TestTheOnlyCopyIsNeverRemoved(t *testing.T) {
	keys, occupied, linked := t.TempDir(), t.TempDir(), t.TempDir()
	alias := filepath.Join(t.TempDir(), "alias")
	_, adminErr := ownerkeys.Public(keys, ownerkeys.Admin)
	_, otherErr := ownerkeys.Public(occupied, ownerkeys.Admin)
	for _, err := range []error{
		adminErr, otherErr, os.Symlink(keys, alias),
		os.Symlink(filepath.Join(keys, ownerkeys.Admin), filepath.Join(linked, ownerkeys.Admin)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, destination := range []string{keys, alias, filepath.Join(keys, "offline"), occupied, linked} {
		if _, err := ownerkeys.Take(keys, destination); err == nil || len(ownerkeys.Held(keys)) != 1 {
			t.Errorf("%s: got %v, and %v are left", destination, err, ownerkeys.Held(keys))
		}
	}
}
