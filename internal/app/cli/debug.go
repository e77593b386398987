package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/indenture/indenture/api"
)

// DebugCmd lets a program that the user runs take a contract's calls.
type DebugCmd struct {
	Name       string   `arg:"" help:"A contract that is deployed on a local dev."`
	Command    []string `arg:"" optional:"" help:"After --, the program to run. Without one, print the environment that it needs."`
	Stop       bool     `help:"Void that environment's token."`
	Connection `embed:""`
}

// Run implements the command.
func (c *DebugCmd) Run(ctx context.Context) error {
	if c.Stop && len(c.Command) > 0 {
		return errors.New("give a program or --stop, not both")
	}
	return c.withSession(func(s *Session) error {
		path := route("debug", c.Name)
		if c.Stop {
			return s.Ledger.Do(ctx, http.MethodDelete, path, nil, nil)
		}
		var debugger api.Debugger
		if err := s.Ledger.Do(ctx, http.MethodPost, path, nil, &debugger); err != nil {
			return err
		}
		env := []string{"INDENTURE_CONTRACT=" + debugger.Contract, "INDENTURE_ADDRESS=" + debugger.Address,
			"INDENTURE_TOKEN=" + debugger.Token}
		if len(c.Command) == 0 {
			return c.Print(debugger, func(w io.Writer) { fmt.Fprintln(w, strings.Join(env, "\n")) })
		}
		note("%s has the calls of %s while it is connected", c.Command[0], c.Name)
		return errors.Join(c.runProgram(env),
			s.Ledger.Do(context.WithoutCancel(ctx), http.MethodDelete, path, nil, nil))
	})
}

func (c *DebugCmd) runProgram(env []string) error {
	program := exec.Command(c.Command[0], c.Command[1:]...)
	program.Env, program.Stdin, program.Stdout, program.Stderr = slices.Concat(os.Environ(), env), os.Stdin, os.Stdout,
		os.Stderr
	// The terminal sends Ctrl-C to the program too, and to a debugger it means "break", however often.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := program.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(terminated, func() { _ = program.Process.Signal(syscall.SIGTERM) })()
	return program.Wait()
}
