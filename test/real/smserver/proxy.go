package smserver

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// forwardTo returns a proxy that adds no headers of its own, because the server limits their size.
func forwardTo(address string) (http.Handler, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		// Go servers allow longer headers on a connection that is reused.
		Transport: &http.Transport{DisableKeepAlives: true},
		// The caller sees a broken connection, and not a status that the server never sent.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}, nil
}

// recorded passes requests through wire, under the names that the simulator gives them.
func recorded(wire *sim.Wire, next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for pattern, op := range map[string]string{
		"GET /v1/{collection}":                      "List",
		"GET /v1/{collection}/{id}":                 "Get",
		"GET /v1/{collection}/{id}/operations/{op}": "Operation",
		"GET /v1/{collection}/{id}/parameters":      "Parameters",
		"POST /v1/{collection}":                     "Create",
		"PATCH /v1/{collection}/{id}":               "Update",
		"DELETE /v1/{collection}/{id}":              "Delete",
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			wire.Serve(w, r, sim.Call{Op: op, Scope: r.PathValue("collection"), Name: r.PathValue("id")}, next.ServeHTTP)
		})
	}
	return mux
}

// detached lets requests outlast their callers while enabled is set.
func detached(enabled *atomic.Bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if enabled.Load() {
			// ReverseProxy watches the connection itself unless the context can be canceled.
			ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
			defer cancel()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// withoutEmptyDataCenter drops the term that ends the operator's query for an offering.
func withoutEmptyDataCenter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if rest, found := strings.CutSuffix(query.Get("fieldQuery"), " and data_center eq ''"); found {
			query.Set("fieldQuery", rest)
			r.URL.RawQuery = query.Encode()
		}
		next.ServeHTTP(w, r)
	})
}
