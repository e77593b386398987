package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
)

const defaultContext = "default"

func configFolder() string {
	home, _ := os.UserHomeDir() // without one there is no config
	return cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
}

// currentContext chooses as the docker command does.
func currentContext() string {
	if os.Getenv(client.EnvOverrideHost) != "" {
		return defaultContext
	}
	var config struct{ CurrentContext string }
	content, _ := os.ReadFile(filepath.Join(configFolder(), "config.json"))
	_ = json.Unmarshal(content, &config) // the docker command too goes on without a config that it cannot read
	return cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, defaultContext)
}

// reach returns the options that lead to a context's engine. A context that cannot be used gives an engine that is
// unreachable for that reason, since many commands can do without one.
func reach(name string) []client.Opt {
	if name == defaultContext {
		return []client.Opt{client.FromEnv}
	}
	options, err := readContext(name)
	if err != nil {
		options = []client.Opt{client.WithHost("unix:///context"),
			client.WithDialContext(func(context.Context, string, string) (net.Conn, error) {
				// Not wrapped: the library would reword a missing file as an engine that does not run.
				return nil, fmt.Errorf("the Docker context %q: %s", name, err.Error())
			})}
	}
	return options
}

func readContext(name string) ([]client.Opt, error) {
	store, id := filepath.Join(configFolder(), "contexts"), fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	content, err := os.ReadFile(filepath.Join(store, "meta", id, "meta.json"))
	if err != nil {
		return nil, fmt.Errorf("choose one that `docker context ls` lists: %w", err)
	}
	var stored struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := json.Unmarshal(content, &stored); err != nil {
		return nil, err
	}
	host := stored.Endpoints.Docker.Host
	if !strings.HasPrefix(host, "unix://") && !strings.HasPrefix(host, "tcp://") {
		return nil, fmt.Errorf("its engine is at %q, and only unix:// and tcp:// can be used", host)
	}
	present := func(file string) string {
		path := filepath.Join(store, "tls", id, "docker", file)
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return path
	}
	options := []client.Opt{client.WithHost(host), client.WithVersionFromEnv()}
	if authority, certificate := present("ca.pem"), present("cert.pem"); authority != "" || certificate != "" {
		options = append(options, client.WithTLSClientConfig(authority, certificate, present("key.pem")))
	}
	return options, nil
}
