package main

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// parent is the first in its namespace.
type parent struct{ dynamic.ResourceInterface }

// newParent creates one of a shipped policy's kind.
func newParent(namespace, kind, spec string) parent {
	resource := schema.GroupVersionResource{Group: "apps.neap.dev", Version: "v1", Resource: strings.ToLower(kind) + "s"}
	p, object := parent{must(dynamic.NewForConfig(admin)).Resource(resource).Namespace(namespace)}, &unstructured.Unstructured{}
	check(object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":"apps.neap.dev/v1","kind":%q,"metadata":{"name":%q},"spec":%s}`,
		kind, name(0), spec)))
	must(p.Create(ctx, object, metav1.CreateOptions{}))
	return p
}

// condition is nil unless the parent has it for its present spec.
func (p parent) condition(name string) map[string]any {
	object := p.get()
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, each := range conditions {
		if found := each.(map[string]any); found["type"] == name && found["observedGeneration"] == object.GetGeneration() {
			return found
		}
	}
	return nil
}

func (p parent) get() *unstructured.Unstructured {
	return must(p.Get(ctx, name(0), metav1.GetOptions{}))
}

func (p parent) awaitReady() {
	awaitWithin(time.Hour, "the parent to be ready", func() bool { return p.condition("Ready")["status"] == "True" })
}
