//go:build upgrade

package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

// These match lines of kong's help.
var (
	flagLine     = regexp.MustCompile(`^  (?:(-\w), |    )--(\[no-\])?([\w-]+)(=?)`)
	argumentLine = regexp.MustCompile(`^  \[?<[\w-]+>`)
	commandLine  = regexp.MustCompile(`^  ([a-z][\w-]*(?: [a-z][\w-]*)*)`)
	variable     = regexp.MustCompile(`\$[A-Z][A-Z0-9_]*`)
	firstHeading = regexp.MustCompile(`(?m)^(Arguments|Flags):$`)
)

func TestCommandsAndFlagsRemain(t *testing.T) {
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			for _, program := range []string{"provider", "appstack"} {
				released := usage(t, release, program)
				if !released.Has(program + " --help") {
					t.Fatalf("cannot parse the help of %s; found only %q", program, sets.List(released))
				}
				for _, gone := range sets.List(released.Difference(usage(t, today, program))) {
					t.Errorf("gone: %s", gone)
				}
			}
		})
	}
}

// usage returns each subcommand, flag and environment variable that a program's help names.
func usage(t *testing.T, b build, program string) sets.Set[string] {
	t.Helper()
	options, commands, _ := strings.Cut(help(t, b, program), "\nCommands:\n")
	all := sets.New(parseOptions(program, options)...)
	for line := range strings.Lines(commands) {
		match := commandLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		command := program + " " + match[1]
		all.Insert(command)
		all.Insert(parseOptions(command, help(t, b, command))...)
	}
	return all
}

// help leaves out the description, whose examples look like flags.
func help(t *testing.T, b build, command string) string {
	t.Helper()
	words := strings.Fields(command)
	cmd, err := b.command(words[0], slices.Concat(words[1:], []string{"--help"})...)
	must(t, err)
	out, err := cmd.Output()
	must(t, err)
	heading := firstHeading.FindIndex(out)
	if heading == nil {
		t.Fatalf("the help of %s lists no flags:\n%s", command, out)
	}
	return string(out[heading[0]:])
}

func parseOptions(command, help string) []string {
	var options []string
	// flag is the one whose description is being read, which can span lines.
	var flag string
	for line := range strings.Lines(help) {
		if argumentLine.MatchString(line) {
			options = append(options, command+" <argument>")
		}
		if match := flagLine.FindStringSubmatch(line); match != nil {
			short, negatable, name, equals := match[1], match[2], match[3], match[4]
			flag = command + " --" + name + equals
			options = append(options, flag)
			if short != "" {
				options = append(options, flag+" as "+short)
			}
			if negatable != "" {
				options = append(options, command+" --no-"+name)
			}
		}
		for _, name := range variable.FindAllString(line, -1) {
			options = append(options, flag+" as "+name)
		}
	}
	return options
}
