// Package process runs the sandbox's programs so that none outlives it.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	startTimeout = 2 * time.Minute
	tailLines    = 5
)

// A Process is a running program.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd with its output in a file of dir.
func Start(cmd *exec.Cmd, dir string) (*Process, error) {
	p := &Process{cmd: cmd, log: filepath.Join(dir, filepath.Base(cmd.Path)+".log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, errors.Wrap(err, "cannot create a log file")
	}
	defer func() { _ = log.Close() }()
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, log, log, attributes()

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Wrapf(err, "cannot start %s", cmd.Path)
	}
	return p, nil
}

// Await polls ready until it holds, and fails if the program exits first.
func (p *Process) Await(ctx context.Context, ready func(context.Context) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.exited:
			return false, errors.New("it exited")
		default:
			return ready(ctx), nil
		}
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(p.Output()), "\n")
	return fmt.Errorf("%s did not start: %w; its last words were:\n%s", p.cmd.Path, err, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}

// Output returns what the program has written.
func (p *Process) Output() string {
	out, _ := os.ReadFile(p.log)
	return string(out)
}

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop sends a signal, waits for the program to exit, and returns its exit code.
func (p *Process) Stop(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // It may have exited already.
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}
