package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

// lineVariable holds the command line when a shell runs the program to complete it.
const lineVariable = "COMP_LINE"

// completionScripts make a shell ask the program itself, so they never go out of date.
var completionScripts = map[string]string{
	"bash": "complete -C appstack appstack",
	"zsh": `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
autoload -Uz bashcompinit && bashcompinit
complete -C appstack appstack`,
	"fish": "complete --command appstack --no-files --arguments '(env " + lineVariable + "=(commandline --current-process --cut-at-cursor) appstack)'",
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"The shell: bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `The script needs appstack on the PATH.

Examples:

	# For bash
	appstack completion bash >> ~/.bashrc

	# For zsh
	appstack completion zsh >> ~/.zshrc

	# For fish
	appstack completion fish > ~/.config/fish/completions/appstack.fish`
}

func (c *completionCommand) Run(k *kong.Context) error {
	_, err := fmt.Fprintln(k.Stdout, completionScripts[c.Shell])
	return err
}

// printCompletions prints the words that can end the line in lineVariable.
func printCompletions(parser *kong.Kong) error {
	command, err := kongplete.Command(parser)
	if err != nil {
		return errors.Wrap(err, "cannot complete")
	}
	completeFiles(parser.Model.Node, command)
	completer := complete.New(parser.Model.Name, command)
	completer.Out = parser.Stdout
	completer.Complete()
	return nil
}

// completeFiles offers files for each flag whose placeholder asks for one.
func completeFiles(node *kong.Node, command complete.Command) {
	for _, flag := range node.Flags {
		takesFile := strings.Contains(flag.PlaceHolder, "FILE") || strings.Contains(flag.PlaceHolder, "PATH") || strings.Contains(flag.PlaceHolder, "DIR")
		if flag.Hidden || !takesFile {
			continue
		}
		command.GlobalFlags["--"+flag.Name] = complete.PredictFiles("*")
		if flag.Short != 0 {
			command.GlobalFlags["-"+string(flag.Short)] = complete.PredictFiles("*")
		}
	}
	for _, child := range node.Children {
		if !child.Hidden {
			completeFiles(child, command.Sub[child.Name])
		}
	}
}

// printKubectlCompletions answers kubectl, which passes the words as arguments.
func printKubectlCompletions(parser *kong.Kong, args []string) error {
	line := "appstack " + strings.Join(args, " ")
	for name, value := range map[string]string{lineVariable: line, "COMP_POINT": fmt.Sprint(len(line))} {
		if err := os.Setenv(name, value); err != nil {
			return errors.Wrap(err, "cannot complete")
		}
	}
	if err := printCompletions(parser); err != nil {
		return err
	}
	// This is Cobra's directive for "add no files".
	_, err := fmt.Fprintln(parser.Stdout, ":4")
	return err
}
