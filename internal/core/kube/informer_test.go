package kube

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

func TestSecretsAreTrimmedPageByPage(t *testing.T) {
	const secrets = 1000
	var last *metav1.PartialObjectMetadataList
	server := &toolscache.ListWatch{
		WatchFuncWithContext: func(_ context.Context, o metav1.ListOptions) (watch.Interface, error) {
			if o.SendInitialEvents != nil {
				return nil, errors.New("this server cannot stream a list")
			}
			return watch.NewFake(), nil
		},
		ListWithContextFunc: func(_ context.Context, o metav1.ListOptions) (runtime.Object, error) {
			if o.ResourceVersion != "" || o.Limit == 0 || o.Limit > metadataPage {
				t.Errorf("%+v asks for more than a page", o)
			}
			if last != nil && last.Items[0].Annotations != nil {
				t.Error("a page is asked for before the last one is trimmed")
			}
			first, _ := strconv.Atoi(o.Continue)
			last = &metav1.PartialObjectMetadataList{}
			for i := first; i < first+metadataPage; i++ {
				last.Items = append(last.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), Annotations: map[string]string{"data": "secret"}}})
			}
			if first+metadataPage < secrets {
				last.Continue = fmt.Sprint(first + metadataPage)
			}
			return last, nil
		},
	}
	informer := NewInformer(server, SecretMetadata(), 0, nil)
	go informer.RunWithContext(t.Context())
	toolscache.WaitForCacheSync(t.Context().Done(), informer.HasSynced)
	if got := len(informer.GetStore().ListKeys()); got != secrets {
		t.Errorf("want %d Secrets, got %d", secrets, got)
	}
}

func TestAPageHoldsWhatTheTransformReturns(t *testing.T) {
	server := &toolscache.ListWatch{ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
		return &metav1.PartialObjectMetadataList{Items: []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: "whole"}}}}, nil
	}}
	outline := func(any) (any, error) {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "outline"}}, nil
	}
	page, err := toolscache.ToListerWithContext(Paged(server, 1, outline)).ListWithContext(t.Context(), metav1.ListOptions{})
	list, ok := page.(*metav1.PartialObjectMetadataList)
	if err != nil || !ok || len(list.Items) != 1 || list.Items[0].Name != "outline" {
		t.Errorf("want the outline, got %v, %v", page, err)
	}
}
