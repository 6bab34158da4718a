package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/cli/orphans"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

func TestOrphansRefusesBadFlags(t *testing.T) {
	cases := map[string]struct {
		edit func(*orphansCommand)
		err  string
	}{
		"YesAlone":     {func(c *orphansCommand) { c.Yes = true }, "--yes needs --delete"},
		"DeleteAsJSON": {func(c *orphansCommand) { c.Delete, c.Output = true, output.JSON }, "leave out -o"},
		"Region":       {func(c *orphansCommand) { c.Region = []string{"EU West"} }, "is not a region"},
		"Kind":         {func(c *orphansCommand) { c.Kind = []string{"servicebindng"} }, "did you mean ServiceBinding"},
		"ConfigKind":   {func(c *orphansCommand) { c.Kind = []string{"providerconfig"} }, "has no external object"},
		"ConnectTo":    {func(c *orphansCommand) { c.ConnectTo = map[string]string{"logs": "9200"} }, "takes two addresses"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c := &orphansCommand{Output: output.Table, Timeout: time.Minute}
			tc.edit(c)
			outcome{err: tc.err}.check(t, "", c.run)
		})
	}
}

func TestOnlyAYesConfirmsADeletion(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "no\n": false, "yep\n": false, "": false} {
		got, err := (&orphansCommand{}).confirmed(t.Context(), console{strings.NewReader(answer), io.Discard, io.Discard}, &orphans.Orphan{})
		if got != want || (err != nil) != (answer == "") {
			t.Errorf("%q: got %t and %v", answer, got, err)
		}
	}
}
