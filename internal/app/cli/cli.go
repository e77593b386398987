// Package cli is the indenture command: a file for each of its commands.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/indenture/indenture/internal/app/dev"
	"github.com/indenture/indenture/internal/platform/settings"
)

// CLI lists the commands. Each has a file of its own and a method Run, which may take a
// context.Context that ends on Ctrl-C. One that talks to a ledger embeds Connection.
type CLI struct {
	// Running a ledger.
	Dev      DevCmd      `cmd:"" help:"Run a whole ledger on this machine."`
	Serve    ServeCmd    `cmd:"" help:"Run one service."`
	Ready    ReadyCmd    `cmd:"" help:"Succeed if a ledger or service takes requests."`
	AdminKey AdminKeyCmd `cmd:"" help:"Print the API key that admin was given at the first start."`
	MakeKeys MakeKeysCmd `cmd:"" help:"Make a new ledger's keys beforehand, as Kubernetes needs them."`
	TakeKeys TakeKeysCmd `cmd:"" help:"Move the recovery key and admin's signing key away from the executor."`
	Backup   BackupCmd   `cmd:"" help:"Write all of a ledger to one file: its databases, keys and images."`
	Restore  RestoreCmd  `cmd:"" help:"Make a ledger of a backup, and verify it."`
	Bundled  BundledCmd  `cmd:"" help:"The contracts that come with this program."`
	Compose  ComposeCmd  `cmd:"" hidden:""`

	// Contracts.
	Init     InitCmd     `cmd:"" help:"Start a contract's project, with its SDK and a test."`
	Deploy   DeployCmd   `cmd:"" help:"Build a folder's contract, and create or update it."`
	Contract ContractCmd `cmd:"" help:"List, show, update and disable contracts."`
	Logs     LogsCmd     `cmd:"" help:"Show what a contract prints, and its failures."`
	Debug    DebugCmd    `cmd:"" help:"Give a contract's calls to a program that you run, such as in a debugger."`
	Replay   ReplayCmd   `cmd:"" help:"Run past transactions again, on their own code or a candidate's, and show what differs."`
	Fabric   FabricCmd   `cmd:"" help:"Bring the MSPs and the data of a Hyperledger Fabric network over."`
	Waves    WavesCmd    `cmd:"" help:"Translate names to and from the addresses and ids that Waves contracts see."`

	// Calls and state.
	Call         CallCmd         `cmd:"" help:"Call a contract's action."`
	Query        QueryCmd        `cmd:"" help:"Run a contract's read-only action."`
	State        StateCmd        `cmd:"" help:"Read a contract's keys, now or in the past."`
	Collection   CollectionCmd   `cmd:"" aliases:"collections" help:"Query and export contracts' typed records."`
	SQL          SQLCmd          `cmd:"" name:"sql" help:"Give analysts read-only access to the reports in Postgres."`
	Transactions TransactionsCmd `cmd:"" aliases:"tx" help:"List transactions, or show one."`
	Statement    StatementCmd    `cmd:"" help:"List what an account sent and received."`
	Erase        EraseCmd        `cmd:"" help:"Erase a sealed key's past values, and what carried them."`
	Schedule     ScheduleCmd     `cmd:"" aliases:"schedules" help:"List and cancel scheduled actions."`

	// Accounts and keys.
	Keygen       KeygenCmd       `cmd:"" help:"Make a signing key."`
	Account      AccountCmd      `cmd:"" help:"Manage accounts, their keys, roles and data entries."`
	Organisation OrganisationCmd `cmd:"" aliases:"organization,org" help:"Manage organisations, their members and roles."`
	Proposal     ProposalCmd     `cmd:"" aliases:"proposals" help:"Act for an account under shared control."`
	Group        GroupCmd        `cmd:"" help:"Manage privacy groups and their payloads."`
	Validators   ValidatorsCmd   `cmd:"" help:"List, add, remove and recover validators."`
	Quota        QuotaCmd        `cmd:"" aliases:"quotas" help:"Show and set how much an account may send and store."`
	Usage        UsageCmd        `cmd:"" help:"Show which accounts and contracts use the most."`

	ExecutorKey ExecutorKeyCmd `cmd:"" help:"List and replace the key that signs the blocks."`

	// Events.
	Events       EventsCmd       `cmd:"" help:"Print the feed as it grows, or look after its store."`
	Subscription SubscriptionCmd `cmd:"" help:"Have the feed delivered to a webhook or to NATS."`

	// Locks.
	Lock         LockCmd         `cmd:"" help:"Change keys in two phases."`
	Coordination CoordinationCmd `cmd:"" help:"Make one change in several ledgers and services, or in none."`

	// Copy trading.
	Follow FollowCmd `cmd:"" aliases:"follows" help:"Copy a leader's trades, and see what came of it."`
	Copier CopierCmd `cmd:"" help:"Try the copier's rules on saved fills, or enrol its account."`

	// Audit and measurement.
	Checkpoint CheckpointCmd `cmd:"" help:"Print the newest signed checkpoint, or keep a saved one up to date."`
	Proof      ProofCmd      `cmd:"" help:"Save the proof of a transaction, or verify one offline."`
	Verify     VerifyCmd     `cmd:"" help:"Check a database's blocks, signatures, quorums and state."`
	Export     ExportCmd     `cmd:"" help:"Write the whole ledger, with its images, to one file."`
	Import     ImportCmd     `cmd:"" help:"Verify an export, and store it in a database."`
	Bench      BenchCmd      `cmd:"" help:"Measure transfers a second beside pgbench, on a ledger of its own."`

	// This program.
	Version    VersionCmd    `cmd:"" help:"Print this program's version."`
	Doctor     DoctorCmd     `cmd:"" help:"Say what this machine lacks, and how to mend it."`
	Completion CompletionCmd `cmd:"" help:"Print a shell's completion script."`
}

const exitInterrupted = 128 + int(syscall.SIGINT)

func newParser(cli *CLI, options ...kong.Option) *kong.Kong {
	return kong.Must(cli, slices.Concat(settings.Options(), []kong.Option{
		kong.IgnoreFields(`^DevCmd\.` + dev.Wiring + `$`),
		kong.Name("indenture"),
		kong.Description(
			"Smart contracts in any language, run as containers against a tamper-evident ledger in Postgres."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	}, options)...)
}

// Main runs the command line. version is empty unless this is a release.
func Main(version string) {
	release = version
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(&CLI{}, kong.BindTo(ctx, (*context.Context)(nil)))
	kongplete.Complete(parser)
	for i, arg := range args {
		if !utf8.ValidString(arg) { // the parser would replace the bytes without a word
			parser.Fatalf("argument %d is not valid UTF-8; check the terminal's encoding", i+1)
		}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(checkFor(command))
	err = command.Run()
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		os.Exit(exitInterrupted)
	}
	parser.FatalIfErrorf(err)
}
