package credentials

import (
	"fmt"
	"io"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// WritePreview shows what the request will do to each resource, and who uses its Secret.
func (r *Request) WritePreview(w io.Writer) error {
	if len(r.entries) == 0 {
		return nil
	}
	rows := [][]string{{"NAMESPACE", "HOLDER", "CONSUMERS", "EFFECT"}}
	for _, e := range r.entries {
		rows = append(rows, []string{e.key.Namespace, e.key.Kind.Kind + "/" + e.key.Name, joinConsumers(e.workloads), e.text})
	}
	return output.WriteTable(w, rows)
}

// Question asks for the user's consent.
func (r *Request) Question() string {
	what := "the credentials of " + output.Count(len(r.in(Planned)), "resource")
	if r.owner != nil {
		what = "every credential under " + live.KeyOf(r.owner).String()
	}
	if r.action == Revoke {
		return fmt.Sprintf("Revoke %s? Applications lose access until they read the new Secret.", what)
	}
	return fmt.Sprintf("Rotate %s?", what)
}

// A Result is what has become of one resource.
type Result struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	Message   string `json:"message"`
}

// Results has one for each resource.
func (r *Request) Results() []Result {
	var results []Result
	for _, e := range r.entries {
		results = append(results, Result{Kind: e.key.Kind.Kind, Namespace: e.key.Namespace, Name: e.key.Name, State: e.state, Message: e.text})
	}
	return results
}

// WriteResults shows the results as a table.
func (r *Request) WriteResults(w io.Writer) error {
	if len(r.entries) == 0 {
		_, err := fmt.Fprintf(w, "%s is annotated, and has no credential under it now.\n", live.KeyOf(r.owner))
		return err
	}
	rows := [][]string{{"NAMESPACE", "HOLDER", "STATE", "MESSAGE"}}
	for _, result := range r.Results() {
		rows = append(rows, []string{result.Namespace, result.Kind + "/" + result.Name, string(result.State), result.Message})
	}
	return output.WriteTable(w, rows)
}
