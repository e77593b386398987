//go:build full

// Package install tests the program as users get it, far from any checkout.
package install

import (
	"debug/elf"
	"debug/macho"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

const version = "v1.2.3"

func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-ec", script)
	command.Dir, command.Env = dir, env
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// tryOut does a first day's work in an empty folder, with no network for Go to fall back on.
func tryOut(t *testing.T, bin string) {
	address := testport.Address(t)
	env := append(stacktest.Environment(t), "INDENTURE_LISTEN="+address, "GOPROXY=off")
	manualtest.Terminal{Dir: t.TempDir(), Env: env, Address: address}.Run(t,
		manualtest.Block{
			Place: "version", Commands: "PATH=" + bin + ":$PATH; indenture version", Text: "indenture " + version,
		},
		manualtest.Block{Place: "dev", Commands: "indenture dev", Verb: "until", Text: "Indenture is ready"},
		manualtest.Block{Place: "doctor", Commands: "indenture doctor", Text: "is ready, at block"},
		manualtest.Block{
			Place: "deploy", Commands: "indenture init counter && cd counter && go test ./... && indenture deploy",
		},
		manualtest.Block{Place: "call", Commands: "indenture call counter add amount:=5 --json", Text: `"result":5`},
		manualtest.Block{
			Place: "token", Commands: "indenture call token create symbol=EUR decimals:=2", Text: "executed",
		},
	)
}

func TestTheArchiveWorks(t *testing.T) {
	needs.Docker(t)
	out, name := t.TempDir(), "indenture_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH
	shell(t, needs.Root(t), nil, "scripts/dist "+version+" "+out+" "+runtime.GOOS+"/"+runtime.GOARCH)
	shell(t, out, nil, "tar -xzf "+name+".tar.gz")
	tryOut(t, filepath.Join(out, name))
}

func TestDistBuildsForEveryPlatform(t *testing.T) {
	checkout := stacktest.Checkout(t)
	shell(t, checkout, nil, needs.Program(t, "make")+" dist VERSION="+version+`
		cd dist; sha256sum --check SHA256SUMS; for archive in *.tar.gz; do tar -xzf "$archive"; done`)
	program := func(platform string) string {
		return filepath.Join(checkout, "dist", "indenture_"+version+"_"+platform, "indenture")
	}
	for platform, machine := range map[string]elf.Machine{"linux_amd64": elf.EM_X86_64, "linux_arm64": elf.EM_AARCH64} {
		file, err := elf.Open(program(platform))
		if err != nil || file.Machine != machine ||
			slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not a static program for %v: %v", platform, machine, err)
		}
	}
	for platform, cpu := range map[string]macho.Cpu{"darwin_amd64": macho.CpuAmd64, "darwin_arm64": macho.CpuArm64} {
		if file, err := macho.Open(program(platform)); err != nil || file.Cpu != cpu {
			t.Errorf("%s is not a program for %v: %v", platform, cpu, err)
		}
	}
}

// The README's command runs as written. Git is told that the repository is a local one, and the
// other modules come from this machine's cache.
func TestGoInstallWorks(t *testing.T) {
	needs.Docker(t)
	const module = "github.com/indenture/indenture"
	repository, bin := stacktest.Checkout(t), t.TempDir()
	shell(t, repository, nil, "git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com "+
		"commit -qm Release && git tag "+version)
	env := append(stacktest.Environment(t),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://"+module, "GIT_ALLOW_PROTOCOL=file",
		"GONOPROXY="+module, "GOPROXY=file://"+shell(t, "", nil, "go env GOMODCACHE")+"/cache/download", "GOSUMDB=off",
		"GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "GOBIN="+bin)
	shell(t, t.TempDir(), env, manualtest.LeftTo(t, "README.md", "test/install")[0].Commands)
	tryOut(t, bin)
}
