package main

import (
	"context"
	"testing"
)

func TestConfirm(t *testing.T) {
	cases := map[string]string{"y\n": "", "YES\r\n": "", "\n": "was not yes", "no\n": "was not yes", "": "give --yes", "y": "give --yes"}
	for answer, err := range cases {
		outcome{notes: "Go on? [y/N]", err: err}.check(t, answer, func(ctx context.Context, con console) error { return con.confirm(ctx, "Go on?") })
	}
}
