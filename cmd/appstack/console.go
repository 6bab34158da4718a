package main

import (
	"fmt"
	"io"
)

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func (c console) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(c.err, "appstack: "+format+"\n", args...)
}
