package docker

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// Build describes an image to make from a folder's Dockerfile.
type Build struct {
	Dir, Tag     string
	Labels, Args map[string]string
	// Output shows the build as it goes. Without it, a failure's error holds the output.
	Output io.Writer
}

// Build runs the docker command, so that .dockerignore, BuildKit and the logins for base images
// work as their user knows them.
func (c *Client) Build(ctx context.Context, build Build) (Image, error) {
	if err := c.Ping(ctx); err != nil {
		return Image{}, err
	}
	dir, err := filepath.Abs(build.Dir)
	if err != nil {
		return Image{}, err
	}
	args := []string{"build", "--force-rm", "--tag=" + build.Tag}
	for name, value := range build.Labels {
		args = append(args, "--label="+name+"="+value)
	}
	for name, value := range build.Args {
		args = append(args, "--build-arg="+name+"="+value)
	}
	var output bytes.Buffer
	command := exec.CommandContext(ctx, "docker", append(args, dir)...)
	// The current context may have changed since this client chose its engine.
	command.Env = append(command.Environ(), "DOCKER_CONTEXT="+c.context)
	command.Stdout = build.Output
	if build.Output == nil {
		command.Stdout = &output
	}
	command.Stderr = command.Stdout
	if err := command.Run(); err != nil {
		return Image{}, fmt.Errorf("docker build %s: %w\n%s", build.Dir, err, &output)
	}
	return c.Inspect(ctx, build.Tag)
}
