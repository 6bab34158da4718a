package searchsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
)

// The actions that a write can need besides its own.
const (
	bulk           = "indices:data/write/bulk"
	autoCreate     = "indices:admin/auto_create"
	autoPutMapping = "indices:admin/mapping/auto_put"
	putMapping     = "indices:admin/mapping/put"
)

// The operations of a bulk request.
const (
	opCreate = "create"
	opIndex  = "index"
	opUpdate = "update"
	opDelete = "delete"
)

// A write is one operation on one document.
type write struct{ op, index string }

func writeRoutes() []route {
	return []route{
		{methods: "POST PUT", path: "/_bulk", scope: Documents, handle: (*Server).writeMany},
		{methods: "POST PUT", path: "/{name}/_bulk", scope: Documents, handle: (*Server).writeMany},
		{methods: "POST", path: "/{name}/_doc", scope: Documents, handle: writeOne(opCreate)},
		{methods: "POST PUT", path: "/{name}/_create/{id}", scope: Documents, handle: writeOne(opCreate)},
		{methods: "POST PUT", path: "/{name}/_doc/{id}", scope: Documents, handle: writeOne(opIndex)},
		{methods: "POST", path: "/{name}/_update/{id}", scope: Documents, handle: writeOne(opUpdate)},
		{methods: "DELETE", path: "/{name}/_doc/{id}", scope: Documents, handle: writeOne(opDelete)},
	}
}

// writeOne needs the rights of a bulk request, since both engines turn it into one.
func writeOne(op string) func(*Server, request) reply {
	return func(s *Server, r request) reply {
		if !s.allowsAcrossIndices(r.caller, bulk) {
			return s.forbidden(r, bulk)
		}
		return s.apply(r, write{op, r.name})
	}
}

type bulkItem struct {
	Index  string `json:"_index"`
	Status int    `json:"status"`
	Error  *cause `json:"error,omitempty"`
}

// writeMany answers 200 once the request as a whole is allowed, however its items fare.
func (s *Server) writeMany(r request) reply {
	writes, err := parseBulk(r.body, r.name)
	if err != nil {
		return illegal("%v", err)
	}
	if !s.allowsAcrossIndices(r.caller, bulk) {
		return s.forbidden(r, bulk)
	}
	var answer struct {
		Errors bool                  `json:"errors"`
		Took   int                   `json:"took"`
		Items  []map[string]bulkItem `json:"items"`
	}
	for _, w := range writes {
		result := s.apply(r, w)
		item := bulkItem{Index: w.index, Status: result.status}
		if result.status >= http.StatusBadRequest {
			problem := must(decode[failure[cause]](result.body)).Error
			item.Error = &cause{Type: problem.Type, Reason: problem.Reason}
			answer.Errors = true
		}
		answer.Items = append(answer.Items, map[string]bulkItem{w.op: item})
	}
	return ok(answer)
}

// ndjson returns the lines of a body that are not blank.
func ndjson(body []byte) ([][]byte, error) {
	if !bytes.HasSuffix(body, []byte("\n")) {
		return nil, errors.New("the request must be terminated by a newline")
	}
	blank := func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }
	return slices.DeleteFunc(bytes.Split(body, []byte("\n")), blank), nil
}

func parseBulk(body []byte, defaultIndex string) ([]write, error) {
	lines, err := ndjson(body)
	if err != nil {
		return nil, err
	}
	var writes []write
	for len(lines) > 0 {
		w, err := parseOperation(lines[0])
		if err != nil {
			return nil, err
		}
		length := 2
		if w.op == opDelete {
			length = 1
		}
		if len(lines) < length {
			return nil, errors.New("the last operation has no document")
		}
		writes = append(writes, write{w.op, cmp.Or(w.index, defaultIndex)})
		lines = lines[length:]
	}
	return writes, nil
}

func parseOperation(line []byte) (write, error) {
	var operations map[string]struct {
		Index string `json:"_index"`
		Type  string `json:"_type"`
	}
	if err := json.Unmarshal(line, &operations); err != nil {
		return write{}, err
	}
	for _, op := range []string{opCreate, opIndex, opUpdate, opDelete} {
		target, named := operations[op]
		switch {
		case named && target.Type != "":
			// Elasticsearch 8 and OpenSearch 2 dropped types, which Fluent Bit still sends by default.
			return write{}, errors.New("the operation contains an unknown parameter [_type]")
		case named:
			return write{op, target.Index}, nil
		}
	}
	return write{}, errors.New("expected one of [create, delete, index, update]")
}

// apply counts a document, and keeps nothing of it.
func (s *Server) apply(r request, w write) reply {
	if problem := checkIndexName(w.index); problem != nil {
		return *problem
	}
	if action := s.missingAction(r.caller, w); action != "" {
		return s.forbidden(r, action)
	}
	switch {
	case w.op != opCreate && s.isDataStream(w.index):
		return illegal("only write ops with an op_type of create are allowed in data streams")
	case r.URL.Query().Get("require_data_stream") == "true" && !s.isDataStream(w.index):
		return refuse(http.StatusNotFound, "index_not_found_exception", "no such index [%s] and the request requires a data stream", w.index)
	case w.op == opDelete:
		return fixed(`{"result":"deleted"}`)
	case w.op == opUpdate:
		return fixed(`{"result":"updated"}`)
	}
	s.indices[w.index]++
	return reply{status: http.StatusCreated, body: []byte(`{"result":"created"}`)}
}

// missingAction returns the first action that a write needs and c may not take, or "".
// The first document of an index creates it, and extends its mapping.
func (s *Server) missingAction(c *caller, w write) string {
	own, create, extendMapping := "indices:data/write/"+w.op, autoCreate, autoPutMapping
	adds := w.op == opCreate || w.op == opIndex
	if adds {
		own = "indices:data/write/index:op_type/" + w.op
	}
	if s.isOpenSearch() {
		// Its security plugin cannot tell adding from overwriting, nor an automatic change from one that was asked for.
		create, extendMapping = "indices:admin/create", putMapping
		if adds {
			own = "indices:data/write/index"
		}
	}
	needed := []string{bulk + "[s]", own}
	documents, exists := s.indices[w.index]
	if adds && !exists {
		needed = append(needed, create)
	}
	if adds && documents == 0 && !s.mapsByIngesting(c, w.index) {
		needed = append(needed, extendMapping)
	}
	for _, action := range needed {
		if !s.allows(c, action, w.index) {
			return action
		}
	}
	return ""
}

// mapsByIngesting is a deprecated rule of Elasticsearch: a privilege that
// adds documents may also extend the mapping, though not a data stream's.
func (s *Server) mapsByIngesting(c *caller, index string) bool {
	if s.isOpenSearch() || s.isDataStream(index) {
		return false
	}
	ingests := func(privilege string) bool {
		return slices.Contains([]string{"create", "create_doc", "index", "write"}, privilege)
	}
	return c.has(func(r *role) bool {
		held := s.privileges(r, index)
		return slices.ContainsFunc(held, ingests) || s.grants(held, autoPutMapping, true)
	})
}
