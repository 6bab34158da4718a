package servicemanager

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const tokenPath = "/oauth/token" //nolint:gosec // A path, not a token.

// Access is everything that a client needs to find Service Manager and log in.
type Access struct {
	URL      string
	TokenURL string
	ClientID string
	// Secret is not sent if there is a Certificate.
	Secret      string
	Certificate string
	Key         string
	// CA is trusted beside the system's authorities.
	CA string

	// Tenant says that a tenant supplied the addresses.
	Tenant bool
}

// ParseAccess reads a Secret's data: one key per field, in the spelling of SAP's
// operator or of SAP itself, or a single JSON service key. Its errors quote no value.
func ParseAccess(data map[string][]byte) (Access, error) {
	fields := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		fields[strings.ToLower(key)] = strings.TrimSpace(text.Decode(data[key]))
	}
	if only := slices.Collect(maps.Values(fields)); len(only) == 1 && fields["clientid"] == "" {
		key, err := serviceKey(only[0])
		if err != nil {
			return Access{}, err
		}
		fields = key
	}
	// Quotes are removed only if the address has them, because a secret may have its own.
	// They come from kubectl's --from-env-file, or from jq without -r.
	if address := fields["sm_url"]; unquoted(address) != address {
		for key, value := range fields {
			fields[key] = unquoted(value)
		}
	}

	a := Access{
		URL:      strings.TrimRight(fields["sm_url"], "/"),
		ClientID: fields["clientid"],
		Secret:   fields["clientsecret"],
		// PEM that was copied out of a service key keeps its escaped line ends.
		Certificate: strings.ReplaceAll(cmp.Or(fields["tls.crt"], fields["certificate"]), `\n`, "\n"),
		Key:         strings.ReplaceAll(cmp.Or(fields["tls.key"], fields["key"]), `\n`, "\n"),
		CA:          strings.ReplaceAll(fields["ca.crt"], `\n`, "\n"),
	}
	host := fields["url"]
	if a.Certificate == "" || a.Key == "" {
		a.Certificate, a.Key = "", ""
	} else {
		a.Secret = ""
		host = cmp.Or(fields["certurl"], host)
	}
	a.TokenURL = tokenURL(cmp.Or(fields["tokenurl"], host), fields["tokenurlsuffix"])
	return a, a.check()
}

func unquoted(value string) string {
	if len(value) >= 2 && strings.ContainsAny(value[:1], `"'`) && strings.HasSuffix(value, value[:1]) {
		return value[1 : len(value)-1]
	}
	return value
}

func serviceKey(document string) (map[string]string, error) {
	// cf service-key prints a line of its own first.
	if strings.HasPrefix(document, "Getting key ") {
		document = document[max(strings.IndexByte(document, '\n'), 0):]
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(document), &object); err != nil {
		return nil, errors.Errorf("it %s; put a service key there, or use the keys clientid, clientsecret, sm_url and tokenurl", text.JSONFault(document, err))
	}
	// SAP's command-line tools wrap the key.
	var inner map[string]json.RawMessage
	if object["clientid"] == nil && json.Unmarshal(object["credentials"], &inner) == nil {
		object = inner
	}
	fields := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var value string
		if json.Unmarshal(object[key], &value) == nil {
			fields[strings.ToLower(key)] = strings.TrimSpace(value)
		}
	}
	return fields, nil
}

// tokenURL adds the same default path as the Helm chart of SAP's operator.
func tokenURL(base, suffix string) string {
	bare := strings.TrimRight(base, "/")
	if u, err := url.Parse(bare); suffix == "" && err == nil && u.Path == "" {
		suffix = tokenPath
	}
	if strings.HasPrefix(suffix, "/") {
		return bare + suffix
	}
	return base + suffix
}

func (a Access) check() error {
	isPlainURL := func(s string) bool {
		u, err := url.Parse(s)
		return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil && !strings.ContainsAny(s, "?#")
	}
	switch {
	case a.ClientID == "":
		return errors.New("clientid is missing or empty; add it")
	case a.Secret == "" && a.Certificate == "":
		return errors.New("it has neither clientsecret nor both tls.crt and tls.key (SAP's names: certificate and key); add one or the other")
	case !isPlainURL(a.URL):
		return errors.New("sm_url is missing, or is not a plain http or https URL; correct it")
	case !isPlainURL(a.TokenURL):
		return errors.New("tokenurl (SAP's names: url, or certurl for a certificate) is missing, or is not a plain http or https URL; correct it")
	default:
		return nil
	}
}

// tls returns nil if the defaults will do.
func (a Access) tls() (*tls.Config, error) {
	if a.Certificate == "" && a.CA == "" {
		return nil, nil
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if a.Certificate != "" {
		pair, err := tls.X509KeyPair([]byte(a.Certificate), []byte(a.Key))
		if err != nil {
			return nil, errors.New("the certificate and its key are not a matching pair in PEM; paste both again")
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	if a.CA != "" {
		system, _ := x509.SystemCertPool()
		settings.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !settings.RootCAs.AppendCertsFromPEM([]byte(a.CA)) {
			return nil, errors.New("ca.crt holds no certificate in PEM; correct or remove it")
		}
	}
	return settings, nil
}
