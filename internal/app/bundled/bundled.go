// Package bundled holds the contracts that come with the binary. They are ordinary contracts, whose
// image is the binary itself.
package bundled

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/contracts/token"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	indenture "github.com/indenture/indenture/sdk/go"
)

// Contract is one of the bundled contracts.
type Contract struct {
	Name string
	Code indenture.Contract
	ABI  []byte
}

// Contracts are listed in the order in which they are deployed.
var Contracts = []Contract{
	{"token", token.Contract, token.ABI},
	{"exchange", exchange.Contract, exchange.ABI},
}

// Runtime is a way to run them.
type Runtime string

// The runtimes. Auto is Containers where that can work, and otherwise Processes.
const (
	Auto       Runtime = "auto"
	Containers Runtime = "containers"
	Processes  Runtime = "processes"
)

// imagePrefix tells a bundled image from one that a user has deployed under the same name.
const imagePrefix = "bundled-"

const pingTimeout = 10 * time.Second

// Set is the bundled contracts, ready to run.
type Set struct {
	// RevealToValidators has Deploy name every validator to see sealed parts. It is for dev, whose user runs them all.
	RevealToValidators bool

	Runtime Runtime
	// Reason says why Auto chose Processes.
	Reason error
	// Commands maps image hashes to what runs in their place under Processes.
	Commands map[string][]string

	images map[string]image.Image
}

// Prepare gives the engine the images, or finds the commands that stand for them. A contract has
// the same hash either way, so a ledger can change its runtime without a transaction.
func Prepare(ctx context.Context, runtime Runtime) (*Set, error) {
	if runtime == Processes {
		return prepare(Processes, image.OfBinary)
	}
	set, err := prepareContainers(ctx)
	if runtime == Auto && ctx.Err() == nil &&
		(errors.Is(err, docker.ErrUnreachable) || errors.Is(err, image.ErrNotStatic)) {
		reason := err
		set, err = prepare(Processes, image.OfBinary)
		if err == nil {
			set.Reason = reason
		}
	}
	return set, err
}

// Push puts the images under a registry's repository, for a ledger that has no Docker engine.
func Push(ctx context.Context, repository string) (*Set, error) {
	return prepare(Containers, func(binary image.Binary) (image.Image, error) {
		return image.PushBinary(ctx, binary, repository)
	})
}

func prepareContainers(ctx context.Context) (*Set, error) {
	engine, err := docker.New()
	if err != nil {
		return nil, err
	}
	defer func() { _ = engine.Close() }()
	pinging, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := engine.Ping(pinging); err != nil {
		return nil, err
	}
	return prepare(Containers, func(binary image.Binary) (image.Image, error) {
		return image.FromBinary(ctx, engine, binary)
	})
}

func prepare(runtime Runtime, imageOf func(image.Binary) (image.Image, error)) (*Set, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	set := &Set{Runtime: runtime, Commands: map[string][]string{}, images: map[string]image.Image{}}
	for _, contract := range Contracts {
		args := []string{"bundled", "run", contract.Name}
		made, err := imageOf(image.Binary{
			Contract: imagePrefix + contract.Name, Path: program, Args: args, ABI: contract.ABI,
		})
		if err != nil {
			return nil, fmt.Errorf("the image of %s: %w", contract.Name, err)
		}
		set.images[contract.Name] = made
		if runtime == Processes {
			set.Commands[made.Hash] = append([]string{program}, args...)
		}
	}
	return set, nil
}
