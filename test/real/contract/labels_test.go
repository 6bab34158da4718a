package contract

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

func TestLabelChanges(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small", `"labels":{"team":["a"]}`)
		for _, step := range []struct {
			change string
			want   []string
		}{
			{`{"op":"add","key":"team","values":["a","b","c"]}`, []string{"a", "b", "c"}},
			{`{"op":"remove","key":"team","values":["b","absent"]}`, []string{"a", "c"}},
			{`{"op":"remove","key":"absent"}`, []string{"a", "c"}},
			{`{"op":"remove","key":"team"}`, nil},
			{`{"op":"add","key":"team","values":["a"]}`, []string{"a"}},
			{`{"op":"remove","key":"team","values":["a"]},{"op":"add","key":"team","values":["b"]}`, []string{"b"}},
			// So a key cannot be replaced in one request without knowing its values.
			{`{"op":"remove","key":"team"},{"op":"add","key":"team","values":["c"]}`, nil},
		} {
			s.patch(instance, `{"labels":[`+step.change+`]}`)
			check(s, "label after "+step.change, step.want, slices.Sorted(slices.Values(s.get(pathOf(instance)).Labels["team"])))
		}
	})
}

func TestInvalidLabels(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small", fmt.Sprintf(`"labels":{"long":[%q]}`, strings.Repeat("x", 255)))
		for _, labels := range []string{`{"subaccount_id":["other"]}`, `{"a b":["c"]}`, `{"team":["a\nb"]}`} {
			s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("other", "postgres/small", `"labels":`+labels))
		}
		s.badRequest(http.MethodPatch, pathOf(instance), `{"labels":[{"op":"remove","key":"subaccount_id"}]}`)
	})
}

func TestNames(t *testing.T) {
	onEachServer(t, func(s *session) {
		first, second := s.provision("db", "postgres/small"), s.provision(strings.Repeat("x", 100), "postgres/small")
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("", "postgres/small"))
		s.refused(http.StatusInternalServerError, "InternalError", http.MethodPost, smapi.Instances, s.instanceBody(strings.Repeat("x", 101), "postgres/small"))
		conflict := s.refused(http.StatusConflict, "Conflict", http.MethodPost, smapi.Instances, s.instanceBody("db", "xsuaa/application"))
		check(s, "the conflict names the ID", false, strings.Contains(conflict.Description, first.ID))
		s.refused(http.StatusConflict, "Conflict", http.MethodPatch, pathOf(second), `{"name":"db"}`)

		// A binding's name is unique within its instance.
		s.bind("app", first)
		s.bind("app", second)
		s.refused(http.StatusConflict, "Conflict", http.MethodPost, smapi.Bindings, bindingBody("app", first.ID))
	})
}
