package image

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/chaincode/probe"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/launch"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// shownOutputBytes is how much of its output goes with a chaincode's failure.
const shownOutputBytes = 2_000

// ProbeChaincode starts an image's chaincode once, and asks it about itself. launcher is as for Launcher.
// With scratch, it starts in a copy of its working folder, which unlike a contract's has another path.
func ProbeChaincode(
	ctx context.Context, engine *docker.Client, launcher string, built Image, scratch bool,
) (probe.Report, error) {
	held, err := engine.Find(ctx, built.Reference, built.Hash)
	if err != nil {
		return probe.Report{}, err
	}
	if len(held.Command) == 0 {
		return probe.Report{}, errors.New("the image has neither an ENTRYPOINT nor a CMD")
	}
	program, err := Launcher(ctx, engine, launcher)
	if err != nil {
		return probe.Report{}, err
	}
	if held.Architecture != program.Architecture {
		return probe.Report{}, fmt.Errorf("the image is for %s, and this engine for %s", held.Architecture,
			program.Architecture)
	}
	volume := docker.Volume{Name: "indenture-probe-" + rand.Text()}
	defer func() { _ = engine.RemoveVolume(context.WithoutCancel(ctx), volume.Name) }()
	// The engine finishes a creation that is cancelled, which would leave the volume behind.
	if err := engine.Fill(context.WithoutCancel(ctx), volume, program, launch.Folder); err != nil {
		return probe.Report{}, err
	}
	sandbox := docker.Sandbox{
		Image: held, Command: append([]string{launch.Path, probe.Flag}, held.Command...),
		Volumes: map[string]docker.Volume{launch.Folder: volume},
	}
	if scratch {
		sandbox.Scratch, sandbox.ScratchBytes, sandbox.ImageUser = launch.Folder+"-scratch", askMemoryBytes/2, true
		sandbox.Command = launch.Plan{
			Scratch: sandbox.Scratch, Original: held.WorkingFolder, Command: sandbox.Command,
		}.Args()
	}
	stdout, stderr, err := ask(ctx, engine, probe.Timeout, sandbox)
	var report probe.Report
	if jsonx.Unmarshal(stdout, &report) != nil || report.Failure != "" {
		report = probe.Report{Failure: cmp.Or(report.Failure, "its container ended early") + ". It printed:\n" +
			string(stderr[max(0, len(stderr)-shownOutputBytes):])}
	}
	return report, err
}

// compilingStep matches the instructions of a Dockerfile that say no more than "compile this package and run it".
var compilingStep = regexp.MustCompile(`^((?i:FROM) golang(:\S+)?|(?i:WORKDIR|EXPOSE) \S+|(?i:COPY) \. \./?|` +
	`(?i:RUN) go (get|install|build|mod download)( -d| -v| \./\.\.\.| \.)*|(?i:CMD|ENTRYPOINT) \[ ?"[^" ]+" ?\])$`)

// onlyCompilesChaincode reports whether a folder is Go chaincode whose Dockerfile adds nothing to its package. Such a
// program needs no base image, and a peer too builds it without the Dockerfile.
func onlyCompilesChaincode(dir string) bool {
	module, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // without it, or the next, the answer is no
	dockerfile, _ := os.ReadFile(filepath.Join(dir, "Dockerfile"))
	bases := 0
	for line := range strings.Lines(strings.TrimPrefix(string(dockerfile), "\uFEFF")) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if !compilingStep.MatchString(strings.Join(words, " ")) {
			return false
		}
		if strings.EqualFold(words[0], "FROM") {
			bases++
		}
	}
	return bases == 1 && strings.Contains(string(module), "github.com/hyperledger/fabric-")
}
