package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/term"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// errNoTerminal keeps a script from waiting for an answer.
var errNoTerminal = errors.New("there is no terminal to ask on, so nothing was changed; give --yes to go on without asking")

func (c console) canAsk() bool {
	file, isFile := c.in.(*os.File)
	return !isFile || term.IsTerminal(int(file.Fd()))
}

// confirm returns an error unless a person at a terminal answers yes.
func (c console) confirm(ctx context.Context, question string) error {
	if !c.canAsk() {
		return errNoTerminal
	}
	switch yes, err := c.ask(ctx, question); {
	case ctx.Err() != nil:
		return errors.New("interrupted, so nothing was changed")
	case err != nil:
		return errors.New("the input ended with no answer, so nothing was changed; give --yes to go on without asking")
	case !yes:
		return errors.New("the answer was not yes, so nothing was changed")
	default:
		return nil
	}
}

// ask reports whether the answer to a question is yes.
func (c console) ask(ctx context.Context, question string) (bool, error) {
	_, _ = fmt.Fprintf(c.err, "%s [y/N] ", output.Line(question))
	// A read cannot be interrupted, and Ctrl-C only cancels the context.
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if line, err := bufio.NewReader(c.in).ReadString('\n'); err == nil {
			answers <- strings.ToLower(strings.TrimSpace(line))
		}
	}()
	select {
	case <-ctx.Done():
		return false, errors.New("interrupted")
	case answer, answered := <-answers:
		if !answered {
			return false, errors.New("the input ended with no answer; give --yes to go on without asking")
		}
		return answer == "y" || answer == "yes", nil
	}
}
