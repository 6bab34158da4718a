package aws

import (
	"net/http"

	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// explainAgent describes a failure to get credentials from EKS's Pod Identity agent. It uses
// only the status, since the agent's replies are plain text that can hold a request ID.
func explainAgent(err error) error {
	return explained{errors.WithMessage(classifyAgent(err), "cannot get AWS credentials from the Pod Identity agent")}
}

func classifyAgent(err error) error {
	var unsent *smithyhttp.RequestSendError
	if errors.As(err, &unsent) {
		return errors.New("it does not answer; check that the add-on eks-pod-identity-agent runs on the provider's node")
	}
	var reply interface{ HTTPStatusCode() int }
	if !errors.As(err, &reply) {
		return fault.Invalidf("the pod's token or the agent's reply cannot be read; check the AWS_CONTAINER_* variables of the provider's pod")
	}
	switch status := reply.HTTPStatusCode(); {
	case status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests:
		return fault.Throttledf(0, "it is busy (HTTP %d); if that lasts, check its log on the provider's node", status)
	case status == http.StatusBadRequest:
		return fault.Invalidf("it refused (HTTP %d); let the role's trust policy allow pods.eks.amazonaws.com both sts:AssumeRole and sts:TagSession", status)
	case status < http.StatusInternalServerError:
		return fault.Invalidf("it refused (HTTP %d); check the Pod Identity association of the provider's ServiceAccount, and the agent's log", status)
	default:
		return errors.Errorf("it failed (HTTP %d); check its log on the provider's node", status)
	}
}
