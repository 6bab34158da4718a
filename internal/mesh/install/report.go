package install

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// maxReport leaves room, within the 4096 bytes of a condition's message, to count what does not fit.
const maxReport = 3900

var (
	// installerKey matches the labels and annotations by which Helm and istioctl know their objects.
	installerKey = regexp.MustCompile(`^(app\.kubernetes\.io/(instance|managed-by|name|part-of|version)|helm\.sh/chart|meta\.helm\.sh/.*` +
		`|(install\.)?operator\.istio\.io/.*)$`)
	// identityPath matches the fields from which the identities in a mesh's certificates are made.
	identityPath = regexp.MustCompile(`^(spec\.template\.spec\.serviceAccountName|data\.mesh\.trustDomain)$`)
	selectorPath = regexp.MustCompile(`^webhooks\[[^]]*\]\.(namespace|object)Selector\b`)
)

// IsInstallerKey reports whether a label or an annotation only records how an object was installed.
func IsInstallerKey(key string) bool { return installerKey.MatchString(key) }

// changes are the differences of a mesh, sorted by what they can cost.
type changes struct {
	removals, restarts, identities, others drift.Report
	// helmReleases are those that Helm will forget.
	helmReleases []string
	// bookkeeping has an object once for each field of it that has no effect on the mesh.
	bookkeeping []Ref
	// bookkeepingDiffers says that some of those fields are rendered, and have another value.
	bookkeepingDiffers bool
}

func (c *changes) remove(ref Ref) { c.removals.Add(ref.String(), drift.None, "it") }

// reportFields records what applying an item would do to the fields of its live object.
func (p *planner) reportFields(it *item) {
	live := p.Objects[it.Ref]
	if live == nil || it.blocked != nil {
		return
	}
	differences := slices.Concat(it.differences, p.droppedFields(it))
	if render.IsDefaultInjector(it.Object) && !render.IsDefaultInjector(live) && !it.leftToOther() {
		// istioctl deactivates an injector by replacing all its selectors.
		differences = slices.DeleteFunc(differences, func(d Difference) bool { return selectorPath.MatchString(d.Path) })
		p.changes.others.Add(it.String(), "an active injector", "a deactivated one")
	}
	for _, d := range differences {
		p.changes.add(live, d)
	}
	if it.isWorkload() && slices.ContainsFunc(differences, Difference.changesPods) {
		p.changes.restarts = append(p.changes.restarts, it.String()+": its pods restart")
	}
	if release, ok := p.adoptedRelease(it.Ref); ok {
		p.changes.helmReleases = append(p.changes.helmReleases, release.Namespace+"/"+release.Name)
	}
}

// droppedFields returns what the item's apply removes. An observer plans no apply, so it asks
// whether the object has had this render.
func (p *planner) droppedFields(it *item) []Difference {
	live := p.Objects[it.Ref]
	if it.write != nil && it.write.Body != nil {
		return Dropped(it.write.Body.Object, live)
	}
	before, _ := p.record(it.Ref)
	if !p.Claim.ReadOnly || it.leftToOther() || before.Digest == it.digest {
		return nil
	}
	return Dropped(tree.Merge(p.mergeLive(it.Desired, before.Items).Object, before.Patch()), live)
}

// reportRemovals records the objects that managing the mesh would delete, for an observer.
func (p *planner) reportRemovals(items []*item) {
	for _, e := range p.Held() {
		if !p.renders(e.Ref) && e.Kind != kindCRD && p.Objects[e.Ref] != nil {
			p.changes.remove(e.Ref)
		}
	}
	for _, tag := range p.supersededTags(items) {
		p.changes.remove(RefOf(tag))
	}
}

// supersededTags returns the tags of istioctl that go once all the items are written.
func (p *planner) supersededTags(items []*item) []*object {
	if !slices.ContainsFunc(items, func(it *item) bool { return render.IsDefaultInjector(it.Object) && it.waitsFor == "" }) {
		return nil
	}
	return p.sorted(func(ref Ref) bool { return ref.isAlias() && !p.renders(ref) && p.supersedes(p.Objects[ref]) })
}

func (c *changes) add(live *object, d Difference) {
	ref := RefOf(live)
	if d.isBookkeeping(live) {
		c.bookkeeping = append(c.bookkeeping, ref)
		c.bookkeepingDiffers = c.bookkeepingDiffers || d.Want != nil
		return
	}
	for _, part := range d.withinText() {
		switch {
		case identityPath.MatchString(part.Path):
			part.report(&c.identities, ref)
			c.identities[len(c.identities)-1] += " (a change of identity)"
		case part.removes():
			part.report(&c.removals, ref)
		default:
			part.report(&c.others, ref)
		}
	}
}

func (d Difference) changesPods() bool { return strings.HasPrefix(d.Path, "spec.template.") }

func (d Difference) removes() bool {
	want, isList := d.Want.([]any)
	have, _ := d.Have.([]any)
	shortens := isList && len(want) < len(have)
	return d.Want == nil || shortens
}

func (d Difference) isBookkeeping(live *object) bool {
	ref := RefOf(live)
	if label, ok := strings.CutPrefix(d.Path, "metadata.labels."); ok {
		// istioctl puts its revision on every object, and istiod reads it only on these.
		readByIstiod := ref.isWebhook() || ref.isAlias()
		unreadRevision := label == render.LabelRevision && !readByIstiod
		// Users set this label too, for Prometheus to select by.
		namesRelease := label == "release" && (d.Have == nil || d.Have == helmReleaseOf(live).Name)
		return unreadRevision || namesRelease || IsInstallerKey(label)
	}
	if annotation, ok := strings.CutPrefix(d.Path, "metadata.annotations."); ok {
		return annotation == annotationHelmGateway || IsInstallerKey(annotation)
	}
	// istiod's chart keeps these copies of its values for people to read.
	return d.Path == "data.original-values" || d.Path == "data.merged-values"
}

// withinText splits a difference between two documents in a ConfigMap, such as the mesh's
// configuration, into those of their fields. It leaves any other difference whole.
func (d Difference) withinText() []Difference {
	if !strings.HasPrefix(d.Path, "data.") {
		return []Difference{d}
	}
	want := parseText(d.Want)
	have := parseText(d.Have)
	var fields comparison
	if want != nil && have != nil {
		fields.maps(d.Path, applyType{}, want, have, true)
	}
	fields = slices.DeleteFunc(fields, func(field Difference) bool { return reflect.DeepEqual(field.Want, field.Have) })
	if len(fields) == 0 {
		return []Difference{d}
	}
	return fields
}

// parseText returns nil unless a value is text that holds a map.
func parseText(value any) tree.Map {
	source, _ := value.(string)
	documents, err := tree.Parser{}.Parse(source)
	if err != nil || len(documents) != 1 {
		return nil
	}
	return documents[0].Map()
}

// report returns all the changes, with rest after the changed fields. If they do not fit in a
// message, it keeps the restarts and the changes of identity, and counts what it leaves out.
func (c *changes) report(rest drift.Report) drift.Report {
	others := slices.Concat(c.others, rest)
	count := len(c.removals) + len(c.restarts) + len(c.identities) + len(others)
	if count+len(c.helmReleases) == 0 && !c.bookkeepingDiffers {
		// Like the lack of an owner mark, istioctl's own labels are no drift.
		return nil
	}
	room := budget(maxReport)
	bookkeeping := room.take(c.describeBookkeeping())
	identities := room.take(c.identities)
	restarts := room.take(c.restarts)
	removals := room.take(c.removals)
	others = room.take(others)

	all := slices.Concat(removals, restarts, identities, others)
	if more := count - len(all); more > 0 {
		all = append(all, fmt.Sprintf("%d more changes, of which %d are removals", more, len(c.removals)-len(removals)))
	}
	return append(all, bookkeeping...)
}

func (c *changes) describeBookkeeping() drift.Report {
	var lines drift.Report
	if len(c.helmReleases) > 0 {
		lines = append(lines, "Helm forgets its releases "+strings.Join(sets.List(sets.New(c.helmReleases...)), ", "))
	}
	if len(c.bookkeeping) > 0 {
		lines = append(lines, fmt.Sprintf("bookkeeping, such as the installer's labels: %d fields of %d objects", len(c.bookkeeping), sets.New(c.bookkeeping...).Len()))
	}
	return lines
}

// A budget is the number of bytes that a message has left.
type budget int

// take returns the first lines that fit. Once a line has not fitted, no later one does.
func (b *budget) take(lines drift.Report) drift.Report {
	for i, line := range lines {
		*b -= budget(len(line) + len("; "))
		if *b < 0 {
			return lines[:i]
		}
	}
	return lines
}
