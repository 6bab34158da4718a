package main

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/cli/plan"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

var errNoSuchRelease = errors.New("does not exist; give a folder, an archive or a URL")

// releaseFlag says where Istio's releases come from.
type releaseFlag struct {
	Release string `placeholder:"DIR|ARCHIVE|URL" help:"The Istio release to take the charts from: a folder, an archive or a URL. In a URL, {version} stands for the Istio version. By default the release is downloaded from GitHub and cached."`
}

func (f releaseFlag) isURL() bool { return f.Release == "" || strings.Contains(f.Release, "://") }

// versioned reports whether the release comes from a URL that contains its version.
func (f releaseFlag) versioned() bool {
	return f.Release == "" || strings.Contains(f.Release, release.Placeholder)
}

func (f releaseFlag) downloads() *release.Cache {
	// The archive at a fixed URL may change, so it is not kept.
	if !f.versioned() {
		return &release.Cache{}
	}
	return &release.Cache{Folder: release.UserFolder()}
}

func (f releaseFlag) find(ctx context.Context, con console, downloads *release.Cache, pin release.Pin) (*release.Release, error) {
	if f.isURL() {
		rel, err := downloads.Wait(ctx, f.Release, pin)
		if err != nil && f.Release == "" {
			return nil, fmt.Errorf("%w\nWith no way to GitHub, give the release's folder, archive or mirror as --release", err)
		}
		return rel, err
	}

	rel, err := release.Open(f.Release)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--release %s %w", f.Release, errNoSuchRelease)
	}
	if err == nil {
		rel, err = rel.Satisfy(pin)
	}
	if err == nil && pin.SHA256 != "" && rel.SHA256 == "" {
		con.notef("warning: releaseSHA256 is not checked, since %s is a folder", f.Release)
	}
	return rel, errors.Wrapf(err, "cannot use %s", f.Release)
}

// orConfigs finds a release where the flag says, or without one where the provider would.
func (f releaseFlag) orConfigs(con console) plan.FindRelease {
	return func(ctx context.Context, releaseURL string, pin release.Pin) (*release.Release, error) {
		if f.Release == "" {
			return releaseFlag{releaseURL}.downloads().Wait(ctx, releaseURL, pin)
		}
		rel, err := f.find(ctx, con, f.downloads(), pin)
		if err != nil {
			// This drops the fault's class, since the provider does not look there.
			return nil, errors.New(err.Error())
		}
		return rel, nil
	}
}
