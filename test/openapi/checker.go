// Package openapi checks the exchanges between a client and searchsim against the
// engines' published specifications, so that the two cannot agree on a mistake.
package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// Checker returns an Observer that fails the test for each security or GET / request,
// and each successful reply to one, that breaks its flavor's specification in dir.
func Checker(tb testing.TB, dir string) searchsim.Observer {
	tb.Helper()
	specifications, err := load(dir)
	if err != nil {
		tb.Fatalf("cannot load the OpenAPI files: %v", err)
	}
	return func(flavor searchsim.Flavor, r *http.Request, request []byte, status int, reply []byte) {
		specification := specifications[flavor]
		path := r.URL.Path
		covered := path == "/" || strings.Contains(path, "/_security") || strings.HasPrefix(path, "/_plugins")
		goneFromServerless := flavor == searchsim.Serverless && status == http.StatusGone
		// The files are subsets that lack this path, and it would be taken for a user's.
		notInSubset := path == "/_security/user/_privileges"
		if specification == nil || !covered || goneFromServerless || notInSubset {
			return
		}
		if err := check(specification, r, request, status, reply); err != nil {
			tb.Errorf("%s: %s %s breaks the OpenAPI specification: %v", flavor, r.Method, r.URL.RequestURI(), err)
		}
	}
}

func check(specification *openapi3.T, r *http.Request, request []byte, status int, reply []byte) error {
	operation := find(specification, r)
	if operation == nil {
		return errors.New("there is no such operation")
	}
	return errors.Join(checkQuery(operation, r), checkRequest(operation, r, request), checkReply(operation, r, status, reply))
}

// find prefers the path with the fewest parameters, as the servers do.
func find(specification *openapi3.T, r *http.Request) *openapi3.Operation {
	segments := strings.Split(r.URL.EscapedPath(), "/")
	// The subsets lack the lists, which the engines document as a read with the name left out.
	lists := []string{"/_security/user", "/_security/role", "/_plugins/_security/api/internalusers", "/_plugins/_security/api/roles"}
	if r.Method == http.MethodGet && slices.Contains(lists, r.URL.Path) {
		segments = append(segments, "name")
	}
	for _, path := range specification.Paths.InMatchingOrder() {
		template := strings.Split(path, "/")
		matches := len(template) == len(segments)
		for i := 0; matches && i < len(template); i++ {
			fillsParameter := strings.HasPrefix(template[i], "{") && segments[i] != ""
			matches = fillsParameter || template[i] == segments[i]
		}
		if matches {
			return specification.Paths.Value(path).GetOperation(r.Method)
		}
	}
	return nil
}

func checkQuery(operation *openapi3.Operation, r *http.Request) error {
	for name, values := range r.URL.Query() {
		parameter := operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
		if parameter == nil {
			return fmt.Errorf("there is no query parameter %q", name)
		}
		// A query has no types, so a value may be text or the JSON that it spells.
		if schema := parameter.Schema.Value; schema.VisitJSON(values[0]) != nil && validate(schema, []byte(values[0]), false) != nil {
			return fmt.Errorf("query parameter %q cannot be %q", name, values[0])
		}
	}
	return nil
}

func checkRequest(operation *openapi3.Operation, r *http.Request, body []byte) error {
	switch declared := operation.RequestBody; {
	case len(body) == 0 && declared != nil && declared.Value.Required:
		return errors.New("the request needs a body")
	case len(body) == 0:
		return nil
	case declared == nil:
		return errors.New("the request takes no body")
	}
	media := operation.RequestBody.Value.Content.Get(r.Header.Get("Content-Type"))
	if media == nil {
		return fmt.Errorf("the request cannot be of type %q", r.Header.Get("Content-Type"))
	}
	if err := validate(media.Schema.Value, body, true); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	return nil
}

func checkReply(operation *openapi3.Operation, r *http.Request, status int, body []byte) error {
	if status/100 != 2 || r.Method == http.MethodHead {
		return nil
	}
	response := operation.Responses.Value(strconv.Itoa(status))
	if response == nil {
		return fmt.Errorf("the reply cannot have status %d", status)
	}
	if media := response.Value.Content.Get("application/json"); media != nil && media.Schema != nil {
		if err := validate(media.Schema.Value, body, false); err != nil {
			return fmt.Errorf("reply: %w", err)
		}
	}
	return nil
}

func validate(schema *openapi3.Schema, body []byte, closed bool) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	// The default message prints the value, which may hold a password.
	err := schema.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(func(e *openapi3.SchemaError) string {
		return "/" + strings.Join(e.JSONPointer(), "/") + ": " + e.Reason
	}))
	if err != nil || !closed {
		return err
	}
	return checkNames([]*openapi3.Schema{schema}, value, "")
}
