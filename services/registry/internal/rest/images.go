package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// complete fills in what a definition leaves to its image, and returns warnings. current is nil
// for a new contract.
func (s *server) complete(
	ctx context.Context, name string, definition *system.Definition, current *ledger.Contract,
) (warnings []string, err error) {
	if jsonx.IsNull(definition.ABI) {
		definition.ABI = nil
	}
	foreign, err := completeFromProtocol(name, definition, current)
	if err != nil {
		return nil, err
	}
	if definition.ImageHash != "" {
		definition.ImageHash = "sha256:" + strings.TrimPrefix(strings.ToLower(definition.ImageHash), "sha256:")
		if definition.Image == "" && current != nil {
			definition.Image = current.Image
		}
	}
	// The current image is not looked up again, since its tag may have moved.
	if kept := current != nil && definition.Image == current.Image &&
		definition.ImageHash == current.ImageHash; definition.Image != "" && !kept {
		warnings, err = s.completeFromImage(ctx, definition, foreign)
		if err != nil {
			return nil, err
		}
	}
	if protocol := definition.ProtocolVersion; protocol != nil && *protocol != ledger.ProtocolVersion {
		return nil, problem.New(http.StatusBadRequest, "unsupported_protocol",
			"this ledger speaks version %d of the contract protocol, not %d", ledger.ProtocolVersion, *protocol)
	}
	if definition.ABI != nil {
		_, err = parseABI(definition.ABI)
	} else if current == nil {
		err = problem.New(http.StatusBadRequest, "invalid_abi", "%s has no label %s: give abi, build the image "+
			"with `indenture deploy`, or name the protocol of the system that it was written for, as with "+
			"--protocol waves or fabric", definition.Image, image.ABILabel)
	}
	return warnings, err
}

// completeFromProtocol fills in the ABI that a protocol has, and reports whether it is that of another system.
func completeFromProtocol(name string, definition *system.Definition, current *ledger.Contract) (bool, error) {
	definition.Protocol = ledger.Protocol(strings.ToLower(string(definition.Protocol)))
	protocol := definition.Protocol
	if protocol == "" && current != nil {
		protocol = current.Protocol
	}
	if protocol != "" && !slices.Contains(ledger.Protocols, protocol) {
		return false, problem.New(http.StatusBadRequest, "invalid_protocol", "protocol is one of %s, not %.80q",
			ledger.Protocols, protocol)
	}
	if protocol == ledger.ProtocolFabric {
		if definition.ABI == nil && (current == nil || current.Protocol != protocol) {
			definition.ABI = abi.DefaultForChaincode(name)
		}
		return true, nil
	}
	document := system.FixedABI(protocol)
	if document == nil {
		return false, nil
	}
	// What GET shows may be sent back, with its members in any order.
	if definition.ABI != nil && string(definition.ABI) != "{}" && !sameJSON(definition.ABI, document) {
		return false, problem.New(http.StatusBadRequest, "invalid_protocol",
			"a contract with the protocol %s has a fixed ABI, so give it none", protocol)
	}
	definition.ABI = document
	return true, nil
}

func sameJSON(a, b jsonx.Raw) bool {
	var first, second any
	return jsonx.Unmarshal(a, &first) == nil && jsonx.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

// completeFromImage reads no label for another system's contract, since the labels describe the native protocol.
func (s *server) completeFromImage(ctx context.Context, definition *system.Definition, foreign bool) ([]string, error) {
	if err := system.CheckImage(definition.Image,
		cmp.Or(definition.ImageHash, "sha256:"+ledger.Hash{}.String())); err != nil {
		return nil, problem.New(http.StatusBadRequest, "invalid_image", "%v", err)
	}
	described := definition.ImageHash != "" && definition.ABI != nil
	err := s.requireWritingKey(ctx, ledger.ContractsContract, "create", "update")
	if problem.StatusOf(err) == http.StatusForbidden && described {
		if auth.From(ctx).ReadOnly {
			return []string{"the image was not checked, since this key is read-only"}, nil
		}
		return []string{"the image was not checked, since this key's scope does not let it change contracts"}, nil
	} else if err != nil {
		return nil, err
	}
	release, err := s.lookups.Enter(ctx, auth.From(ctx).Holder())
	if err != nil {
		return nil, err
	}
	defer release()

	var found image.Image
	switch {
	case s.ImageRepository != "":
		var pinned image.Pinned
		pinned, err = image.Pin(ctx, definition.Image, definition.ImageHash, s.ImageRepository, s.ImageHosts)
		if err == nil {
			found, err = pinned.Describe(definition.Image)
			definition.Image = cmp.Or(found.Reference, definition.Image)
		}
		// The executor has no engine either, so it cannot have an image that is not there.
		described = described && !errors.Is(err, docker.ErrImageNotFound)
	case definition.ImageHash == "":
		found, err = image.Resolve(ctx, s.Engine, definition.Image, s.ImageHosts)
	default:
		found, err = image.Confirm(ctx, s.Engine, definition.Image, definition.ImageHash, s.ImageHosts)
	}
	switch {
	case errors.Is(err, docker.ErrHashMismatch):
		return nil, problem.New(http.StatusUnprocessableEntity, "image_hash_mismatch", "%v", err)
	case errors.Is(err, image.ErrInvalid):
		return nil, problem.New(http.StatusBadRequest, "invalid_image", "%v", err)
	case problem.StatusOf(err) == http.StatusForbidden:
		return nil, err // the guard's refusal holds for a described image too, which the engine would go and pull
	case err != nil && described:
		// The executor may see an image that the registry cannot, and it checks the hash itself.
		return []string{
			fmt.Sprintf("the image could not be checked, and calls fail unless the executor can get it: %v", err),
		}, nil
	case errors.Is(err, docker.ErrImageNotFound):
		return nil, problem.New(http.StatusUnprocessableEntity, "image_not_found", "%v", err)
	case err != nil:
		return nil, problem.New(http.StatusFailedDependency, "image_unavailable",
			"%v; try again, or give image_hash and abi", err)
	}
	definition.ImageHash = found.Hash
	if foreign {
		return nil, nil
	}
	// What the image says it speaks cannot be overruled.
	if found.Protocol != nil && (definition.ProtocolVersion == nil || *found.Protocol != ledger.ProtocolVersion) {
		definition.ProtocolVersion = found.Protocol
	}
	if definition.ABI == nil {
		definition.ABI = found.ABI
	} else if found.ABI != nil && !bytes.Equal(definition.ABI, found.ABI) {
		return []string{"the ABI that was given is not the one that the image carries"}, nil
	}
	return nil, nil
}
