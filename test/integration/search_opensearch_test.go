package integration

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// startOpenSearch starts conda-forge's build, which has no security plugin, and returns its URL.
func startOpenSearch(e *search) string {
	e.Helper()
	prefix := filepath.Dir(filepath.Dir(harness.Program(e, "opensearch", "opensearch=3")))
	installed, home := filepath.Join(prefix, "libexec", "opensearch"), e.TempDir()
	if _, err := os.Stat(installed); err != nil {
		harness.Missing(e, "the opensearch on PATH is not conda-forge's")
	}
	// It writes into its own folder, and needs one for plugins that the package lacks.
	e.Must(os.CopyFS(home, os.DirFS(installed)))
	e.Must(os.MkdirAll(filepath.Join(home, "plugins"), 0o755))
	addresses, err := process.FreeAddresses(e.Context(), 2)
	e.Must(err)
	host, httpPort, _ := net.SplitHostPort(addresses[0])
	_, transportPort, _ := net.SplitHostPort(addresses[1])

	command := []string{filepath.Join(home, "bin", "opensearch"), "-Ediscovery.type=single-node", "-Enetwork.host=" + host, "-Ehttp.port=" + httpPort, "-Etransport.port=" + transportPort}
	if os.Geteuid() == 0 {
		// It refuses to run as root. In a user namespace it has another ID, and the same files.
		command = append([]string{"unshare", "--user", "--map-user=65534", "--map-group=65534"}, command...)
	}
	cmd := exec.CommandContext(e.Context(), command[0], command[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "OPENSEARCH_JAVA_HOME=" + filepath.Join(prefix, "lib", "jvm"), "OPENSEARCH_TMPDIR=" + e.TempDir(), "OPENSEARCH_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"}
	url := "http://" + addresses[0]
	e.Must(e.Run(cmd).Await(e.Context(), process.Listening(addresses[0])))
	e.Eventually(func() string {
		return harness.Diff("status", 200, e.try(login{"url": url}, http.MethodGet, "/_cluster/health"))
	})
	return url
}

// The real OpenSearch shares no author with the client or the simulator.
func TestAgainstRealOpenSearch(t *testing.T) {
	// It is not parallel, since a JVM's start would starve the other tests.
	e := searchIn(harness.NewConfined(t))
	url := startOpenSearch(e)
	e.Secret("ext", map[string]string{"url": url, "username": "admin", "password": "any"})
	e.start()

	a := e.established("none", toExt+`minVersion: "3", credential: {type: None}`)
	e.Check(harness.Diff("keys", []string{"url", "version"}, e.login(a).keys()))
	if version := e.login(a)["version"]; !strings.HasPrefix(version, "3.") || version != a.Status.AtProvider.Version {
		t.Errorf("the Secret has the version %q, and the status %q", version, a.Status.AtProvider.Version)
	}
	e.Check(harness.Diff("a request with what the Secret holds", 200, e.try(e.login(a), http.MethodGet, "/_cluster/health")))
	e.Await(e.associate("below-min-version", toExt+`minVersion: "4", credential: {type: None}`), pending("to reach version 4"))
	e.Await(e.associate("key", toExt+"credential: {type: APIKey}"), failed("OpenSearch has no APIKey"))

	user := e.associate("user", toExt)
	e.Await(user, failed("security is not installed", "set credential.type to None"))
	e.Delete(user)
	e.AwaitGone(user)
}
