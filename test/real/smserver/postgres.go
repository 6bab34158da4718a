package smserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

const (
	// nobody is the user and group that PostgreSQL runs as under root, since it refuses to be root.
	nobody = 65534
	// rootCache is where root installs PostgreSQL, because other users cannot enter root's home.
	rootCache = "/var/cache/appstack"
)

// A database is a running PostgreSQL.
type database struct {
	uri     string
	dir     string
	process *process.Process
}

func isRoot() bool { return os.Geteuid() == 0 }

// findPostgres returns the folder of PostgreSQL's programs, which it installs if need be.
func findPostgres(ctx context.Context) (string, error) {
	finder, err := programs.NewFinder(os.Stderr)
	if err != nil {
		return "", err
	}
	// Debian keeps the server's programs off PATH.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	finder.Dirs = append(finder.Dirs, debian...)
	if isRoot() {
		finder.Cache = rootCache
		if err := os.MkdirAll(rootCache, 0o755); err != nil { //nolint:gosec // Another user runs these programs.
			return "", fmt.Errorf("cannot create the cache folder: %w", err)
		}
	}
	postgres, err := finder.Program(ctx, "postgres", "postgresql")
	if err != nil {
		return "", err
	}
	postgres, err = filepath.EvalSymlinks(postgres)
	return filepath.Dir(postgres), err
}

// start creates an empty database, and serves it at address. The caller must call stop, also after an error.
func (d *database) start(ctx context.Context, address string) error {
	bin, err := findPostgres(ctx)
	if err != nil {
		return err
	}
	d.dir, err = os.MkdirTemp("", "appstack-postgres-")
	if err != nil {
		return fmt.Errorf("cannot create a folder for PostgreSQL: %w", err)
	}
	password := rand.Text()
	if err := d.create(ctx, bin, password); err != nil {
		return err
	}

	host, port, _ := net.SplitHostPort(address)
	postgres := unprivileged(context.WithoutCancel(ctx), filepath.Join(bin, "postgres"), "-D", "data", "-h", host, "-p", port,
		"--unix_socket_directories=", "--dynamic_shared_memory_type=mmap", "--fsync=off")
	d.process, err = process.Start(postgres, d.dir)
	if err != nil {
		return err
	}
	d.uri = fmt.Sprintf("postgres://postgres:%s@%s/postgres?sslmode=disable", password, address)
	// PostgreSQL listens before it accepts sessions.
	return d.process.Await(ctx, func(context.Context) bool { return strings.Contains(d.process.Output(), "ready to accept connections") })
}

func (d *database) create(ctx context.Context, bin, password string) error {
	passwordFile := filepath.Join(d.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return fmt.Errorf("cannot write PostgreSQL's password: %w", err)
	}
	if isRoot() {
		for _, path := range []string{passwordFile, d.dir} {
			if err := os.Chown(path, nobody, nobody); err != nil {
				return fmt.Errorf("cannot give PostgreSQL its folder: %w", err)
			}
		}
	}
	initdb := unprivileged(ctx, filepath.Join(bin, "initdb"), "--pgdata=data", "--username=postgres", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	initdb.Dir = d.dir
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot create a database: %w\n%s", err, out)
	}
	return nil
}

func (d *database) stop() {
	if d.process != nil {
		// On this signal PostgreSQL ends its other processes, and saves nothing.
		d.process.Stop(syscall.SIGQUIT)
	}
	_ = os.RemoveAll(d.dir)
}

// unprivileged returns a command that does not run as root.
func unprivileged(ctx context.Context, command ...string) *exec.Cmd {
	if isRoot() {
		// A change of user clears the signal that ends a program with its parent, so set it again.
		setpriv := []string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups", "--pdeathsig=QUIT"}
		command = slices.Concat(setpriv, command)
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...) //nolint:gosec // The user's own PostgreSQL.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	return cmd
}
