package harness

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// An ArgoHealth is Argo CD's verdict on a resource.
type ArgoHealth string

// The verdicts that Argo CD gives a kind under crossplane.io.
const (
	Healthy     ArgoHealth = "Healthy"
	Progressing ArgoHealth = "Progressing"
	Degraded    ArgoHealth = "Degraded"
)

// Verdicts are what GitOps tools make of a resource. Flux and Helm use kstatus.
type Verdicts struct {
	Kstatus status.Status
	Argo    ArgoHealth
}

// Judge asks the real kstatus library, and applies Argo CD's rules.
func Judge(u *unstructured.Unstructured) Verdicts {
	verdicts := Verdicts{Kstatus: status.UnknownStatus, Argo: judgeAsArgo(u)}
	if result, err := status.Compute(u); err == nil {
		verdicts.Kstatus = result.Status
	}
	return verdicts
}

// judgeAsArgo stops at the first condition that decides, as Argo CD does.
func judgeAsArgo(u *unstructured.Unstructured) ArgoHealth {
	if u.Object["status"] == nil {
		return Healthy
	}
	object, _ := status.GetObjectWithConditions(u.Object)
	for _, c := range object.Status.Conditions {
		switch {
		case c.Type == "Synced" && c.Status == "False":
			return Degraded
		case c.Type == "Ready" && c.Status == "True":
			return Healthy
		}
	}
	return Progressing
}
