package ledger

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
)

// Checkpoint is the text of a C2SP tlog-checkpoint. Its one extension line names the block.
type Checkpoint struct {
	Ledger   string
	Size     int64
	Root     Hash
	BlockNum int64
	BlockID  Hash
}

// Origin names a ledger's log, and its executor's key, in signed notes.
func Origin(ledgerID string) string { return "indenture/" + ledgerID }

// Checkpoint returns what is signed for the block.
func (h *Header) Checkpoint() Checkpoint {
	return Checkpoint{Ledger: h.Ledger, Size: h.Size, Root: h.Root, BlockNum: h.Num, BlockID: h.Hash()}
}

// Text returns the note's body.
func (c Checkpoint) Text() string {
	root := base64.StdEncoding.EncodeToString(c.Root[:])
	return fmt.Sprintf("%s\n%d\n%s\nblock/v%d %d %s\n", Origin(c.Ledger), c.Size, root, FormatVersion, c.BlockNum,
		c.BlockID)
}

// Sign returns the note with the executor's signature.
func (c Checkpoint) Sign(executor ed25519.PrivateKey) string {
	text := c.Text()
	id := keyID(Origin(c.Ledger), executor.Public().(ed25519.PublicKey))
	signature := append(id, ed25519.Sign(executor, []byte(text))...)
	return fmt.Sprintf("%s\n— %s %s\n", text, Origin(c.Ledger), base64.StdEncoding.EncodeToString(signature))
}

// Cosigner makes a validator's C2SP tlog-cosignature lines.
type Cosigner struct{ signer note.Signer }

// NewCosigner returns the cosigner of the validator with that account name.
func NewCosigner(name string, key ed25519.PrivateKey) (Cosigner, error) {
	secret := base64.StdEncoding.EncodeToString(append([]byte{noteAlgorithm}, key.Seed()...))
	id := binary.BigEndian.Uint32(keyID(name, key.Public().(ed25519.PublicKey)))
	signer, err := cosignature.NewSignerForCosignatureV1(fmt.Sprintf("PRIVATE+KEY+%s+%08x+%s", name, id, secret))
	return Cosigner{signer}, err
}

// Cosign returns one line to append to the signed checkpoint.
func (c Cosigner) Cosign(checkpoint Checkpoint) (string, error) {
	text := checkpoint.Text()
	signed, err := note.Sign(&note.Note{Text: text}, c.signer)
	return strings.TrimPrefix(string(signed), text+"\n"), err
}

// IsCosigned reports whether line is a validator's cosignature of the checkpoint.
func (c Checkpoint) IsCosigned(validator Validator, line string) bool {
	verifier, err := cosignature.NewVerifierForCosignatureV1(NoteKey(validator.Name, validator.PublicKey))
	if err == nil {
		_, err = note.Open([]byte(c.Text()+"\n"+line), note.VerifierList(verifier))
	}
	return err == nil
}

// NoteKey writes a public key as a signed-note verifier key.
func NoteKey(name string, key ed25519.PublicKey) string {
	return fmt.Sprintf("%s+%x+%s", name, keyID(name, key),
		base64.StdEncoding.EncodeToString(append([]byte{noteAlgorithm}, key...)))
}

// OpenCheckpoint checks the signature of one of a ledger's executor's keys, and returns which validators cosigned.
func OpenCheckpoint(
	signed, ledgerID string, executor ed25519.PublicKey, validators []Validator,
) (Checkpoint, []string, error) {
	c := Checkpoint{Ledger: ledgerID}
	verifier, err := note.NewVerifier(NoteKey(Origin(c.Ledger), executor))
	if err != nil {
		return c, nil, err
	}
	verifiers := []note.Verifier{verifier}
	for _, validator := range validators {
		verifier, err = cosignature.NewVerifierForCosignatureV1(NoteKey(validator.Name, validator.PublicKey))
		if err != nil {
			return c, nil, fmt.Errorf("key of validator %s: %w", validator.Name, err)
		}
		verifiers = append(verifiers, verifier)
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if err != nil {
		return c, nil, fmt.Errorf("checkpoint of ledger %s: %w", c.Ledger, err)
	}
	var cosigners []string
	for _, signature := range opened.Sigs {
		if signature.Name != Origin(c.Ledger) {
			cosigners = append(cosigners, signature.Name)
		}
	}
	if len(cosigners) == len(opened.Sigs) {
		return c, nil, fmt.Errorf("the checkpoint is not signed by the executor of ledger %s", c.Ledger)
	}
	return c, cosigners, c.parse(opened.Text)
}

func (c *Checkpoint) parse(text string) error {
	var root, blockID string
	format := Origin(c.Ledger) + "\n%d\n%s\nblock/v1 %d %s\n"
	if _, err := fmt.Sscanf(text, format, &c.Size, &root, &c.BlockNum, &blockID); err != nil {
		return fmt.Errorf("not a checkpoint of ledger %s: %w", c.Ledger, err)
	}
	// Whatever is malformed here shows in the comparison below.
	decoded, _ := base64.StdEncoding.DecodeString(root)
	copy(c.Root[:], decoded)
	c.BlockID, _ = ParseHash(blockID)
	if c.Text() != text {
		return fmt.Errorf("not a well-formed checkpoint of ledger %s", c.Ledger)
	}
	return nil
}

// noteAlgorithm marks an Ed25519 key in a signed note.
const noteAlgorithm = 1

func keyID(name string, key ed25519.PublicKey) []byte {
	sum := sha256.Sum256(append(append([]byte(name), '\n', noteAlgorithm), key...))
	return sum[:4:4]
}
