package broker

import (
	_ "embed"
	"net/http"
)

// catalog has three offerings. A plan's ID is its offering's name, a dash, and its own.
//
//   - postgres (small, large) cannot report parameters. Its plan small can be shared.
//   - xsuaa (application, broker) can report them. Its plan application can be shared.
//   - destination (lite) cannot change plans.
//
//go:embed catalog.json
var catalog []byte

func serveCatalog(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(catalog)
}
