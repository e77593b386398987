//go:build linux

package kubetest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/registry"
)

// startContainer sets no limit on processes, since a pod's spec has none.
func (p *pod) startContainer(spec containerSpec) (id string, err error) {
	n, security := p.node, p.Spec.SecurityContext
	variables := map[string]string{}
	config := &container.Config{
		Image: spec.Image, User: fmt.Sprintf("%d:%d", security.RunAsUser, security.RunAsGroup),
		Env: []string{"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=" + strconv.Itoa(n.cluster.port)},
	}
	for _, variable := range spec.Env {
		value := expand(variable.Value, variables)
		if variable.ValueFrom.FieldRef.FieldPath == "status.podIP" {
			value = *p.address.Load()
		}
		variables[variable.Name], config.Env = value, append(config.Env, variable.Name+"="+value)
	}
	for _, word := range spec.Command {
		config.Entrypoint = append(config.Entrypoint, expand(word, variables))
	}
	for _, word := range spec.Args {
		config.Cmd = append(config.Cmd, expand(word, variables))
	}
	host := &container.HostConfig{
		NetworkMode: container.NetworkMode("container:" + p.sandbox), CapDrop: spec.SecurityContext.Capabilities.Drop,
		ReadonlyRootfs: spec.SecurityContext.ReadOnlyRootFilesystem,
	}
	if escalates := spec.SecurityContext.AllowPrivilegeEscalation; escalates != nil && !*escalates {
		host.SecurityOpt = []string{"no-new-privileges"}
	}
	host.Memory = bytesOf(spec.Resources.Limits["memory"])
	host.MemorySwap = host.Memory
	for _, shown := range spec.VolumeMounts {
		host.Mounts = append(host.Mounts, mount.Mount{
			Type: mount.TypeBind, Source: p.volumes[shown.Name], Target: shown.MountPath, ReadOnly: shown.ReadOnly,
		})
	}
	// A creation that is cancelled would leave a container behind.
	created, err := n.docker.ContainerCreate(context.Background(), config, host, nil, nil, "")
	if err != nil {
		return "", err
	}
	p.mu.Lock()
	p.containers[spec.Name] = created.ID
	p.mu.Unlock()
	return created.ID, n.docker.ContainerStart(context.Background(), created.ID, container.StartOptions{})
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand reads $(NAME) and $$ as Kubernetes does.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if value, defined := variables[found[2:len(found)-1]]; defined {
			return value
		}
		return found
	})
}

// bytesOf reads a quantity in bytes or in Mi. Any other is no limit.
func bytesOf(quantity string) int64 {
	digits, mebibytes := strings.CutSuffix(quantity, "Mi")
	count, _ := strconv.ParseInt(digits, 10, 64)
	if mebibytes {
		return count << 20
	}
	return count
}

// pull uses only the pod's own pull secrets, and only a registry on loopback.
func (p *pod) pull(ctx context.Context, source string) error {
	n := p.node
	server, _, _ := strings.Cut(source, "/")
	if !strings.HasPrefix(server, "127.0.0.1:") {
		return fmt.Errorf("%s is not on loopback", source)
	}
	n.pulling.Lock()
	defer n.pulling.Unlock()
	if _, held := n.pulled.Load(source); held {
		return nil
	}
	var login registry.AuthConfig
	for _, secret := range p.Spec.ImagePullSecrets {
		files, err := p.secret(secret.Name)
		var config struct {
			Auths map[string]struct{ Auth string }
		}
		if err == nil && json.Unmarshal(files[".dockerconfigjson"], &config) == nil {
			decoded, _ := base64.StdEncoding.DecodeString(config.Auths[server].Auth)
			login.Username, login.Password, _ = strings.Cut(string(decoded), ":")
		}
	}
	options := image.PullOptions{RegistryAuth: must(registry.EncodeAuthConfig(login))}
	stream, err := n.docker.ImagePull(ctx, source, options)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, stream)
	_, inspectErr := n.docker.ImageInspect(ctx, source)
	if err = errors.Join(err, stream.Close(), inspectErr); err == nil {
		n.pulled.Store(source, nil)
	}
	return err
}

func (p *pod) secret(name string) (map[string][]byte, error) {
	var secret struct{ Data map[string][]byte }
	err := p.node.cluster.API.Do(p.node.ctx, http.MethodGet,
		"/api/v1/namespaces/"+p.Metadata.Namespace+"/secrets/"+name, nil, &secret)
	return secret.Data, err
}

// makeVolumes gives each volume a folder, whose size has no limit. A claim's outlasts the pod.
func (p *pod) makeVolumes() error {
	p.volumes = map[string]string{}
	for _, volume := range p.Spec.Volumes {
		folder := filepath.Join(p.node.folder, p.Metadata.UID, volume.Name)
		if claim := volume.PersistentVolumeClaim; claim != nil {
			folder = filepath.Join(p.node.folder, p.Metadata.Namespace, claim.ClaimName)
		}
		p.volumes[volume.Name] = folder
		files, mode, err := p.filesOf(volume)
		err = errors.Join(err, os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o777))
		for name, content := range files {
			path := filepath.Join(folder, name)
			err = errors.Join(err, os.WriteFile(path, content, mode), os.Chown(path, 0, p.Spec.SecurityContext.FSGroup))
		}
		if err != nil {
			return fmt.Errorf("the volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func (p *pod) filesOf(volume volumeSpec) (files map[string][]byte, mode os.FileMode, err error) {
	switch {
	case volume.EmptyDir != nil || volume.PersistentVolumeClaim != nil:
		return nil, 0, nil
	case volume.Projected != nil: // the API server adds it, for the service account
		account, err := p.node.cluster.accountFiles(p.Metadata.Namespace, p.Spec.ServiceAccountName)
		return map[string][]byte{"token": []byte(account["token"]), "ca.crt": []byte(account["ca.crt"])}, 0o644, err
	case volume.Secret == nil:
		// So no pod here can have the Docker socket, or any other path of the machine.
		return nil, 0, errors.New("the node has no volumes of that kind")
	}
	all, err := p.secret(volume.Secret.SecretName)
	files = all
	if len(volume.Secret.Items) > 0 {
		files = map[string][]byte{}
	}
	for _, item := range volume.Secret.Items {
		files[item.Path] = all[item.Key]
	}
	return files, os.FileMode(volume.Secret.DefaultMode), err
}
