package conformance

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// A foreignReply is what a gateway answers to a call that it has not passed on.
type foreignReply struct {
	status            int
	contentType, body string
}

const jsonType, htmlType = "application/json", "text/html"

var (
	foreignNotFounds = []foreignReply{
		{http.StatusNotFound, jsonType, `{"message":"Not Found"}`},
		{http.StatusNotFound, jsonType, `{"error":"Not Found"}`},
		{http.StatusNotFound, jsonType, `{"code":404,"message":"no Route matched with those values"}`},
		{http.StatusNotFound, jsonType, `{"status":404,"error":"Not Found","path":"/"}`},
		{http.StatusNotFound, jsonType, `{"error":{"code":404,"status":"NOT_FOUND","message":"no such route"}}`},
		{http.StatusNotFound, "", ""},
		{http.StatusNotFound, htmlType, "<html><body><h1>404 Not Found</h1></body></html>"},
	}
	foreignOKs = []foreignReply{
		{http.StatusOK, htmlType, "<html><body>Please sign in</body></html>"},
		{http.StatusOK, "", ""},
		{http.StatusOK, jsonType, "{}"},
	}
)

func (r *foreignReply) write(out http.ResponseWriter) {
	if r.contentType != "" {
		out.Header().Set("Content-Type", r.contentType)
	}
	out.WriteHeader(r.status)
	_, _ = io.WriteString(out, r.body)
}

func isExternalRead(c *call) bool   { return c.leavesCluster() && !c.write }
func isExternalWrite(c *call) bool  { return c.leavesCluster() && c.write }
func isExternalDelete(c *call) bool { return c.leavesCluster() && c.Method == http.MethodDelete }

func foreign(reply foreignReply, hits func(*call) bool) *injection {
	in := &injection{fault: foreign200, delivery: never, foreign: &reply, hits: hits}
	if reply.status == http.StatusNotFound {
		in.fault = foreign404
	}
	return in
}

func (s *stack) answerNotFound(*kind) *injection {
	return foreign(pick(s.random, foreignNotFounds...), pick(s.random, isExternalRead, isExternalRead, isExternalWrite))
}

func (s *stack) answerOK(*kind) *injection {
	return foreign(pick(s.random, foreignOKs...), pick(s.random, isExternalRead, isExternalRead, isExternalWrite))
}

// swallowDelete answers a DELETE in the server's place, and mostly the read that would confirm it too.
func (s *stack) swallowDelete(*kind) *injection {
	reply := func() foreignReply { return pick(s.random, pick(s.random, foreignNotFounds, foreignOKs)...) }
	in := foreign(reply(), isExternalDelete)
	in.fault = swallowedDelete
	if pick(s.random, false, true, true) {
		in.then = foreign(reply(), isExternalRead)
	}
	return in
}

// omitField takes the field that matters most half of the time.
func (s *stack) omitField(k *kind) *injection {
	return &injection{fault: missingField, delivery: answered, omit: pick(s.random, k.fields[0], pick(s.random, k.fields...))}
}

func omitFirstField(k *kind) *injection {
	return &injection{fault: missingField, delivery: answered, omit: k.fields[0]}
}

// withoutField removes a field from a JSON object that has it, or else from the values within.
// It reports whether there was one.
func withoutField(body []byte, name string) ([]byte, bool) {
	if !bytes.Contains(body, []byte(`"`+name+`"`)) {
		return body, false
	}
	found := false
	within := func(value json.RawMessage) json.RawMessage {
		rest, removed := withoutField(value, name)
		found = found || removed
		return rest
	}
	var (
		items  []json.RawMessage
		fields map[string]json.RawMessage
		rest   []byte
		err    error
	)
	switch {
	case json.Unmarshal(body, &items) == nil:
		for i := range items {
			items[i] = within(items[i])
		}
		rest, err = json.Marshal(items)
	case json.Unmarshal(body, &fields) != nil:
	case fields[name] != nil:
		found = true
		delete(fields, name)
		rest, err = json.Marshal(fields)
	default:
		for key := range fields {
			fields[key] = within(fields[key])
		}
		rest, err = json.Marshal(fields)
	}
	if !found || err != nil {
		return body, false
	}
	return rest, true
}

func TestFieldsAreRemoved(t *testing.T) {
	for body, want := range map[string]string{
		`{"id":1,"plan":{"id":2}}`:            `{"plan":{"id":2}}`,
		`{"items":[{"id":1,"a":2},{"id":3}]}`: `{"items":[{"a":2},{}]}`,
		`{"name": "id"}`:                      `{"name": "id"}`,
		`<p>"id"</p>`:                         `<p>"id"</p>`,
	} {
		have, found := withoutField([]byte(body), "id")
		if diff := harness.Diff(body, want, string(have)) + harness.Diff(body+": found", want != body, found); diff != "" {
			t.Error(diff)
		}
	}
}
