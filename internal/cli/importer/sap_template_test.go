package importer

import (
	"fmt"
	"strconv"
	"testing"
)

func TestSAPTemplates(t *testing.T) {
	settings := fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret)
	made := list("ClusterProviderConfig "+sapSecret, "ServiceInstance a/db", "ServiceBinding a/app")
	binding := func(template string) string { return bindingWith("secretTemplate: " + strconv.Quote(template)) }
	warned := func(template string, warnings ...string) conversion {
		return conversion{file: settings + instanceIn("a") + binding(template), made: made, warnings: warnings, fields: fields{
			"spec.forProvider.secretTemplate": strconv.Quote(template), "spec.forProvider.secretTemplateDialect": "SAPOperator",
		}}
	}
	updated := func(generation, binding string, warnings ...string) conversion {
		instance := sapObject("ServiceInstance", "name: db, namespace: a, generation: "+generation, "serviceOfferingName: o, servicePlanName: p",
			"instanceID: i-1, conditions: [{type: Succeeded, status: 'True', reason: Updated}]")
		return conversion{file: settings + instance + binding, made: made, warnings: warnings}
	}
	const edited = "the instance has been edited"

	checkReusingCredentials(t, map[string]conversion{
		"OperatorsFunctions": warned(`stringData: {a: {{.credentials | get "url" | title}}, b: {{dig "uaa.a" "" .credentials}}, c: {{add 1.5 1}}}`),
		"OperatorsYAML":      warned("immutable: false\nstringdata: {a: 0123, a: yes}"),
		"SortedKeys":         warned(`stringData: {a: {{keys .credentials | sortAlpha | join "-"}}}`),
		"UnsortedKeys":       warned(`stringData: {a: {{keys .credentials | join "-"}}}`, "the function keys gives a random order"),
		"Varying":            warned(`stringData: {a: {{uuidv4}}, b: {{randAlpha 3}}}`, "the function randAlpha gives another result", "the function uuidv4 gives"),
		"Clock":              warned(`stringData: {a: {{date "2006" .credentials.until}}}`, "the function date reads the clock"),
		"PastALimit":         warned(`{{range 200000}}{{end}}`, "limit of 100,000 steps"),
		"Unparsed":           warned(`{{.credentials.a`, "unclosed action"),
		"Immutable":          warned("immutable: true\nstringData: {a: b}", "the field immutable is ignored"),
		"TokenType":          warned("type: bootstrap.kubernetes.io/token", "may not have the type bootstrap.kubernetes.io/token"),
		"ReservedLabel":      warned("metadata:\n  labels:\n    appstack.crossplane.io/a: b", "are reserved"),

		"EditedInstance":           updated("2", bindingWith(""), edited),
		"EditedInstanceInTemplate": updated("2", binding(`stringData: {a: {{.instance.plan}}}`), edited),
		"EditedInstanceNotShown":   updated("2", binding(`stringData: {a: {{.credentials.url}}}`)),
		"UpdatedFromASecret":       updated("1", bindingWith("")),
	})
}
