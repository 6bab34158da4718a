package conformance

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// hosted is a search cluster that no operator runs, in each account.
type hosted map[account]*searchsim.Server

func startHosted(env *environment) hosted {
	h := hosted{own: searchsim.Start(searchsim.Options{}), other: searchsim.Start(searchsim.Options{})}
	for _, server := range h {
		env.t.Cleanup(server.Close)
		_, password := server.Admin()
		env.recorder.plant(password)
	}
	env.recorder.plant(searchsim.SecretPrefix, "PRIVATE KEY")
	return h
}

func (h hosted) connect(inst *installation) login {
	urls := map[account]string{}
	for account, server := range h {
		urls[account] = inst.searchFront("hosted-"+string(account), func() *searchsim.Server { return server })
	}
	return login{secret: "hosted-search", data: func(in account) map[string]string {
		user, password := h[in].Admin()
		return map[string]string{"url": urls[in], "ca.crt": h[in].CA(), "username": user, "password": password}
	}}
}

// lag does nothing: the engines' security APIs read their own writes.
func (hosted) lag(*environment, time.Duration) {}

// searchFront returns an address for a cluster, which need not exist yet.
func (inst *installation) searchFront(name string, find func() *searchsim.Server) string {
	var (
		mu     sync.Mutex
		issuer *searchsim.Authority
		pair   tls.Certificate
	)
	certificate := func(*tls.ClientHelloInfo) (settings *tls.Config, err error) {
		server := find()
		if server == nil {
			return nil, errors.New("there is no such cluster")
		}
		mu.Lock()
		defer mu.Unlock()
		if issuer != server.Authority() {
			issuer = server.Authority()
			_, password := server.Admin()
			inst.recorder.plant(password)
			cert, key := issuer.Issue(name, inst.eckService(name))
			pair, err = tls.X509KeyPair([]byte(cert), []byte(key))
		}
		return &tls.Config{Certificates: []tls.Certificate{pair}}, err
	}
	front := inst.proxy.front(endpoint{
		name: "search-" + name, tls: &tls.Config{GetConfigForClient: certificate},
		upstream: func() string {
			if server := find(); server != nil {
				return server.URL
			}
			return ""
		},
		refuse: func(status int, text string) http.HandlerFunc {
			reason, _ := json.Marshal(text)
			return replyJSON(status, `{"status":500,"error":{"type":"exception","reason":`+string(reason)+`}}`)
		},
	})
	inst.searches.Store(front.URL, find)
	return front.URL
}

func (env *environment) searchAt(url string) *searchsim.Server {
	stored, _ := env.searches.Load(url)
	if find, ok := stored.(func() *searchsim.Server); ok {
		return find()
	}
	return nil
}

// search asks a cluster for its version with nothing but a Secret, and expects a status.
func (env *environment) search(secret map[string]string, want int) error {
	server := env.searchAt(secret["url"])
	if server == nil {
		return errors.New("no cluster is at " + secret["url"])
	}
	// The request bypasses the proxy, whose faults are only for the provider.
	r, _ := http.NewRequestWithContext(env.ctx(), http.MethodGet, server.URL, nil)
	switch {
	case secret["username"] != "":
		r.SetBasicAuth(secret["username"], secret["password"])
	case secret["api-key"] != "":
		r.Header.Set("Authorization", "ApiKey "+secret["api-key"])
	case secret["token"] != "":
		r.Header.Set("Authorization", "Bearer "+secret["token"])
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM([]byte(secret["ca.crt"]))
	if secret["tls.crt"] != "" {
		pair, err := tls.X509KeyPair([]byte(secret["tls.crt"]), []byte(secret["tls.key"]))
		if err != nil {
			return err
		}
		trust.Certificates = []tls.Certificate{pair}
	}
	reply, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return err
	}
	_ = reply.Body.Close()
	if reply.StatusCode != want {
		return fmt.Errorf("the cluster answers %q with %s", secret["username"], reply.Status)
	}
	return nil
}
