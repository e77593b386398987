package keyfile

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"encoding/asn1"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// CommandPrefix marks a signing key that a program holds, such as one that asks a KMS or an HSM.
const CommandPrefix = "command:"

// commandTimeout leaves a person time to type a PIN or touch a token.
const commandTimeout = 2 * time.Minute

// OpenSigner returns the key in a file, or after CommandPrefix the one that a program stands for.
func OpenSigner(fileOrCommand string) (crypto.Signer, error) {
	command, isCommand := strings.CutPrefix(fileOrCommand, CommandPrefix)
	if !isCommand {
		return ReadSigner(fileOrCommand)
	}
	signer := &commandSigner{words: strings.Fields(command)}
	if len(signer.words) == 0 {
		return nil, fmt.Errorf("name a program after %q", CommandPrefix)
	}
	printed, err := signer.run("public-key", nil)
	if err != nil {
		return nil, err
	}
	key := ParseDER(printed)
	if key == nil {
		key, err = ParseAccountKey(string(printed))
	}
	if err != nil {
		return nil, fmt.Errorf("what %s public-key printed: %w", signer.words[0], err)
	}
	signer.public, _ = ledger.ParsePublicKey(key) // it has been parsed once
	return signer, nil
}

type commandSigner struct {
	words  []string
	public crypto.PublicKey
}

func (s *commandSigner) Public() crypto.PublicKey { return s.public }

// Sign takes a signature in each form that such tools print, and returns it only if it is good.
func (s *commandSigner) Sign(_ io.Reader, input []byte, _ crypto.SignerOpts) ([]byte, error) {
	printed, err := s.run("sign", input)
	if err != nil {
		return nil, err
	}
	decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(string(printed)))
	for _, signature := range [][]byte{printed, decoded, pairToDER(printed), pairToDER(decoded)} {
		if key, isP256 := s.public.(*ecdsa.PublicKey); isP256 && ecdsa.VerifyASN1(key, input, signature) {
			return signature, nil
		}
		if key, isEdwards := s.public.(ed25519.PublicKey); isEdwards && ed25519.Verify(key, input, signature) {
			return signature, nil
		}
	}
	return nil, fmt.Errorf("%s sign printed no signature of its input by the key that it names; for P-256 the input "+
		"is already the SHA-256 digest", s.words[0])
}

// pairToDER encodes r and s, as PKCS #11 gives them side by side.
func pairToDER(pair []byte) []byte {
	half := len(pair) / 2
	der, _ := asn1.Marshal([]*big.Int{new(big.Int).SetBytes(pair[:half]), new(big.Int).SetBytes(pair[half:])})
	return der
}

func (s *commandSigner) run(verb string, input []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, s.words[0], slices.Concat(s.words[1:], []string{verb})...)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", s.words[0], verb, err)
	}
	return printed, nil
}
