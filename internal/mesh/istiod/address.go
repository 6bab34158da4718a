package istiod

import (
	"math"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxDomainLength = 255
	wantPort        = "must be a port from 1 to 65535"
	wantAddress     = "must be a host name or an IP address, a colon and a port, with no scheme and no path"
)

// labelForm allows capitals, unlike Kubernetes.
var labelForm = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`)

func isLabel(s string) bool {
	return len(s) <= validation.DNS1123LabelMaxLength && labelForm.MatchString(s)
}

// isDottedLabels allows a final dot.
func isDottedLabels(s string) bool {
	for label := range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if !isLabel(label) {
			return false
		}
	}
	return true
}

func isDomain(s string) bool {
	_, err := strconv.Atoi(s[strings.LastIndex(s, ".")+1:])
	endsInNumber := err == nil
	return len(s) <= maxDomainLength && isDottedLabels(s) && !endsInNumber
}

// isWildcardDomain allows a star as the first label, or at its start.
func isWildcardDomain(s string) bool {
	first, rest, _ := strings.Cut(s, ".")
	if len(s) > maxDomainLength || len(first) > validation.DNS1123LabelMaxLength {
		return false
	}
	if suffix, starred := strings.CutPrefix(first, "*"); starred {
		first = strings.TrimPrefix(suffix, "-")
		if suffix == "" {
			first = "any"
		}
	}
	validRest := rest == "" || isDomain(rest)
	return isLabel(first) && validRest
}

func isIP(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

func isHost(s string) bool { return isDomain(s) || isIP(s) }

func isPort[N int | int32 | uint32](port N) bool { return port >= 1 && port <= math.MaxUint16 }

func isAddress(s string) bool {
	host, digits, err := net.SplitHostPort(s)
	if err != nil {
		return false
	}
	port, err := strconv.Atoi(digits)
	return err == nil && isPort(port) && isHost(host)
}
