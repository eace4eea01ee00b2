package main

import (
	"fmt"
	"log"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

const image = "example.com/app:1"

func name(i int) string { return fmt.Sprintf("bench-%05d", i) }

func value(i int, round string) string {
	return (fmt.Sprintf("%s-%d-", round, i) + strings.Repeat("x", 50))[:50]
}

// fleet is the parents of one kind in one namespace, numbered from 0.
type fleet struct {
	namespace, kind string
	size            int
	parents         dynamic.ResourceInterface
}

func newFleet(namespace, kind, plural string, size int) fleet {
	resource := schema.GroupVersionResource{Group: "bench.neap.dev", Version: "v1", Resource: plural}
	return fleet{namespace, kind, size, must(dynamic.NewForConfig(admin)).Resource(resource).Namespace(namespace)}
}

func (f fleet) add(name string, labels map[string]any, value string) {
	must(f.parents.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "bench.neap.dev/v1", "kind": f.kind,
		"metadata": map[string]any{"name": name, "labels": labels},
		"spec":     map[string]any{"image": image, "value": value},
	}}, metav1.CreateOptions{}))
}

func (f fleet) create() {
	inParallel(f.size, func(i int) { f.add(name(i), nil, value(i, "first")) })
}

func (f fleet) edit(name, value string) {
	patch := fmt.Appendf(nil, `{"spec":{"value":%q}}`, value)
	must(f.parents.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}))
}

// converge starts the controller and returns when every parent has a status.
func (f fleet) converge(argv []string) (subject, time.Duration) {
	version := must(f.parents.List(ctx, metav1.ListOptions{Limit: 1})).GetResourceVersion()
	started, done := time.Now(), map[string]bool{}
	controller := start(argv)
	for len(done) < f.size {
		watch := must(f.parents.Watch(ctx, metav1.ListOptions{ResourceVersion: version, TimeoutSeconds: new(int64(120))}))
		before := len(done)
		for event := range watch.ResultChan() {
			bench := event.Object.(*unstructured.Unstructured)
			version = bench.GetResourceVersion()
			if observed, _, _ := unstructured.NestedInt64(bench.Object, "status", "observedGeneration"); observed > 0 {
				done[bench.GetName()] = true
			}
			if len(done) == f.size {
				break
			}
		}
		watch.Stop()
		if len(done) == before {
			log.Fatalf("stuck at %d of %d parents: see %s.log", before, f.size, *subjectConfig)
		}
	}
	return controller, time.Since(started)
}

func (f fleet) verify() {
	right, all := map[string]int{}, metav1.ListOptions{}
	note := func(object metav1.Object, ok bool) {
		if owner := metav1.GetControllerOf(object); ok && owner != nil && owner.Name == object.GetName() {
			right[object.GetName()]++
		}
	}
	for _, config := range must(client.CoreV1().ConfigMaps(f.namespace).List(ctx, all)).Items {
		var i int
		_, _ = fmt.Sscanf(config.Name, "bench-%d", &i)
		ok := len(config.Data) == 11
		for _, text := range config.Data {
			ok = ok && text == value(i, "first")
		}
		note(&config, ok)
	}
	for _, service := range must(client.CoreV1().Services(f.namespace).List(ctx, all)).Items {
		note(&service, service.Spec.ClusterIP == "None" && service.Spec.Selector["app"] == service.Name)
	}
	for _, deployment := range must(client.AppsV1().Deployments(f.namespace).List(ctx, all)).Items {
		note(&deployment, *deployment.Spec.Replicas == 0 && deployment.Spec.Template.Spec.Containers[0].Image == image)
	}
	for i := range f.size {
		if right[name(i)] != 3 {
			log.Fatalf("%s has %d right children of 3", name(i), right[name(i)])
		}
	}
}
