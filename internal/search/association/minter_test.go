package association

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

const mark = owner.Mark("prod/team-a/shop")

func TestStoredFormats(t *testing.T) {
	const digest = "d8b42f330701309aa70f2d87"
	noted, _ := parseSpan("Made by provider-appstack for its users 3 to 4")
	got := []string{
		(&users{mark: mark}).name(noted.to),
		newTokens(api.Elastic{}, mark, "", nil, false).prefix,
		(&certificates{mark: mark}).prefix(),
		string(canonical(password("a", "b"))),
		stem(owner.NewMark("prod", "team-a", strings.Repeat("a", 253)))[:56],
	}
	want := []string{"team-a.shop-" + digest + "-4", "appstack-" + digest + "-", "as-" + digest + "-", `{"password":"Yg==","username":"YQ=="}`, "team-a." + strings.Repeat("a", 48) + "-"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNextUser(t *testing.T) {
	for name, tc := range map[string]struct {
		span      span
		live      []int
		published int
		want      span
	}{
		"First":                      {want: span{1, 1}},
		"Rotation":                   {span{3, 4}, []int{4}, 4, span{4, 5}},
		"AfterAnUnansweredMint":      {span{4, 5}, []int{4}, 4, span{4, 6}},
		"AfterAnUnansweredFirstMint": {span{1, 1}, nil, 0, span{1, 2}},
		"InALongOutage":              {span{4, 36}, []int{4}, 4, span{4, 36}},
		"AfterARevocation":           {span{5, 4}, nil, 4, span{5, 5}},
		"PublishedVanished":          {span{4, 4}, nil, 4, span{5, 5}},
		"RoleVanishedToo":            {span{}, nil, 4, span{5, 5}},
		"ForgedBeforeARole":          {span{}, nil, maxNumber - 2, span{1, 1}},
		"ForgedRecord":               {span{4, 4}, []int{4}, 900000, span{4, 5}},
	} {
		u := &users{mark: mark, span: tc.span, live: map[int]api.User{}, unused: new(unused)}
		u.held = credential.Published{Record: rotation.Record{Published: "User/" + u.name(tc.published)}}
		for _, n := range tc.live {
			u.live[n] = api.User{}
		}
		if got := u.next(); got != tc.want {
			t.Errorf("%s: want %v, got %v", name, tc.want, got)
		}
	}
}

func TestNumberOfARefusedUserIsUsedAgain(t *testing.T) {
	u := &users{mark: mark, span: span{4, 5}, live: map[int]api.User{4: {}}, unused: new(unused(5))}
	if got, want := u.next(), (span{4, 5}); got != want {
		t.Errorf("want %v, got %v", want, got)
	}
}
