//go:build linux

package limits

import (
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/eks/aws"
)

var awsInputs = map[string]input{
	"AWSProfiles": {
		prepare: credentialsFile(func(n int) string { return strings.ReplaceAll(numbered(n, "[#]"), ",", "\n") }),
		usual:   10, most: 120_000, guarded: true,
	},
	"AWSDotsInAProfileName": {
		prepare: credentialsFile(func(n int) string { return "[" + strings.Repeat("a.", n) + "]" }),
		most:    500_000, guarded: true,
	},
}

// credentialsFile reads the keys of a file that has other lines before its default profile.
func credentialsFile(otherLines func(n int) string) func(*testing.T, int) func() error {
	return func(_ *testing.T, n int) func() error {
		file := []byte(otherLines(n) + "\n[default]\naws_access_key_id = id\naws_secret_access_key = secret")
		return func() error {
			_, err := aws.ParseKeys(file, "", time.Now())
			return err
		}
	}
}
