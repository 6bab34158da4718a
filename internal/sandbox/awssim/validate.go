package awssim

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxName      = 100
	maxSelectors = 5
	maxLabels    = 5
	maxTags      = 50
	maxTagKey    = 128
	maxTagValue  = 256
)

var (
	profileName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]*$`)
	roleARN     = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(\d{12}):role/.+$`)
	tagText     = regexp.MustCompile(`^[\pL\pN +\-=._:/@]*$`)
)

func invalid(format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, "InvalidParameterException", format, args...)
}

func validateProfile(in input, c *Cluster) *refusal {
	role := roleARN.FindStringSubmatch(in.Role)
	switch {
	case len(in.Name) > maxName:
		return invalid("The Fargate profile name parameter should not be greater than 100 characters.")
	case !profileName.MatchString(in.Name):
		return invalid("The Fargate profile name parameter contains invalid characters.")
	case strings.HasPrefix(in.Name, "eks-"):
		return invalid("The fargate profile name starts with the reserved prefix: 'eks-'.")
	case role == nil:
		return invalid("The pod execution role ARN is invalid.")
	case role[1] != c.key.account:
		return refuse(http.StatusForbidden, "AccessDeniedException", "Cross-account pass role is not allowed.")
	}
	for _, subnet := range in.Subnets {
		if slices.Contains(c.conditions.PublicSubnets, subnet) {
			return invalid("Subnet %s provided in Fargate Profile is not a private subnet", subnet)
		}
		if !slices.Contains(c.conditions.PrivateSubnets, subnet) {
			return invalid("The subnet ID '%s' does not exist", subnet)
		}
	}
	if in.Tags != nil {
		if problem := tagProblem(in.Tags, in.Tags); problem != "" {
			return invalid("%s", problem)
		}
	}
	return validateSelectors(in.Selectors)
}

func validateSelectors(selectors []Selector) *refusal {
	if len(selectors) == 0 {
		return invalid("Fargate Profile requires at least one selector.")
	}
	if len(selectors) > maxSelectors {
		return invalid("Request contains more than 5 Selectors")
	}
	// Apart from the wildcards, Kubernetes' own syntax applies.
	literal := strings.NewReplacer("*", "a", "?", "a").Replace
	for _, s := range selectors {
		if len(validation.IsDNS1123Label(literal(s.Namespace))) > 0 {
			return invalid("The namespace provided is invalid.")
		}
		if len(s.Labels) > maxLabels {
			return invalid("Request contains Selector with more than 5 Label pairs")
		}
		for key, value := range s.Labels {
			if len(validation.IsQualifiedName(literal(key)))+len(validation.IsValidLabelValue(literal(value))) > 0 {
				return invalid("Selector label provided is invalid.")
			}
		}
	}
	return nil
}

func reserved(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }

// tagProblem checks the tags that were sent, and the number that would result.
func tagProblem(sent, result map[string]string) string {
	if len(sent) == 0 {
		return "At least one tag must be given."
	}
	for key, value := range sent {
		switch {
		case key == "" || utf8.RuneCountInString(key) > maxTagKey || utf8.RuneCountInString(value) > maxTagValue:
			return "A tag's key or value has an invalid length."
		case !tagText.MatchString(key + value):
			return "A tag holds invalid characters."
		case reserved(key) || reserved(value):
			return "The prefix aws: is reserved."
		}
	}
	counted := 0
	for key := range result {
		if !reserved(key) {
			counted++
		}
	}
	if counted > maxTags {
		return "A resource can have at most 50 tags."
	}
	return ""
}
