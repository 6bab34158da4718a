package kube

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/pkg/errors"
	authenticationv1 "k8s.io/api/authentication/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	selfReviewPath = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
	selfReview     = `{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`
)

// Expires returns when the kubeconfig's certificate or token ends, or the zero time.
func (c *Cluster) Expires() time.Time { return c.expires }

// Identity asks the cluster whom the credentials stand for.
func (c *Cluster) Identity(ctx context.Context) (string, error) {
	api := c.discovery.RESTClient()
	body, err := api.Post().AbsPath(selfReviewPath).SetHeader("Content-Type", "application/json").Body([]byte(selfReview)).Do(ctx).Raw()
	if kerrors.IsNotFound(err) || kerrors.IsForbidden(err) {
		// The review came with Kubernetes 1.28. Discovery too needs a login, but names no user.
		err = api.Get().AbsPath("/api").Do(ctx).Error()
		return "a user of " + c.Account, c.explainLogin(err)
	}
	if err != nil {
		return "", c.explainLogin(err)
	}
	var review authenticationv1.SelfSubjectReview
	if json.Unmarshal(body, &review) != nil || review.Status.UserInfo.Username == "" {
		return "", Namespace{Cluster: c}.foreignReply()
	}
	return outbound.Quote(ctx, review.Status.UserInfo.Username, c.loginSecrets...) + " at " + c.Account, nil
}

// explainLogin goes by the HTTP status alone, so it quotes nothing that the server sent.
func (c *Cluster) explainLogin(err error) error {
	if err == nil {
		return nil
	}
	status := new(kerrors.StatusError)
	if !errors.As(err, &status) {
		return errors.WithMessagef(outbound.Explain(err), "cannot reach the cluster %s", c.Account)
	}
	code := status.ErrStatus.Code
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		return c.rejection()
	}
	return errors.Errorf("the cluster %s answered with HTTP %d", c.Account, code)
}

func (c *Cluster) rejection() error {
	return fault.AboutCredentials(fault.Invalidf("the cluster %s does not accept the credentials; renew the kubeconfig", c.Account))
}
