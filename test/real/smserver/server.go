// Package smserver runs the real, open-source Service Manager for tests, with
// PostgreSQL, a token issuer and a broker. All of them listen on loopback only.
package smserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

const (
	// rateLimits are SAP's published limits for one minute.
	rateLimits = "1000-M,600-M:/v1/service_bindings,100-M:/v1/service_offerings,100-M:/v1/service_plans,50-M:/v1/service_instances:post"
	// unlimited is the subject of tokens to which they do not apply.
	unlimited = "test"
)

// A Server is one Service Manager, for any number of subaccounts.
type Server struct {
	URL string

	dir        string
	database   database
	issuer     *issuer
	broker     *broker.Broker
	brokerHTTP *httptest.Server
	process    *process.Process
}

// Start builds and starts a Server. It must be called from within the checkout, and
// the caller must Stop the Server.
func Start(ctx context.Context) (*Server, error) {
	tokens, err := startIssuer()
	if err != nil {
		return nil, err
	}
	s := &Server{issuer: tokens, broker: broker.New()}
	s.brokerHTTP = httptest.NewServer(s.broker)
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Stop ends the programs and removes their data.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.Stop(syscall.SIGKILL)
	}
	s.database.stop()
	s.brokerHTTP.Close()
	s.issuer.Close()
	_ = os.RemoveAll(s.dir)
}

// Log returns Service Manager's errors so far.
func (s *Server) Log() string { return s.process.Output() }

func (s *Server) start(ctx context.Context) error {
	var err error
	s.dir, err = os.MkdirTemp("", "appstack-servicemanager-")
	if err != nil {
		return fmt.Errorf("cannot create a folder for Service Manager: %w", err)
	}
	program := filepath.Join(s.dir, "servicemanager")
	migrations, err := build(ctx, program)
	if err != nil {
		return err
	}
	addresses, err := process.FreeAddresses(ctx, 2)
	if err != nil {
		return err
	}
	databaseAddress, address := addresses[0], addresses[1]
	if err := s.database.start(ctx, databaseAddress); err != nil {
		return err
	}

	cmd := exec.Command(program, s.flags(address, migrations)...) //nolint:gosec,noctx // Our own program, which Stop ends.
	// It takes any setting from the environment too, so it gets none of the user's.
	cmd.Env = []string{"STORAGE_URI=" + s.database.uri, "STORAGE_ENCRYPTION_KEY=" + (rand.Text() + rand.Text())[:32]}
	s.process, err = process.Start(cmd, s.dir)
	if err != nil {
		return err
	}
	if err := s.process.Await(ctx, process.Listening(address)); err != nil {
		return err
	}
	s.URL = "http://" + address
	return s.registerBroker(ctx)
}

func (s *Server) flags(address, migrations string) []string {
	host, port, _ := net.SplitHostPort(address)
	return []string{
		"--server.host=" + host,
		"--server.port=" + port,
		"--log.level=error",
		"--storage.migrations_url=file://" + migrations,
		"--api.token_issuer_url=" + s.issuer.URL,
		"--api.client_id=" + audience,
		"--multitenancy.label_key=subaccount_id",
		"--api.protected_labels=subaccount_id",
		"--api.rate_limiting_enabled=true",
		"--api.rate_limit=" + rateLimits,
		"--api.rate_limit_exclude_clients=" + unlimited,
		"--operations.polling_interval=250ms",
		"--operations.rescheduling_interval=1s",
		// The server must wait for a slow broker longer than its callers do.
		"--server.request_timeout=5m",
		"--httpclient.timeout=5m",
		"--httpclient.response_header_timeout=5m",
	}
}

// registerBroker offers the broker's plans to every subaccount.
func (s *Server) registerBroker(ctx context.Context) error {
	admin, err := smapi.Login(ctx, s.issuer.addClient(unlimited, "", s.URL))
	if err != nil {
		return err
	}
	// Service Manager demands credentials, which the broker does not check.
	registration := fmt.Sprintf(`{"name":"test","broker_url":%q,"credentials":{"basic":{"username":"unused","password":"unused"}}}`, s.brokerHTTP.URL)
	if _, err := smapi.Call[smapi.Object](ctx, admin, http.MethodPost, "/v1/service_brokers?async=false", registration); err != nil {
		return fmt.Errorf("cannot register the broker: %w", err)
	}
	plans, err := admin.List(ctx, smapi.Plans)
	if err != nil {
		return err
	}
	for _, plan := range plans {
		visibility := fmt.Sprintf(`{"service_plan_id":%q}`, plan.ID)
		if _, err := smapi.Call[smapi.Object](ctx, admin, http.MethodPost, "/v1/visibilities", visibility); err != nil {
			return fmt.Errorf("cannot offer the plan %s: %w", plan.Name, err)
		}
	}
	return nil
}
