package tree

import "strings"

// A token is a piece of YAML's syntax.
type token struct {
	kind       tokenKind
	start, end int
	// column is in bytes. flowDepth counts the brackets around the token.
	column, flowDepth int
}

type tokenKind int

const (
	tokenEnd tokenKind = iota
	// tokenDocument is --- or ..., and tokenDirective a line that begins with %.
	tokenDocument
	tokenDirective
	tokenComment
	tokenOpen
	tokenClose
	tokenComma
	tokenDash
	// tokenKey is the ? of an explicit key, and tokenValue the colon after a key on the same line.
	tokenKey
	tokenValue
	// tokenExplicitValue is any other colon.
	tokenExplicitValue
	// tokenProperty is an anchor or a tag.
	tokenProperty
	// tokenScalar is a scalar or an alias.
	tokenScalar
)

// A scanner finds the tokens of YAML, and so of JSON, by the rules of the library's scanner,
// which is not exported. It keeps none of them, and leaves errors to the library.
type scanner struct {
	source    string
	offset    int
	lineStart int
	flowDepth int
	// indents are the columns of the open block lists and maps.
	indents []int
	// keyStart is the offset of what a colon would make a key. It counts only on its own line.
	keyStart int
}

func newScanner(source string) *scanner { return &scanner{source: source, keyStart: -1} }

func (s *scanner) next() token {
	s.skipSpace()
	t := token{start: s.offset, column: s.column(), flowDepth: s.flowDepth}
	t.kind = s.peekKind()
	if s.flowDepth == 0 {
		s.trackBlocks(t)
	}
	s.skip(t.kind)
	t.end = s.offset
	return t
}

func (s *scanner) column() int { return s.offset - s.lineStart }

// peek returns a line break past the end.
func (s *scanner) peek(ahead int) byte {
	if s.offset+ahead >= len(s.source) {
		return '\n'
	}
	return s.source[s.offset+ahead]
}

func (s *scanner) done() bool { return s.offset >= len(s.source) }

func (s *scanner) advance() {
	if s.done() {
		return
	}
	if s.peek(0) == '\n' {
		s.lineStart = s.offset + 1
	}
	s.offset++
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func (s *scanner) atDocumentMarker() bool {
	rest := s.source[s.offset:]
	marked := strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")
	return s.column() == 0 && marked && isSpace(s.peek(3))
}

func (s *scanner) peekKind() tokenKind {
	c := s.peek(0)
	standsAlone := isSpace(s.peek(1))
	isIndicator := standsAlone || s.flowDepth > 0
	switch {
	case s.done():
		return tokenEnd
	case s.atDocumentMarker():
		return tokenDocument
	case c == '-' && standsAlone:
		return tokenDash
	case c == '?' && isIndicator:
		return tokenKey
	case c == ':' && isIndicator && s.keyStart >= s.lineStart:
		return tokenValue
	case c == ':' && isIndicator:
		return tokenExplicitValue
	default:
		return kindByFirstByte(c)
	}
}

func kindByFirstByte(c byte) tokenKind {
	switch c {
	case '%':
		return tokenDirective
	case '#':
		return tokenComment
	case '[', '{':
		return tokenOpen
	case ']', '}':
		return tokenClose
	case ',':
		return tokenComma
	case '&', '!':
		return tokenProperty
	default:
		return tokenScalar
	}
}

// indent returns the column of the innermost block list or map, or -1.
func (s *scanner) indent() int {
	if len(s.indents) == 0 {
		return -1
	}
	return s.indents[len(s.indents)-1]
}

// trackBlocks follows the indentation, which says where a scalar of several lines ends.
func (s *scanner) trackBlocks(t token) {
	if t.kind == tokenComment {
		return
	}
	for s.indent() > t.column {
		s.indents = s.indents[:len(s.indents)-1]
	}
	switch t.kind {
	case tokenDocument:
		s.indents = nil
	case tokenDash, tokenKey, tokenExplicitValue:
		s.openBlock(t.column)
	case tokenValue:
		s.openBlock(s.keyStart - s.lineStart)
	default:
		if s.keyStart < s.lineStart {
			s.keyStart = t.start
		}
	}
}

func (s *scanner) openBlock(column int) {
	if column > s.indent() {
		s.indents = append(s.indents, column)
	}
	s.keyStart = -1
}

func (s *scanner) skip(kind tokenKind) {
	switch kind {
	case tokenDocument:
		s.offset += len("---")
	case tokenDirective, tokenComment:
		s.skipLine()
	case tokenOpen:
		s.flowDepth++
		s.advance()
	case tokenClose:
		s.flowDepth = max(s.flowDepth-1, 0)
		s.advance()
	case tokenProperty, tokenScalar:
		s.skipText()
	default:
		s.advance()
	}
}

func (s *scanner) skipText() {
	switch s.peek(0) {
	case '&', '*':
		s.advance()
		for isInName(s.peek(0)) {
			s.advance()
		}
	case '!':
		for !isSpace(s.peek(0)) {
			s.advance()
		}
	case '"', '\'':
		s.skipQuoted()
	case '|', '>':
		s.skipBlockScalar()
	default:
		s.skipPlain()
	}
}

func isInName(c byte) bool {
	isSmall := 'a' <= c && c <= 'z'
	isCapital := 'A' <= c && c <= 'Z'
	isDigit := '0' <= c && c <= '9'
	return isSmall || isCapital || isDigit || c == '_' || c == '-'
}

func (s *scanner) skipSpace() {
	for !s.done() && isSpace(s.peek(0)) {
		s.advance()
	}
}

// skipLine stops before the line break.
func (s *scanner) skipLine() {
	line, _, _ := strings.Cut(s.source[s.offset:], "\n")
	s.offset += len(line)
}

func (s *scanner) skipQuoted() {
	quote := s.peek(0)
	s.advance()
	for !s.done() {
		c := s.peek(0)
		s.advance()
		backslash := quote == '"' && c == '\\'
		doubled := quote == '\'' && c == quote && s.peek(0) == quote
		if backslash || doubled {
			s.advance()
		} else if c == quote {
			return
		}
	}
}

// skipBlockScalar skips the lines that are indented further than the scalar's list or map.
func (s *scanner) skipBlockScalar() {
	for {
		s.skipLine()
		s.skipSpace()
		if s.done() || s.column() <= max(s.indent(), 0) {
			return
		}
	}
}

func (s *scanner) skipPlain() {
	s.advance()
	for !s.done() {
		c := s.peek(0)
		endsKey := c == ':' && isSpace(s.peek(1))
		endsEntry := s.flowDepth > 0 && strings.IndexByte(",?[]{}", c) >= 0
		if endsKey || endsEntry {
			return
		}
		if !isSpace(c) {
			s.advance()
			continue
		}
		s.skipSpace()
		outdented := s.flowDepth == 0 && s.column() <= s.indent()
		if outdented || s.peek(0) == '#' || s.atDocumentMarker() {
			return
		}
	}
}
