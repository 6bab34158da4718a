package searchsim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	search      = "indices:data/read/search"
	multiSearch = "indices:data/read/msearch"
	scroll      = "indices:data/read/scroll"
	clearScroll = "indices:data/read/scroll/clear"

	// Every search finds nothing.
	noHits     = `{"hits":{"total":{"value":0,"relation":"eq"},"hits":[]}}`
	noHitsFlat = `{"hits":{"total":0,"hits":[]}}`
	scrollPage = `{"_scroll_id":"simulated","hits":{"total":{"value":0,"relation":"eq"},"hits":[]}}`
)

func searchRoutes() []route {
	return []route{
		{methods: "GET POST", path: "/{name}/_search", scope: Documents, handle: (*Server).searchOne},
		{methods: "GET POST", path: "/_msearch", scope: Documents, handle: (*Server).searchMany},
		{methods: "GET POST", path: "/{name}/_msearch", scope: Documents, handle: (*Server).searchMany},
		{methods: "GET POST", path: "/_search/scroll", scope: Documents, handle: (*Server).nextPage},
		{methods: "DELETE", path: "/_search/scroll", scope: Documents, handle: (*Server).endScroll},
		{methods: "DELETE", path: "/_search/scroll/{id}", scope: Documents, handle: (*Server).endScroll},
	}
}

func (s *Server) searchOne(r request) reply { return s.searchIn(r, r.name) }

// searchIn refuses an index that the caller lacks even with ignore_unavailable, with
// which Elasticsearch would leave it out. A test then sees that the client finds nothing.
func (s *Server) searchIn(r request, targets string) reply {
	if problem := s.checkTargets(r, search, targets); problem != nil {
		return *problem
	}
	switch query := r.URL.Query(); {
	case query.Has("scroll"):
		return fixed(scrollPage)
	case query.Get("rest_total_hits_as_int") == "true":
		return fixed(noHitsFlat)
	}
	return fixed(noHits)
}

// searchMany answers 200 once the request as a whole is allowed, however its searches fare.
func (s *Server) searchMany(r request) reply {
	lines, err := ndjson(r.body)
	if err != nil {
		return illegal("%v", err)
	}
	if !s.allowsAcrossIndices(r.caller, multiSearch) {
		return s.forbidden(r, multiSearch)
	}
	var answers []json.RawMessage
	for pair := range slices.Chunk(lines, 2) {
		var header struct{ Index oneOrMore }
		if err := json.Unmarshal(pair[0], &header); err != nil {
			return unparsable(err)
		}
		targets := cmp.Or(strings.Join(header.Index, ","), r.name, "*")
		answers = append(answers, s.searchIn(r, targets).body)
	}
	return ok(map[string][]json.RawMessage{"responses": answers})
}

func (s *Server) nextPage(r request) reply {
	if !s.allowsAcrossIndices(r.caller, scroll) {
		return s.forbidden(r, scroll)
	}
	return fixed(scrollPage)
}

// endScroll needs no privilege on Elasticsearch, which ties a scroll to whoever began it.
func (s *Server) endScroll(r request) reply {
	if s.isOpenSearch() && !s.allowsAcrossIndices(r.caller, clearScroll) {
		return s.forbidden(r, clearScroll)
	}
	return fixed(`{"succeeded":true,"num_freed":1}`)
}
