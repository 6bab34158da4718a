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

// confirm returns an error unless a person at a terminal answers yes.
func (c console) confirm(ctx context.Context, question string) error {
	if file, isFile := c.in.(*os.File); isFile && !term.IsTerminal(int(file.Fd())) { //nolint:gosec // A descriptor is small.
		return errors.New("there is no terminal to ask on, so nothing was changed; give --yes to go on without asking")
	}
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
		return errors.New("interrupted, so nothing was changed")
	case answer, answered := <-answers:
		if !answered {
			return errors.New("the input ended with no answer, so nothing was changed; give --yes to go on without asking")
		}
		if answer != "y" && answer != "yes" {
			return errors.New("the answer was not yes, so nothing was changed")
		}
		return nil
	}
}
