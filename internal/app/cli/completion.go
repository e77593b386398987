package cli

import "fmt"

// The shell runs the program with COMP_LINE set, which kongplete answers.
var completionScripts = map[string]string{
	"bash": "complete -o default -C indenture indenture",
	"zsh": "autoload -U +X compinit bashcompinit && compinit && bashcompinit\ncomplete -o default -C indenture " +
		"indenture",
	"fish": "complete -c indenture -a '(COMP_LINE=(commandline -cp) indenture)'",
}

// CompletionCmd prints what a shell needs to complete commands and flags.
type CompletionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Help implements kong.HelpProvider.
func (*CompletionCmd) Help() string {
	return `Add this to the shell's start-up file:

  eval "$(indenture completion bash)"`
}

// Run implements the command.
func (c *CompletionCmd) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}
