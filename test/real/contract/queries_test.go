package contract

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// instancesWith returns the path that lists instances, with pairs of query key and value.
func instancesWith(pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return smapi.Instances + "?" + query.Encode()
}

func (s *session) page(pairs ...string) smapi.Page {
	s.Helper()
	return decode[smapi.Page](s, s.expect(http.StatusOK, http.MethodGet, instancesWith(pairs...), ""))
}

func TestPaging(t *testing.T) {
	onEachServer(t, func(s *session) {
		oldest := s.provision("c", "postgres/small")
		s.provision("a", "postgres/small")
		s.provision("b", "postgres/small")

		first := s.page("max_items", "2")
		check(s, "first page", []string{"c", "a"}, names(first.Items))
		check(s, "total", 3, first.Total)
		// A token names a place, so a deletion before it shifts nothing.
		s.expect(http.StatusOK, http.MethodDelete, pathOf(oldest), "")
		last := s.page("max_items", "2", "token", first.Token)
		check(s, "last page", []string{"b"}, names(last.Items))
		check(s, "its token", "", last.Token)
		check(s, "token of a last page that is full", "", s.page("max_items", "2").Token)
		check(s, "count alone", smapi.Page{Total: 2}, s.page("max_items", "0"))

		s.refused(http.StatusBadRequest, "InvalidMaxItems", http.MethodGet, instancesWith("max_items", "-1"), "")
		s.refused(http.StatusBadRequest, "InvalidMaxItems", http.MethodGet, instancesWith("max_items", "many"), "")
		s.refused(http.StatusBadRequest, "TokenInvalid", http.MethodGet, instancesWith("token", "?"), "")
	})
}

func TestPageSizes(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		for n := range 201 {
			s.bind(fmt.Sprint(n), instance)
		}
		for query, want := range map[string]int{"": 50, "?max_items=1000": 200} {
			page := decode[smapi.Page](s, s.expect(http.StatusOK, http.MethodGet, smapi.Bindings+query, ""))
			check(s, "items for "+query, want, len(page.Items))
		}
	})
}

func TestQueries(t *testing.T) {
	onEachServer(t, func(s *session) {
		one := s.provision("one", "postgres/small", `"labels":{"team":["a","b"],"owner":["x/y/z"]}`)
		two := s.provision("o'brien, and sons", "postgres/large", `"labels":{"team":["c"]}`)
		quoted := s.provision("'one'", "postgres/large")
		for _, tc := range []struct {
			field, label string
			want         []smapi.Object
		}{
			{field: "name eq 'one'", want: []smapi.Object{one}},
			{field: "name eq 'ONE'"},
			{field: "name ne 'one'", want: []smapi.Object{two, quoted}},
			{field: "name eq 'o''brien, and sons'", want: []smapi.Object{two}},
			// Quotes at either end are lost, even when doubled.
			{field: "name eq '''one'''", want: []smapi.Object{one}},
			{field: fmt.Sprintf("id in ('%s','%s')", quoted.ID, one.ID), want: []smapi.Object{one, quoted}},
			{field: "name notin ('one', 'none')", want: []smapi.Object{two, quoted}},
			{field: fmt.Sprintf("name eq 'one' and service_plan_id eq '%s'", two.PlanID)},
			{label: "team eq 'b'", want: []smapi.Object{one}},
			{label: "team in ('a','b','c')", want: []smapi.Object{one, two}},
			{label: "team eq 'a' and owner eq 'x/y/z'", want: []smapi.Object{one}},
			{label: "team ne 'a'", want: []smapi.Object{one, two}},
			{label: "absent eq 'a'"},
			{field: "name eq 'one'", label: "team eq 'c'"},
		} {
			page := s.page("fieldQuery", tc.field, "labelQuery", tc.label)
			check(s, "result of "+tc.field+tc.label, names(tc.want), names(page.Items))
			check(s, "total of "+tc.field+tc.label, len(tc.want), page.Total)
		}

		// An object that matches by one label comes with all of them.
		check(s, "label keys", 3, len(s.page("labelQuery", "owner eq 'x/y/z'").Items[0].Labels))
	})
}

func TestInvalidQueries(t *testing.T) {
	onEachServer(t, func(s *session) {
		for _, query := range []string{"colour eq 'red'", "name eq 'a' or name eq 'b'", "name  eq 'a'", "name eq 'a\nb'", `name eq 'a\'`, "name eq 'a' and "} {
			s.badRequest(http.MethodGet, instancesWith("fieldQuery", query), "")
		}
		for _, query := range []string{"with.dot eq 'a'", "team eq 'a' and team eq 'b'"} {
			s.badRequest(http.MethodGet, instancesWith("labelQuery", query), "")
		}
		// Only the hosted server knows this field.
		s.badRequest(http.MethodGet, smapi.Offerings+"?fieldQuery="+url.QueryEscape("data_center eq ''"), "")
	})
}
