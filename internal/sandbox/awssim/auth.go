package awssim

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Keys are access keys that the Server accepts.
type Keys struct {
	ID     string
	Secret string
	Token  string
}

// File returns the keys as a credentials file.
func (k Keys) File() string {
	file := "[default]\naws_access_key_id = " + k.ID + "\naws_secret_access_key = " + k.Secret + "\n"
	if k.Token != "" {
		file += "aws_session_token = " + k.Token + "\n"
	}
	return file
}

type principal struct {
	Keys

	account string
	arn     string
	expires time.Time
	// passesTags says that the session has transitive tags, which each role that it assumes inherits.
	passesTags bool
}

// A caller is a principal whose request was signed for a region.
type caller struct {
	*principal

	region string
}

// An authFailure has one code in EKS and another in STS.
type authFailure struct{ eks, sts, message string }

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/\d{8}/([^/]+)/([^/]+)/aws4_request, ?SignedHeaders=([^,]+),`)

// AddUser creates an IAM user in an account, and returns its keys.
func (s *Server) AddUser(account string) Keys {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issue(&principal{account: account, arn: "arn:aws:iam::" + account + ":user/sandbox"}).Keys
}

// AddSession is AddUser for keys that come with a session token, and last a day.
func (s *Server) AddSession(account string) Keys {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issue(&principal{account: account, arn: "arn:aws:iam::" + account + ":user/sandbox", expires: time.Now().Add(24 * time.Hour)}).Keys
}

// AddPodIdentity is AddSession for the keys that the Pod Identity agent hands out, whose session has transitive tags.
func (s *Server) AddPodIdentity(account string) Keys {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issue(&principal{account: account, arn: "arn:aws:sts::" + account + ":assumed-role/pod/eks", expires: time.Now().Add(6 * time.Hour), passesTags: true}).Keys
}

// Revoke makes keys unknown.
func (s *Server) Revoke(k Keys) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.principals, k.ID)
}

func (s *Server) issue(p *principal) *principal {
	// Real secret keys hold these three signs, which trip careless parsers.
	p.ID, p.Secret = "SIM"+rand.Text()[:17], "s/+"+rand.Text()+"="
	if !p.expires.IsZero() {
		p.Token = "t/+" + rand.Text() + "=="
	}
	s.principals[p.ID] = p
	return p
}

// authenticate checks a request's Signature Version 4.
func (s *Server) authenticate(r *http.Request, body []byte, service string) (caller, *authFailure) {
	header := r.Header.Get("Authorization")
	m := authorization.FindStringSubmatch(header)
	if m == nil {
		return caller{}, &authFailure{"MissingAuthenticationTokenException", "MissingAuthenticationToken", "Missing Authentication Token"}
	}
	p, region := s.principals[m[1]], m[2]
	if p == nil || p.Token != r.Header.Get("X-Amz-Security-Token") {
		return caller{}, &authFailure{"UnrecognizedClientException", "InvalidClientTokenId", "The security token included in the request is invalid."}
	}
	if !p.expires.IsZero() && time.Now().After(p.expires) {
		return caller{}, &authFailure{"ExpiredTokenException", "ExpiredToken", "The security token included in the request is expired"}
	}
	if sign(r, body, p.Keys, service, region, strings.Split(m[4], ";")) != header {
		// As at AWS, the message repeats the request's headers.
		return caller{}, &authFailure{"InvalidSignatureException", "SignatureDoesNotMatch",
			"The request signature we calculated does not match the signature you provided. The Canonical String for this request should have been 'x-amz-security-token:" + p.Token + "'"}
	}
	return caller{principal: p, region: region}, nil
}

// sign returns the Authorization header that r should have.
func sign(r *http.Request, body []byte, k Keys, service, region string, headers []string) string {
	signedAt, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	again, err := http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.RequestURI, bytes.NewReader(body)) //nolint:gosec // Signed, never sent.
	if err != nil {
		return ""
	}
	for _, name := range headers {
		if name != "host" && name != "content-length" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	sum := sha256.Sum256(body)
	creds := aws.Credentials{AccessKeyID: k.ID, SecretAccessKey: k.Secret, SessionToken: k.Token}
	if err := v4.NewSigner().SignHTTP(r.Context(), creds, again, hex.EncodeToString(sum[:]), service, region, signedAt); err != nil {
		return ""
	}
	return again.Header.Get("Authorization")
}
