package credentials

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// WriteTable gives times as ages.
func (l *Listing) WriteTable(w io.Writer) error {
	rows := [][]string{{"NAMESPACE", "HOLDER", "SECRET", "TARGET", "AGE", "NEXT", "EXPIRES", "RETIRED", "CONSUMERS"}}
	for _, item := range l.Items {
		var age string
		if item.Issued != nil {
			age = duration.HumanDuration(max(l.At.Sub(item.Issued.Time), 0))
		}
		rows = append(rows, []string{
			item.Namespace, item.Kind + "/" + item.Name, item.Secret, item.Target,
			age, l.until(item.Next), l.until(item.Expires), strconv.Itoa(len(item.Retired)), joinConsumers(item.Consumers),
		})
	}
	return output.WriteTable(w, rows)
}

func (l *Listing) until(t *metav1.Time) string {
	switch {
	case t == nil:
		return ""
	case t.After(l.At):
		return "in " + duration.HumanDuration(t.Sub(l.At))
	default:
		return duration.HumanDuration(l.At.Sub(t.Time)) + " ago"
	}
}

func joinConsumers(consumers []string) string {
	if consumers == nil {
		return "unknown"
	}
	return strings.Join(consumers, ", ")
}

// WriteCSV has a column for each field of an Item.
func (l *Listing) WriteCSV(w io.Writer) error {
	rows := [][]string{{"kind", "namespace", "name", "secret", "target", "type", "id", "issued", "next", "expires", "retired", "consumers", "reason"}}
	for _, item := range l.Items {
		var retired []string
		for _, old := range item.Retired {
			retired = append(retired, old.ID+" until "+timestamp(&old.RevokeAt))
		}
		rows = append(rows, []string{
			item.Kind, asText(item.Namespace), asText(item.Name), asText(item.Secret), asText(item.Target), string(item.Type), asText(item.ID),
			timestamp(item.Issued), timestamp(item.Next), timestamp(item.Expires),
			asText(strings.Join(retired, ", ")), asText(joinConsumers(item.Consumers)), asText(item.Reason),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func timestamp(t *metav1.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// formulaStarts make a spreadsheet evaluate a cell. Some take the full-width forms too.
const formulaStarts = "=+-@＝＋－＠"

// asText keeps a spreadsheet from taking users' text for a formula or a number. One that splits
// at semicolons starts a new cell after each.
func asText(cell string) string {
	parts := strings.Split(output.Line(cell), ";")
	for i, part := range parts {
		start := strings.TrimLeft(part, ` "`)
		isFormula := strings.IndexAny(start, formulaStarts) == 0
		isNumber := start != "" && strings.Trim(start, "0123456789.-e") == "" && strings.IndexAny(start, "0123456789") == 0
		if isFormula || isNumber {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
