package docker

import (
	"fmt"
	"testing"

	"github.com/docker/docker/api/types/system"
)

func TestWhatAnEngineSaysOfItself(t *testing.T) {
	for _, c := range []struct {
		name, ownOS, system, security string
		cpu                           bool
		want                          string
	}{
		{"Linux", "linux", "Debian GNU/Linux 12", "name=apparmor", true, "false false []"},
		{"Docker Desktop on Linux", "linux", "Docker Desktop", "", true, "true false []"},
		{"Colima", "darwin", "Ubuntu 24.04", "", true, "true false []"},
		{"SELinux", "linux", "Fedora Linux 42", "name=selinux", true, "false true []"},
		{"rootless", "linux", "Ubuntu 24.04", "name=rootless", false, "false false [cpu]"},
	} {
		engine := describe(system.Info{OperatingSystem: c.system, SecurityOptions: []string{c.security},
			CPUCfsQuota: c.cpu, MemoryLimit: true, PidsLimit: true}, c.ownOS)
		if got := fmt.Sprint(engine.InVM, engine.SELinux, engine.Unenforced); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOnlyARegistrysImageIsTakenForPulled(t *testing.T) {
	for _, c := range []struct {
		name, digestOf      string
		classic, containerd bool
	}{
		{"escrow:1", "escrow", true, false},
		{"team/escrow", "team/escrow", true, false},
		{"docker.io/team/escrow:1", "team/escrow", true, true},
		{"registry.example:5000/escrow:1", "registry.example:5000/escrow", true, true},
		{"escrow:1", "registry.example/escrow", false, false},
		{LocalDomain + "/escrow:1", LocalDomain + "/escrow", false, false},
	} {
		digests := []string{c.digestOf + "@sha256:0"}
		if isPulled(c.name, digests, false) != c.classic || isPulled(c.name, digests, true) != c.containerd {
			t.Errorf("%+v does not hold", c)
		}
	}
}
