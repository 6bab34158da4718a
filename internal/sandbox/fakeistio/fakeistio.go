// Package fakeistio is a small stand-in for an Istio release, written for this project. It
// lets the sandbox and the tests install a mesh with no download. Its objects have the names
// that Istio's have, but only meshsim can run them.
package fakeistio

import (
	"archive/tar"
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"testing/fstest"
)

//go:embed files
var files embed.FS

// templates has the template of each chart, by the chart's folder in a release.
var templates = map[string]string{
	"base":                          "base.yaml",
	"istio-control/istio-discovery": "istiod.yaml",
	"istio-cni":                     "cni.yaml",
	"ztunnel":                       "ztunnel.yaml",
	"gateways/istio-ingress":        "gateway.yaml",
	"gateways/istio-egress":         "gateway.yaml",
}

// Archive returns the release as a tar archive. Versions differ in their images and labels,
// and from 1.30 in a field of a CRD.
func Archive(version string) ([]byte, error) {
	release := fstest.MapFS{}
	// sources has the embedded file for each file of the release.
	sources := map[string]string{}
	for folder, template := range templates {
		chart := "manifests/charts/" + folder
		metadata := fmt.Appendf(nil, "{apiVersion: v2, name: %s, version: %q}", path.Base(folder), version)
		release[chart+"/Chart.yaml"] = &fstest.MapFile{Data: metadata}
		sources[chart+"/values.yaml"] = "files/values.yaml"
		sources[chart+"/templates/_helpers.tpl"] = "files/templates/helpers.tpl"
		sources[chart+"/templates/"+template] = "files/templates/" + template
	}
	profiles, err := fs.Glob(files, "files/profiles/*")
	if err != nil {
		return nil, err
	}
	for _, profile := range profiles {
		sources["manifests/profiles/"+path.Base(profile)] = profile
	}
	for name, source := range sources {
		content, err := files.ReadFile(source)
		if err != nil {
			return nil, err
		}
		release[name] = &fstest.MapFile{Data: content}
	}

	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	if err := archive.AddFS(release); err != nil {
		return nil, err
	}
	err = archive.Close()
	return packed.Bytes(), err
}
