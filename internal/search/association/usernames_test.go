package association

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

const mark = owner.Mark("prod/team-a/shop")

func TestStoredFormats(t *testing.T) {
	const digest = "d8b42f330701309aa70f2d87"
	noted := parseRange("Made by provider-appstack for its users 3 to 4")
	got := []string{
		(&users{mark: mark}).name(noted.to),
		newTokens(security.Elastic{}, mark, "", nil, false).prefix,
		(&certificates{mark: mark}).prefix(),
		string(canonical(passwordValue("a", "b"))),
		operator.BaseName(owner.NewMark("prod", "team-a", strings.Repeat("a", 253)))[:56],
	}
	want := []string{"team-a.shop-" + digest + "-4", "appstack-" + digest + "-", "as-" + digest + "-", `{"password":"Yg==","username":"YQ=="}`, "team-a." + strings.Repeat("a", 48) + "-"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNextUser(t *testing.T) {
	for name, tc := range map[string]struct {
		numbers   numberRange
		live      []int
		published int
		want      numberRange
	}{
		"First":                        {want: numberRange{1, 1}},
		"Rotation":                     {numberRange{3, 4}, []int{4}, 4, numberRange{4, 5}},
		"AfterAnIssueWithoutReply":     {numberRange{4, 5}, []int{4}, 4, numberRange{4, 6}},
		"AfterAFirstIssueWithoutReply": {numberRange{1, 1}, nil, 0, numberRange{1, 2}},
		"InALongOutage":                {numberRange{4, 36}, []int{4}, 4, numberRange{4, 36}},
		"AfterARevocation":             {numberRange{5, 4}, nil, 4, numberRange{5, 5}},
		"PublishedMissing":             {numberRange{4, 4}, nil, 4, numberRange{5, 5}},
		"RoleMissingToo":               {numberRange{}, nil, 4, numberRange{5, 5}},
		"ForgedBeforeARole":            {numberRange{}, nil, maxNumber - 2, numberRange{1, 1}},
		"ForgedRecord":                 {numberRange{4, 4}, []int{4}, 900000, numberRange{4, 5}},
	} {
		u := &users{mark: mark, numbers: tc.numbers, live: map[int]security.User{}, unusedNumber: new(int)}
		u.record = rotation.Record{Published: "User/" + u.name(tc.published)}
		for _, n := range tc.live {
			u.live[n] = security.User{}
		}
		if got := u.nextRange(); got != tc.want {
			t.Errorf("%s: want %v, got %v", name, tc.want, got)
		}
	}
}

func TestNumberOfARejectedUserIsUsedAgain(t *testing.T) {
	u := &users{mark: mark, numbers: numberRange{4, 5}, live: map[int]security.User{4: {}}, unusedNumber: new(5)}
	if got, want := u.nextRange(), (numberRange{4, 5}); got != want {
		t.Errorf("want %v, got %v", want, got)
	}
}
