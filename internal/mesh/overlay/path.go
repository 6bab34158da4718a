package overlay

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var index = regexp.MustCompile(`^(-1|\d+)$`)

// A segment of a path is a key of a map or, in brackets, a selector in a list.
type segment struct {
	text     string
	selector bool
}

func (s segment) String() string {
	if s.selector {
		return "[" + s.text + "]"
	}
	return s.text
}

// parse splits a path at dots and brackets. Within brackets a dot needs no escape.
func parse(path string) ([]segment, error) {
	var (
		segments []segment
		current  strings.Builder
		open     int
	)
	end := func(selector bool) {
		if selector || current.Len() > 0 {
			segments = append(segments, segment{current.String(), selector})
		}
		current.Reset()
	}
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case c == '\\' && i+1 < len(path):
			// A selector's other escapes belong to its regular expression.
			i++
			if open > 0 && path[i] != '.' && path[i] != ':' {
				current.WriteByte(c)
			}
			current.WriteByte(path[i])
		case c == '.' && open == 0:
			end(false)
		case c == '[' && open == 0:
			end(false)
			open++
		case c == ']' && open == 1:
			end(true)
			open--
		case c == '[':
			open++
			current.WriteByte(c)
		case c == ']' && open == 0:
			return nil, errors.New("the path has a ] with no [")
		case c == ']':
			open--
			current.WriteByte(c)
		default:
			current.WriteByte(c)
		}
	}
	end(false)

	switch {
	case open > 0:
		return nil, errors.New("the path has a [ with no ]")
	case len(segments) == 0:
		return nil, errors.New("the path is empty")
	case slices.Contains(segments, segment{selector: true}):
		return nil, errors.New("the path has an empty []; write [-1] to append")
	case len(segments) > tree.MaxDepth:
		return nil, errors.Errorf("the path is deeper than the limit of %d", tree.MaxDepth)
	default:
		return segments, nil
	}
}

// find returns the index that a selector picks. The list's length means a new item.
func (e *Editor) find(s segment, list []any) (int, error) {
	if index.MatchString(s.text) {
		if i, err := strconv.Atoi(s.text); err == nil && i >= 0 && i < len(list) {
			return i, nil
		}
		return len(list), nil
	}
	if len(list) == 0 {
		return 0, noMatchf("%s matches nothing, since the list is empty or absent; write [-1] to append", s)
	}
	if _, ofMaps := list[0].(tree.Map); ofMaps {
		return e.findByKey(s, list)
	}

	texts := make([]string, len(list))
	size := 0
	for i, item := range list {
		texts[i] = fmt.Sprint(item)
		size += len(texts[i]) + 1
	}
	pattern, err := e.compile(s, size)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(texts, pattern.MatchString)
	if i < 0 {
		return 0, noMatchf("%s matches no item of the list", s)
	}
	return i, nil
}

func (e *Editor) findByKey(s segment, list []any) (int, error) {
	key, want, ok := strings.Cut(s.text, ":")
	if !ok || key == "" {
		return 0, noMatchf("%s cannot pick from a list of maps; write [key:value] or an index", s)
	}
	var others []string
	for i, item := range list {
		if m, _ := item.(tree.Map); m[key] != nil {
			have := fmt.Sprint(m[key])
			if err := e.charge(float64(len(have))); err != nil {
				return 0, err
			}
			if have == want {
				return i, nil
			}
			others = append(others, have)
		}
	}
	// Other keys, such as an env's value, may hold a secret.
	if key != "name" || len(others) == 0 {
		return 0, noMatchf("%s matches no item of the list", s)
	}
	return 0, noMatchf("%s matches no item of the list, whose names are %s", s, strings.Join(others, ", "))
}
