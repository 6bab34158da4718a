//go:build real

package searchoperators_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

const (
	loopback = "127.0.0.1"

	isolatedVariable = "APPSTACK_TEST_ISOLATED"

	// setUpNetwork runs in the new namespaces, so the machine's own resolv.conf does not change.
	setUpNetwork = `set -e
ip link set lo up
file=$(mktemp)
echo nameserver ` + loopback + ` > "$file"
mount --bind "$file" /etc/resolv.conf
rm "$file"
exec "$@"`
)

// isolate replaces this process with a copy that has a network of its own, with only a loopback
// device. Both operators serve their webhooks on every interface and dial Services by name, and
// neither has a flag to change that.
func isolate() error {
	ctx := context.Background()
	// Nothing can be installed from within.
	finder, err := programs.NewFinder(os.Stderr)
	if err != nil {
		return err
	}
	if _, err := finder.Kubernetes(ctx); err != nil {
		return err
	}

	command := []string{"unshare", "--map-root-user", "--net", "--mount", "sh", "-c", setUpNetwork, "sh"}
	trial := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{"true"})...)
	if output, err := trial.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	// The C library's resolver could ask a daemon outside the namespaces.
	env := append(os.Environ(), isolatedVariable+"=true", "GODEBUG=netdns=go")
	return syscall.Exec(trial.Path, slices.Concat(command, os.Args), env)
}

// isolated reports whether this process is that copy, and has no interface but loopback.
func isolated() bool {
	interfaces, err := net.Interfaces()
	reachesOut := slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
	return os.Getenv(isolatedVariable) == "true" && err == nil && !reachesOut
}

// serveDNS gives every name the loopback address, until conn is closed.
func serveDNS(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, caller, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		if reply, err := answer(packet[:n]); err == nil {
			_, _ = conn.WriteTo(reply, caller)
		}
	}
}

func answer(query []byte) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil {
		return nil, err
	}
	message.Response = true
	message.Authoritative = true
	for _, question := range message.Questions {
		if question.Type == dnsmessage.TypeA {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
			})
		}
	}
	return message.Pack()
}
