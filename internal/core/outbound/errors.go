package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A transportError has a fixed text. Go's own texts hold port numbers, which
// change on every try, and can quote what a server that is not HTTP sent.
type transportError struct {
	text  string
	cause error
}

func (e transportError) Error() string { return e.text }
func (e transportError) Unwrap() error { return e.cause }

func withFixedText(err error) error {
	if fault.Of(err).Class != "" {
		return err
	}
	return transportError{text: describe(err), cause: err}
}

// Explain rewords the error of a request that got no usable reply, so that it is
// stable and quotes nothing that the server sent.
func Explain(err error) error {
	if f := fault.Of(err); f.Class != "" {
		return &f
	}
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		if tooLarge.Limit == maxValues {
			return errors.New("the reply has more than the limit of 1,000,000 values; check the URL")
		}
		return errors.Errorf("the reply is larger than the limit of %d MiB; check the URL", MaxReply>>20)
	}
	return errors.New(describe(err))
}

// refusesClientCertificate goes by the text of the server's TLS alert, whose type Go does not export.
func refusesClientCertificate(err error) bool {
	var op *net.OpError
	return errors.As(err, &op) && op.Op == "remote error" && strings.Contains(op.Err.Error(), "certificate")
}

func describe(err error) string {
	var (
		dns     *net.DNSError
		network net.Error
		name    x509.HostnameError
		cert    *tls.CertificateVerificationError
	)
	timedOut := errors.As(err, &network) && network.Timeout()
	switch {
	case errors.As(err, &dns):
		return "the host " + dns.Name + " cannot be resolved; check the URL or the region"
	case errors.As(err, &name):
		return "the server's certificate is not valid for the host " + name.Host + "; use one of its names in the URL"
	case errors.As(err, &cert):
		return "the server's certificate is not trusted, or has expired; check the URL and the CA"
	case refusesClientCertificate(err):
		return "the server demands a client certificate, and got none that it trusts"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused; check the URL"
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH):
		return "the host is unreachable; check the URL and the provider's network"
	case errors.Is(err, context.DeadlineExceeded), timedOut:
		return "no reply came in time"
	case errors.Is(err, context.Canceled):
		return "the request was cancelled"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "the connection closed before the reply"
	default:
		return "no valid reply came; check the URL, and whether it should be http or https"
	}
}
