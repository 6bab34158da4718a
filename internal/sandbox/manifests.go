package sandbox

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Decode returns the objects of a YAML stream.
func Decode(manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		u := &unstructured.Unstructured{}
		err := decoder.Decode(u)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, errors.Wrap(err, "cannot decode a manifest")
		}
		if len(u.Object) > 0 {
			objects = append(objects, u)
		}
	}
}

// Load returns the objects of every YAML file in fsys.
func Load(fsys fs.FS) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	err := fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" {
			return err
		}
		manifest, err := fs.ReadFile(fsys, name)
		if err != nil {
			return err
		}
		objects, err := Decode(manifest)
		all = append(all, objects...)
		return errors.WithMessage(err, name)
	})
	return all, err
}

// Apply applies objects as kubectl would, refusing unknown fields. It also
// creates their namespaces.
func Apply(ctx context.Context, c client.Client, objects ...*unstructured.Unstructured) error {
	for _, u := range objects {
		if err := ensureNamespace(ctx, c, u.GetNamespace()); err != nil {
			return err
		}
		body, err := u.MarshalJSON()
		if err != nil {
			return errors.Wrap(err, "cannot encode a manifest")
		}
		// The field manager is kubectl's, so that the user's own applies do not conflict.
		err = c.Patch(ctx, u.DeepCopy(), client.RawPatch(types.ApplyPatchType, body),
			client.FieldOwner("kubectl"), client.ForceOwnership, client.FieldValidation(metav1.FieldValidationStrict))
		if err != nil {
			return errors.Wrapf(err, "cannot apply %s %s", u.GetKind(), u.GetName())
		}
	}
	return nil
}

func ensureNamespace(ctx context.Context, c client.Client, name string) error {
	if name == "" {
		return nil
	}
	err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return errors.Wrapf(client.IgnoreAlreadyExists(err), "cannot create namespace %s", name)
}
