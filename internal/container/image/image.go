// Package image makes contracts' images, and reads from an image what the ledger registers of it.
package image

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The labels of a contract's image.
const (
	ABILabel      = "io.indenture.abi"
	ProtocolLabel = "io.indenture.protocol"
)

// ErrInvalid marks a reference or a label that cannot be read.
var ErrInvalid = errors.New("invalid image")

// Image is a contract's code as the ledger knows it.
type Image struct {
	Reference string
	// Hash is the digest of the image's config.
	Hash string
	// ABI and Protocol are nil where the image lacks their labels.
	ABI      jsonx.Raw
	Protocol *int
}

// Definition registers the image, and leaves the policy as it is.
func (i Image) Definition() system.Definition {
	return system.Definition{Image: i.Reference, ImageHash: i.Hash, ABI: i.ABI, ProtocolVersion: i.Protocol}
}

func describe(reference, hash string, labels map[string]string) (Image, error) {
	image := Image{Reference: reference, Hash: hash}
	if text, labelled := labels[ABILabel]; labelled {
		var err error
		image.ABI, err = jsonx.Normalize([]byte(text))
		if err != nil {
			return Image{}, fmt.Errorf("%w: the label %s of %s is not JSON: %w", ErrInvalid, ABILabel, reference, err)
		}
	}
	if text, labelled := labels[ProtocolLabel]; labelled {
		version, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return Image{}, fmt.Errorf("%w: the label %s of %s is %.40q, not a number", ErrInvalid, ProtocolLabel,
				reference, text)
		}
		image.Protocol = &version
	}
	return image, nil
}

// labelsFor checks an ABI as its author saved it, and returns the labels that carry it. No ABI gives none.
func labelsFor(document []byte) (map[string]string, error) {
	if document == nil {
		return nil, nil
	}
	tidy, err := jsonx.Normalize(document)
	if err == nil {
		_, err = abi.CheckV2(tidy)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ABIFile, err)
	}
	return map[string]string{ABILabel: string(tidy), ProtocolLabel: strconv.Itoa(ledger.ProtocolVersion)}, nil
}

// A contract's name may have punctuation where a repository's may not.
var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

// LocalTag names an image that was built here. Each content has a tag of its own, so that
// pruning untagged images spares the versions that a replay needs.
func LocalTag(contract, hash string) string {
	return localRepository(contract) + ":" + shortHash(hash)
}

func localRepository(contract string) string {
	return docker.LocalDomain + "/" + strings.Trim(punctuation.ReplaceAllString(contract, "-"), "-")
}

func shortHash(hash string) string { return fmt.Sprintf("%.12s", strings.TrimPrefix(hash, "sha256:")) }
