package smserver

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	// audience is the client ID that Service Manager expects in every token.
	audience   = "service-manager"
	tokenPath  = "/oauth/token" //nolint:gosec // A path, not a token.
	tokenLasts = 12 * time.Hour
	// scopeLength makes a subaccount's token 1.8 KB long, as SAP's can be.
	scopeLength = 940
)

// An issuer is an OAuth server for the client credentials grant.
type issuer struct {
	*httptest.Server

	signer jose.Signer

	mu      sync.Mutex
	clients map[string]oauthClient
}

type oauthClient struct {
	secret string
	// subject is what Service Manager's rate limits count by.
	subject string
	// subaccount is empty for the administrator.
	subaccount string
}

type claims struct {
	jwt.Claims

	Subaccount string `json:"zid,omitempty"`
	Scope      string `json:"scope"`
}

func startIssuer() (*issuer, error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, fmt.Errorf("cannot make a signing key: %w", err)
	}
	key := jose.JSONWebKey{Key: private, KeyID: "only", Algorithm: string(jose.RS256), Use: "sig"}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot make a signer: %w", err)
	}

	mux := http.NewServeMux()
	i := &issuer{Server: httptest.NewServer(mux), signer: signer, clients: map[string]oauthClient{}}
	mux.HandleFunc("POST "+tokenPath, i.serveToken)
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/keys"})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	})
	return i, nil
}

// addClient returns a new client's credentials, in the form of the Secret that SAP's operator reads.
func (i *issuer) addClient(subject, subaccount, serviceManagerURL string) map[string]string {
	i.mu.Lock()
	defer i.mu.Unlock()
	// Real IDs and secrets hold these signs, which must survive a form.
	id, secret := "sb-"+rand.Text()+"!b1|service-manager!b2", rand.Text()+"$+/="
	i.clients[id] = oauthClient{secret: secret, subject: subject, subaccount: subaccount}
	return map[string]string{"clientid": id, "clientsecret": secret, "sm_url": serviceManagerURL, "tokenurl": i.URL, "tokenurlsuffix": tokenPath}
}

func (i *issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	i.mu.Lock()
	client, known := i.clients[r.PostFormValue("client_id")]
	i.mu.Unlock()
	authenticated := known && client.secret == r.PostFormValue("client_secret")
	if !authenticated || r.PostFormValue("grant_type") != "client_credentials" {
		respond(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client"})
		return
	}

	token, err := jwt.Signed(i.signer).Claims(claims{
		Claims: jwt.Claims{
			Issuer:   i.URL,
			Subject:  client.subject,
			Audience: jwt.Audience{audience},
			Expiry:   jwt.NewNumericDate(time.Now().Add(tokenLasts)),
		},
		Subaccount: client.subaccount,
		Scope:      strings.Repeat("s", scopeLength),
	}).Serialize()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	respond(w, http.StatusOK, struct {
		Token   string `json:"access_token"`
		Type    string `json:"token_type"`
		Expires int    `json:"expires_in"`
	}{token, "bearer", int(tokenLasts.Seconds())})
}

func respond[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) //nolint:errchkjson // The caller may have gone.
}
