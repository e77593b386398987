package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/problem"
)

const checkTimeout = 10 * time.Second

// DoctorCmd says what this machine lacks, and how to mend it.
type DoctorCmd struct {
	Connection `embed:""`
}

// A finding that is failed makes the command fail. A warning is about a part that one can do without.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitzero"`
}

const (
	statusOK      = "ok"
	statusWarning = "warning"
	statusFailed  = "failed"
)

// Run implements the command.
func (c *DoctorCmd) Run(ctx context.Context) error {
	var findings []finding
	var failed []string
	for _, check := range []func(context.Context) finding{
		checkPostgres, checkEngine, checkDockerCommand, checkGo, c.checkLedger,
	} {
		checking, cancel := context.WithTimeout(ctx, checkTimeout)
		found := check(checking)
		cancel()
		findings = append(findings, found)
		if found.Status == statusFailed {
			failed = append(failed, found.Check)
		}
	}
	err := c.Print(map[string]any{"items": findings}, func(w io.Writer) {
		for _, found := range findings {
			fmt.Fprintf(w, "%s\t%s\t%s\n", found.Status, found.Check, found.Detail)
			if found.Remedy != "" {
				fmt.Fprintf(w, "\t\t%s\n", found.Remedy)
			}
		}
	})
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return err
}

func checkPostgres(context.Context) finding {
	found, err := pgserver.Find()
	if err == nil {
		return finding{"postgres", statusOK, fmt.Sprintf("version %d in %s", found.Version, found.Bin), ""}
	}
	if os.Getenv("INDENTURE_DATABASE_URL") != "" {
		return finding{"postgres", statusOK, "not installed, and not needed with INDENTURE_DATABASE_URL", ""}
	}
	detail, remedy, _ := strings.Cut(err.Error(), "; ")
	return finding{"postgres", statusFailed, detail, "`indenture dev` needs --database-url without it: " + remedy}
}

func checkEngine(ctx context.Context) finding {
	const consequence = "Without it only the bundled contracts run. "
	client, err := docker.New()
	if err != nil {
		return finding{"engine", statusFailed, err.Error(), "Correct DOCKER_HOST, or the Docker context."}
	}
	defer func() { _ = client.Close() }()
	engine, err := client.Engine(ctx)
	switch {
	case err != nil && strings.Contains(err.Error(), "permission denied"):
		return finding{
			"engine", statusWarning, err.Error(), consequence + "Run `sudo usermod -aG docker $USER` and log in again.",
		}
	case err != nil:
		return finding{"engine", statusWarning, err.Error(),
			consequence + "Install and start Docker, or choose it with `docker context use` or DOCKER_HOST."}
	case engine.OS != "linux":
		return finding{"engine", statusWarning, "it runs " + engine.OS + " containers",
			consequence + "Switch it to Linux containers."}
	}
	detail := "Docker on " + engine.OS + "/" + engine.Architecture + ", at " + client.Address()
	if len(engine.Unenforced) > 0 {
		return finding{"engine", statusWarning, detail + ", cannot limit " + strings.Join(engine.Unenforced, ", "),
			"One contract can take all of that. Give the engine those cgroup controllers; " +
				"for a rootless one, set Delegate=cpu memory pids in user@.service."}
	}
	return finding{"engine", statusOK, detail, ""}
}

func checkDockerCommand(ctx context.Context) finding {
	return checkProgram(ctx, "docker", "--version",
		"`indenture deploy` needs it for a Dockerfile: install Docker's command line.")
}

func checkGo(ctx context.Context) finding {
	return checkProgram(ctx, "go", "version",
		"`indenture deploy` needs it for a Go contract: install "+runtime.Version()+" from https://go.dev/dl/.")
}

func checkProgram(ctx context.Context, name, versionArg, remedy string) finding {
	output, err := exec.CommandContext(ctx, name, versionArg).Output()
	if err != nil {
		return finding{name, statusWarning, err.Error(), remedy}
	}
	return finding{name, statusOK, strings.TrimSpace(string(output)), ""}
}

func (c *DoctorCmd) checkLedger(ctx context.Context) finding {
	session, err := c.Connect()
	if err != nil {
		status := statusWarning
		if c.URL != "" {
			status = statusFailed
		}
		return finding{"ledger", status, err.Error(), ""}
	}
	var info *client.Info
	err = session.Ledger.Do(ctx, http.MethodGet, "/readyz", nil, nil)
	if err == nil {
		info, err = session.Ledger.Info(ctx)
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Status == http.StatusUnauthorized {
		return finding{"ledger", statusFailed, session.URL + ": " + refusal.Detail,
			"Set INDENTURE_KEY to an API key of this ledger."}
	}
	if err != nil {
		return finding{"ledger", statusFailed, session.URL + ": " + err.Error(), "Start it, or correct INDENTURE_URL."}
	}
	return finding{"ledger", statusOK, fmt.Sprintf("%s is ready, at block %d", session.URL, info.Head.Num), ""}
}
