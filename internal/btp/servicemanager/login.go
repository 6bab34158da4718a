package servicemanager

import (
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
)

// annotateOperation records an object's last operation on the resource, for MayChangeLogin.
func (c *ResourceClient) annotateOperation(o *Object) {
	if op := o.LastOperation; op != nil && op.ID != "" {
		meta.AddAnnotations(c.mg, map[string]string{btpv1alpha1.AnnotationOperation: o.ID + "/operations/" + op.ID})
	}
}

// MayChangeLogin reports whether a resource may go on with this login, which sees none of its
// objects. That is so if each of its creates was refused, if they got no answer and the login is
// for the same zone, or if the login sees its last operation.
func (c *ResourceClient) MayChangeLogin(ctx context.Context) (bool, error) {
	annotations := c.mg.GetAnnotations()
	neverAccepted := meta.GetExternalName(c.mg) == ""
	refused := annotations[btpv1alpha1.AnnotationCreateSent] == "" && !meta.GetExternalCreateFailed(c.mg).IsZero()
	zone := c.client.tokens.zone()
	sameZone := zone != "" && zone == annotations[btpv1alpha1.AnnotationZone]
	if neverAccepted && (refused || sameZone) {
		return true, nil
	}

	path := annotations[btpv1alpha1.AnnotationOperation]
	objectID, operationID, _ := strings.Cut(path, "/operations/")
	if !validID.MatchString(objectID) || !validID.MatchString(operationID) {
		return false, nil
	}
	op, err := get[Operation](ctx, c.client, "Get operation", c.path+"/"+path, nil)
	if errors.Is(err, errNotFound) {
		return false, nil
	}
	return err == nil && op.ID == operationID, err
}
