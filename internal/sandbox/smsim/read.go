package smsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	defaultPage = 50
	maxPage     = 200
)

// An item is something that can be listed.
type item struct {
	sequence       int
	fields, labels Labels
	encode         func() json.RawMessage
}

type catalogEntry struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	CatalogName string          `json:"catalog_name"`
	OfferingID  string          `json:"service_offering_id,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	DataCenter  *string         `json:"data_center"`
	Description string          `json:"description,omitempty"`
	Schemas     json.RawMessage `json:"schemas,omitempty"`
}

// items returns those that may match byLabel. It skips other objects early, since there may be many thousands.
func (a *Subaccount) items(r request, byLabel query) (all []item, fields []string) {
	add := func(e catalogEntry, dataCenter string) {
		e.CatalogName = e.Name
		all = append(all, item{
			sequence: len(all) + 1,
			fields:   Labels{"id": {e.ID}, "name": {e.Name}, "catalog_name": {e.Name}, "service_offering_id": {e.OfferingID}, "data_center": {dataCenter}},
			encode:   func() json.RawMessage { return respond(0, e).body },
		})
	}
	switch r.collection {
	case Offerings:
		for _, o := range a.conditions.Offerings {
			e := catalogEntry{ID: o.id(), Name: o.Name, Tags: o.Tags}
			if o.DataCenter != "" {
				e.DataCenter = &o.DataCenter
			}
			add(e, o.DataCenter)
		}
		if a.conditions.NoDataCenters {
			return all, []string{"id", "name", "catalog_name"}
		}
		return all, []string{"id", "name", "catalog_name", "data_center"}
	case Plans:
		for _, o := range a.conditions.Offerings {
			for _, plan := range o.Plans {
				add(catalogEntry{ID: o.PlanID(plan), Name: plan, OfferingID: o.id(), Description: o.Description, Schemas: o.Schemas}, "")
			}
		}
		return all, []string{"id", "name", "catalog_name", "service_offering_id"}
	}

	attach := r.URL.Query().Get("attach_last_operations") == "true" && !a.conditions.BareLists
	listed := a.objects
	if a.stale != nil {
		listed = a.stale
	}
	now := time.Now()
	for _, o := range where(listed, func(o *Object) bool {
		hidden := now.Sub(o.CreatedAt) < a.conditions.ListLag || now.Before(o.hiddenUntil)
		return o.collection == r.collection && !hidden && byLabel.matches(o.Labels)
	}) {
		all = append(all, item{
			sequence: o.sequence,
			fields:   Labels{"id": {o.ID}, "name": {o.Name}, "service_plan_id": {o.PlanID}, "service_instance_id": {o.InstanceID}},
			labels:   o.Labels,
			encode: func() json.RawMessage {
				shown := *o
				if !attach {
					shown.LastOperation = nil
				}
				return respond(0, shown).body
			},
		})
	}
	if r.collection == Instances {
		return all, []string{"id", "name", "service_plan_id"}
	}
	return all, []string{"id", "name", "service_instance_id"}
}

func list(r request) reply {
	params := r.URL.Query()
	size, sizeErr := strconv.Atoi(cmp.Or(params.Get("max_items"), strconv.Itoa(defaultPage)))
	after, tokenErr := strconv.Atoi(cmp.Or(params.Get("token"), "0"))
	byField, fieldErr := parseQuery(params.Get("fieldQuery"))
	byLabel, labelErr := parseQuery(params.Get("labelQuery"))
	all, fields := r.account.items(r, byLabel)
	switch err := cmp.Or(fieldErr, labelErr); {
	case sizeErr != nil || size < 0:
		return refuse(http.StatusBadRequest, "InvalidMaxItems", "max_items must be a positive number")
	case tokenErr != nil:
		return refuse(http.StatusBadRequest, "TokenInvalid", "invalid token")
	case err != nil:
		return badRequest("%v", err)
	case byField.unknown(fields...) != "":
		return badRequest("unsupported field query key: %s", byField.unknown(fields...))
	}

	all = slices.DeleteFunc(all, func(i item) bool { return !byField.matches(i.fields) || !byLabel.matches(i.labels) })
	page := struct {
		Total int               `json:"num_items"`
		Items []json.RawMessage `json:"items"`
		Token string            `json:"token,omitempty"`
	}{Total: len(all), Items: []json.RawMessage{}}
	all = slices.DeleteFunc(all, func(i item) bool { return i.sequence <= after })
	size = min(size, cmp.Or(r.account.conditions.PageSize, maxPage))
	if len(all) > size {
		all = all[:size]
		if size > 0 {
			page.Token = strconv.Itoa(all[size-1].sequence)
		}
	}
	for _, i := range all {
		page.Items = append(page.Items, i.encode())
	}
	return respond(http.StatusOK, page)
}

// object returns nil if the request's object does not exist.
func (r request) object() *Object {
	if o := r.account.objects[r.id]; o != nil && o.collection == r.collection {
		return o
	}
	return nil
}

func get(r request) reply {
	if o := r.object(); o != nil {
		return respond(http.StatusOK, o)
	}
	return notFound()
}

func getOperation(r request) reply {
	if op := r.account.operations[r.id+"/"+r.PathValue("op")]; op != nil {
		return respond(http.StatusOK, op)
	}
	return notFound()
}

func getParameters(r request) reply {
	o := r.object()
	if o == nil {
		return notFound()
	}
	if o.ReferencedID != "" {
		return respond(http.StatusOK, reference{ID: o.ReferencedID})
	}
	if offering, _ := r.account.offeringOf(o.PlanID); !offering.Retrievable {
		return badRequest("this operation is not supported")
	}
	return reply{status: http.StatusOK, body: []byte(cmp.Or(string(o.Parameters), "{}"))}
}
