package smsim

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	subaccountLabel = "subaccount_id"
	maxLabelValue   = 255
)

var documentedKey = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)

type labelChange struct {
	Op     string   `json:"op"`
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

func (a *Subaccount) validLabel(key string, values []string) bool {
	unstorable := func(v string) bool { return utf8.RuneCountInString(v) > maxLabelValue || strings.Contains(v, "\n") }
	if key == subaccountLabel || strings.ContainsAny(key, " \n") || slices.ContainsFunc(values, unstorable) {
		return false
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
	documented := documentedKey.MatchString(key) && len(values) > 0 && distinct && !slices.Contains(values, "")
	return documented || a.conditions.Lenient
}

// changeLabels reports whether the changes are valid.
func (a *Subaccount) changeLabels(labels Labels, changes []labelChange) bool {
	for i, c := range changes {
		repeated := slices.ContainsFunc(changes[:i], func(other labelChange) bool { return other.Key == c.Key })
		switch {
		case c.Key == subaccountLabel, repeated && !a.conditions.Lenient:
			return false
		case c.Op == "add" && a.validLabel(c.Key, c.Values):
			labels[c.Key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(labels[c.Key], c.Values))))
		case c.Op == "remove":
			labels[c.Key] = slices.DeleteFunc(labels[c.Key], func(v string) bool { return slices.Contains(c.Values, v) })
		default:
			return false
		}
	}
	// The removal of a whole key also undoes a later add of it.
	for _, c := range changes {
		wholeKey := c.Op == "remove" && len(c.Values) == 0
		if wholeKey || len(labels[c.Key]) == 0 {
			delete(labels, c.Key)
		}
	}
	return true
}
