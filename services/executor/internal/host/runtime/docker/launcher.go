package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"sync"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/launch"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

const (
	// loopbackAddress is in the container's own network, so every container has the same.
	loopbackAddress = "127.0.0.1:6865"
	// originalMount shows the image's working folder, which its scratch copy hides.
	originalMount = launch.Folder + "-original"
	// rootScratch is the scratch copy of the root, over which nothing can be mounted.
	rootScratch    = launch.Folder + "-scratch"
	originalSuffix = "-original"
)

// launcher is the term's copy of the launcher. It is in a volume, which needs no folder that the executor
// shares with the engine.
type launcher struct {
	sync.Mutex
	image  docker.Image
	volume docker.Volume
}

// addLauncher puts the launcher before the sandbox's command, if the spec asks for what only that can give. It
// returns the spec to link the sandbox with. Its copies may take as long as a pull.
func (r *Runtime) addLauncher(
	ctx context.Context, sandbox *docker.Sandbox, spec runtime.Spec, via transport,
) (runtime.Spec, error) {
	relayed := spec.DialsTCP && via.name != TransportTCP
	if !relayed && !spec.Scratch && spec.Chaincode == "" {
		return spec, nil
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	program, err := r.launcherVolume(ctx)
	if err != nil {
		return spec, fmt.Errorf("give the engine the launcher: %w", err)
	}
	sandbox.Volumes = map[string]docker.Volume{launch.Folder: program}
	plan := launch.Plan{Command: sandbox.Image.Command, Chaincode: spec.Chaincode}
	if relayed {
		plan.Listen, plan.Socket = loopbackAddress, path.Join(socketMount, runtime.SocketName)
		serve := spec.Serve
		spec.Serve = func(listener net.Listener, _ string) []string {
			return serve(listener, "http://"+loopbackAddress)
		}
	}
	if spec.Scratch {
		plan.Scratch, plan.Original, err = r.addScratch(ctx, sandbox)
	}
	sandbox.Command = plan.Args()
	return spec, err
}

// addScratch mounts an empty folder in memory, and the original from which the launcher fills it.
func (r *Runtime) addScratch(ctx context.Context, sandbox *docker.Sandbox) (scratch, original string, err error) {
	// The folder counts toward the container's memory, and the program needs some too.
	sandbox.ScratchBytes, sandbox.ImageUser = sandbox.MemoryBytes/2, true
	sandbox.Scratch = sandbox.Image.WorkingFolder
	if sandbox.Scratch == "/" {
		sandbox.Scratch = rootScratch
		return rootScratch, "/", nil
	}
	volume := docker.Volume{Name: sandbox.Name + originalSuffix, Labels: sandbox.Labels}
	sandbox.Volumes[originalMount] = volume
	if err := r.docker.Fill(ctx, volume, sandbox.Image, sandbox.Scratch); err != nil {
		return "", "", fmt.Errorf("copy the working folder: %w", err)
	}
	return sandbox.Scratch, originalMount, nil
}

func (r *Runtime) launcherVolume(ctx context.Context) (docker.Volume, error) {
	l := &r.launcher
	l.Lock()
	defer l.Unlock()
	if l.volume.Name == "" {
		made, err := image.Launcher(ctx, r.docker, r.config.Launcher)
		if errors.Is(err, image.ErrNotStatic) {
			err = fmt.Errorf("%w, or name such a build of indenture with --launcher", err)
		}
		if err != nil {
			return docker.Volume{}, err
		}
		l.image, l.volume = made, docker.Volume{Name: "indenture-launcher-" + runtime.ShortID(), Labels: r.termLabels()}
		l.volume.Labels[labelInstance] = l.volume.Name
		r.inUse.Store(l.volume.Name, nil)
	}
	// It is filled each time, since `docker volume prune` may have taken it.
	err := r.docker.Fill(ctx, l.volume, l.image, launch.Folder)
	if err != nil {
		// The image may be gone, or the copy cut short, so the next start makes both again.
		r.inUse.Delete(l.volume.Name)
		l.volume = docker.Volume{}
	}
	return l.volume, err
}
