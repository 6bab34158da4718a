package tree

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// itemsKey holds the resources of a List.
	itemsKey = "items"
	// valuesPerPiece is more than most files have, so they reach the library as they are.
	valuesPerPiece = 50_000
	// endMark is the item that ends a piece, and linesPerCut is how many lines a cut adds.
	endMark     = "continued"
	linesPerCut = 3
	// otherBreaks are line breaks to YAML, but not to the scanner.
	otherBreaks = "\r\u0085\u2028\u2029"
)

// pieces is a YAML text in which each long list of resources is cut into several documents. The
// library builds all of a document before it returns any, at 160 bytes for each key and each value.
// Anchors hold across its documents.
//
//	items:        items:
//	- a           - a
//	- b           - continued
//	kind: List    ---
//	              items:
//	              - b
//	              kind: List
type pieces struct {
	text string
	// cuts are the lines of text that have an endMark.
	cuts []int
}

// sourceLine returns the line of the source that a line of the text came from.
func (p pieces) sourceLine(line int) int32 {
	earlier, _ := slices.BinarySearch(p.cuts, line)
	return int32(line - earlier*linesPerCut) //nolint:gosec // No file has so many lines.
}

// endsAt reports whether an item is the end of a piece.
func (p pieces) endsAt(item *yaml.Node) bool {
	_, atCut := slices.BinarySearch(p.cuts, item.Line)
	return atCut && item.Value == endMark
}

// split cuts a text after every perPiece values. It refuses a text with too many values, at a
// small part of the cost of parsing it.
func split(source string, values tally, perPiece int) (pieces, error) {
	s := &splitter{scanner: newScanner(source), values: values, perPiece: perPiece}
	s.mustKeep = strings.ContainsAny(source, otherBreaks)
	for {
		t := s.next()
		if t.kind == tokenEnd {
			return s.finish(), nil
		}
		s.take(t)
		if err := s.values.err(); err != nil {
			return pieces{}, &LineError{1 + strings.Count(source[:t.start], "\n"), err}
		}
	}
}

type splitter struct {
	*scanner

	values   tally
	perPiece int
	// valuesAtCut is the total at the last cut.
	valuesAtCut int
	// comments counts them, and lastComment is the offset at which the latest one ends.
	comments, lastComment int
	// mustKeep says that the text is not safe to change.
	mustKeep bool

	// root is the first token of the document. key is its root's latest key.
	root, key token
	previous  token
	// list is the first token of the open list of resources, if there is one.
	list token

	// text has the source up to the offset copied, with its changes. It has textLines line breaks.
	text      strings.Builder
	copied    int
	textLines int
	cuts      []int
}

func (s *splitter) take(t token) {
	switch t.kind {
	case tokenComment:
		s.takeComment(t)
		return
	case tokenDirective:
		// It holds for one document only.
		s.mustKeep = true
		return
	case tokenDocument:
		s.endDocument()
	default:
		s.followList(t)
	}
	// JSON has no marker between documents.
	if t.kind == tokenClose && t.flowDepth == 1 && s.root.kind == tokenOpen {
		s.endDocument()
	}
	if s.beginsValue(t) {
		s.values.add()
	}
	s.previous = t
}

func (s *splitter) endDocument() {
	s.root = token{}
	s.list = token{}
	s.values.resource = 0
}

// takeComment drops the comments past the first piece's worth, because the library keeps them all.
func (s *splitter) takeComment(t token) {
	s.comments++
	// Without this comment, the scalar could run on into the next line.
	endsScalar := s.previous.kind == tokenScalar && s.previous.end > s.lastComment
	s.lastComment = t.end
	if s.comments > s.perPiece && !endsScalar && !s.mustKeep {
		s.copyUpTo(t.start)
		s.copied = t.end
	}
}

// beginsValue may miss a value, which the reader then counts.
func (s *splitter) beginsValue(t token) bool {
	if t.flowDepth == 0 {
		return t.kind == tokenDash || t.kind == tokenKey || t.kind == tokenValue
	}
	afterSeparator := s.previous.kind == tokenOpen || s.previous.kind == tokenComma
	return afterSeparator && t.kind != tokenClose
}

// followList finds the list of resources, and the places between its items.
func (s *splitter) followList(t token) {
	isRoot := s.root.kind == tokenEnd
	if isRoot {
		s.root = t
	}
	beginsList := t.kind == tokenDash || s.source[t.start] == '['
	holdsResources := isRoot || s.followsItemsKey(t)
	switch {
	case beginsList && holdsResources:
		s.list = t
	case s.list.kind == tokenDash:
		s.followBlockList(t)
	case s.list.kind == tokenOpen:
		s.followFlowList(t)
	}
	if t.kind == tokenValue || t.kind == tokenExplicitValue {
		s.key = s.previous
	}
}

// followsItemsKey reports whether t is the value of the root's key items.
func (s *splitter) followsItemsKey(t token) bool {
	afterColon := s.previous.kind == tokenValue || s.previous.kind == tokenExplicitValue
	if !afterColon {
		return false
	}
	key := strings.TrimSpace(s.source[s.key.start:s.key.end])
	if key != itemsKey && key != `"`+itemsKey+`"` && key != "'"+itemsKey+"'" {
		return false
	}
	if s.source[s.root.start] == '{' {
		return t.kind == tokenOpen && t.flowDepth == 1
	}
	inBlockRoot := s.root.kind == tokenScalar && s.previous.kind == tokenValue && s.key.flowDepth == 0
	indented := t.column > s.root.column
	// Only a block list may be at its key's column.
	belowKey := t.kind == tokenDash && t.column == s.root.column
	belongsToKey := indented || belowKey
	return inBlockRoot && s.key.column == s.root.column && belongsToKey
}

func (s *splitter) followBlockList(t token) {
	if t.flowDepth > 0 || t.column > s.list.column {
		return
	}
	if t.kind != tokenDash || t.column < s.list.column {
		s.list = token{}
		return
	}
	opener := "\n"
	if s.root != s.list {
		opener = s.itemsLine() + "\n"
	}
	s.endItem(t.start, "- "+endMark+"\n---\n", opener, s.list.column)
}

func (s *splitter) followFlowList(t token) {
	if t.flowDepth != s.list.flowDepth+1 {
		return
	}
	const end = "\n" + endMark + "]"
	switch {
	case t.kind == tokenClose:
		s.list = token{}
	case t.kind != tokenComma:
	case s.root == s.list:
		s.endItem(t.end, end+"\n---\n", "[", 0)
	case s.root.kind == tokenOpen:
		s.endItem(t.end, end+"}\n---\n", "{"+itemsKey+": [", 0)
	default:
		s.endItem(t.end, end+"\n---\n", s.itemsLine()+" [", 0)
	}
}

func (s *splitter) itemsLine() string { return strings.Repeat(" ", s.root.column) + itemsKey + ":" }

// endItem cuts the text at an offset if the piece is full. closer ends that piece, and opener
// begins the next, whose first item is at a column.
func (s *splitter) endItem(offset int, closer, opener string, column int) {
	s.values.resource = 0
	if s.mustKeep || s.values.total-s.valuesAtCut < s.perPiece {
		return
	}
	s.valuesAtCut = s.values.total
	s.copyUpTo(offset)
	beforeMark, _, _ := strings.Cut(closer, endMark)
	s.cuts = append(s.cuts, 1+s.textLines+strings.Count(beforeMark, "\n"))
	s.text.WriteString(closer + opener + strings.Repeat(" ", column))
	s.textLines += linesPerCut
}

func (s *splitter) copyUpTo(offset int) {
	if s.copied == 0 {
		s.text.Grow(len(s.source) + len(s.source)/100)
	}
	part := s.source[s.copied:offset]
	s.text.WriteString(part)
	s.textLines += strings.Count(part, "\n")
	s.copied = offset
}

func (s *splitter) finish() pieces {
	if s.copied == 0 {
		return pieces{text: s.source}
	}
	s.copyUpTo(len(s.source))
	return pieces{text: s.text.String(), cuts: s.cuts}
}
