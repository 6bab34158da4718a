package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An Action is what the provider does about a resource once the files are applied.
type Action string

// The actions.
const (
	// None leaves the external system and the Secret alone, even if the resource's fields change.
	None    Action = "None"
	Create  Action = "Create"
	Adopt   Action = "Adopt"
	Update  Action = "Update"
	Rotate  Action = "Rotate"
	Replace Action = "Replace"
	Delete  Action = "Delete"
	// Refused is by the API server, or by the provider, which then sets Synced to False.
	Refused Action = "Refused"
)

// byWeight orders the actions. Of several that apply to a resource, its plan names the last.
var byWeight = []Action{None, Update, Adopt, Create, Rotate, Replace, Delete, Refused}

// An Item is the plan for one resource.
type Item struct {
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Action    Action   `json:"action"`
	Changes   []Change `json:"changes"`
	Effects   []string `json:"effects"`
	// Unknown says what only the external system can tell, or what the user may not read.
	Unknown []string `json:"unknown"`
	// Warnings are about what is legal, and likely not meant.
	Warnings []string `json:"warnings"`

	key live.Key
}

func newItem(key live.Key) *Item {
	return &Item{
		Kind: key.Kind.Kind, Namespace: key.Namespace, Name: key.Name, Action: None, key: key,
		Changes: []Change{}, Effects: []string{}, Unknown: []string{}, Warnings: []string{},
	}
}

// Changed reports whether applying the files changes anything about the resource.
func (i *Item) Changed() bool { return i.Action != None || len(i.Changes) > 0 }

// do sets the action, unless the item has a weightier one.
func (i *Item) do(action Action) {
	if slices.Index(byWeight, action) > slices.Index(byWeight, i.Action) {
		i.Action = action
	}
}

func (i *Item) effectf(format string, args ...any) {
	i.Effects = appendNew(i.Effects, fmt.Sprintf(format, args...))
}

func (i *Item) unknownf(format string, args ...any) {
	i.Unknown = appendNew(i.Unknown, fmt.Sprintf(format, args...))
}

func (i *Item) warn(warning string) { i.Warnings = appendNew(i.Warnings, warning) }

// warnIfNew leaves out a warning that is in the status already, or that the checks of the spec have given.
func (i *Item) warnIfNew(warning string, inStatus []string) {
	if !slices.ContainsFunc(slices.Concat(i.Warnings, inStatus), func(line string) bool { return strings.HasSuffix(line, warning) }) {
		i.warn(warning)
	}
}

// refuse gives the reason in the words of the API server or of the controller.
func (i *Item) refuse(reason string) {
	i.do(Refused)
	i.Effects = appendNew(i.Effects, reason)
}

// stopsAt reports whether a controller's function has returned an error. A wait is no refusal.
func (i *Item) stopsAt(err error) bool {
	switch {
	case err == nil:
		return false
	case fault.Is(err, fault.Invalid):
		i.refuse(err.Error())
	default:
		i.unknownf("The provider cannot go on yet, so what it then does is not known: %s.", err)
	}
	return true
}

func appendNew(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}
