// The benchmark's workload as a careful engineer would write it on controller-runtime: no rate limit, eight
// workers, a label-filtered cache without managedFields or deep copies, and no write when the cache matches.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

var managed = map[string]string{"app.kubernetes.io/managed-by": "bench"}

type reconciler struct{ client.Client }

// ensure applies `desired` unless the cached object exists and `matches`.
func (r reconciler) ensure(ctx context.Context, key client.ObjectKey, cached client.Object, matches func() bool,
	desired runtime.ApplyConfiguration) error {
	err := r.Get(ctx, key, cached)
	if client.IgnoreNotFound(err) != nil || err == nil && matches() {
		return err
	}
	return r.Apply(ctx, desired, client.FieldOwner("bench"), client.ForceOwnership)
}

func (r reconciler) children(ctx context.Context, key client.ObjectKey, bench *Bench) error {
	owner := metaapply.OwnerReference().WithAPIVersion(groupVersion.String()).WithKind("Bench").
		WithName(bench.Name).WithUID(bench.UID).WithController(true).WithBlockOwnerDeletion(true)
	pods := map[string]string{"app": bench.Name}

	data := make(map[string]string, 11)
	for i := range 11 {
		data[fmt.Sprintf("key-%d", i)] = bench.Spec.Value
	}
	var config corev1.ConfigMap
	if err := r.ensure(ctx, key, &config, func() bool { return maps.Equal(config.Data, data) },
		coreapply.ConfigMap(key.Name, key.Namespace).WithLabels(managed).WithOwnerReferences(owner).
			WithData(data)); err != nil {
		return err
	}

	var service corev1.Service
	if err := r.ensure(ctx, key, &service, func() bool {
		return maps.Equal(service.Spec.Selector, pods) && len(service.Spec.Ports) == 1 && service.Spec.Ports[0].Port == 80
	}, coreapply.Service(key.Name, key.Namespace).WithLabels(managed).WithOwnerReferences(owner).
		WithSpec(coreapply.ServiceSpec().WithClusterIP("None").WithSelector(pods).
			WithPorts(coreapply.ServicePort().WithPort(80)))); err != nil {
		return err
	}

	var deployment appsv1.Deployment
	return r.ensure(ctx, key, &deployment, func() bool {
		return *deployment.Spec.Replicas == 0 && deployment.Spec.Template.Spec.Containers[0].Image == bench.Spec.Image
	}, appsapply.Deployment(key.Name, key.Namespace).WithLabels(managed).WithOwnerReferences(owner).
		WithSpec(appsapply.DeploymentSpec().WithReplicas(0).
			WithSelector(metaapply.LabelSelector().WithMatchLabels(pods)).
			WithTemplate(coreapply.PodTemplateSpec().WithLabels(pods).WithSpec(coreapply.PodSpec().
				WithContainers(coreapply.Container().WithName("app").WithImage(bench.Spec.Image))))))
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var bench Bench
	if err := r.Get(ctx, request.NamespacedName, &bench); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.children(ctx, request.NamespacedName, &bench); err != nil {
		return ctrl.Result{}, err
	}
	if bench.Status.ObservedGeneration == bench.Generation {
		return ctrl.Result{}, nil
	}
	updated := bench.DeepCopy()
	updated.Status.ObservedGeneration = bench.Generation
	meta.SetStatusCondition(&updated.Status.Conditions, metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "Ready", ObservedGeneration: bench.Generation,
	})
	return ctrl.Result{}, r.Status().Patch(ctx, updated, client.MergeFrom(&bench))
}

func run() error {
	ctrl.SetLogger(zap.New())
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(groupVersion, &Bench{}, &BenchList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	builtin := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme)
	if err := builtin.AddToScheme(scheme); err != nil {
		return err
	}

	config := ctrl.GetConfigOrDie()
	config.QPS = -1
	ours := cache.ByObject{Label: labels.SelectorFromSet(managed)}
	var namespaces map[string]cache.Config // the only argument, or all
	if len(os.Args) > 1 {
		namespaces = map[string]cache.Config{os.Args[1]: {}}
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: server.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultNamespaces:            namespaces,
			DefaultTransform:             cache.TransformStripManagedFields(),
			DefaultUnsafeDisableDeepCopy: ptr.To(true),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.ConfigMap{}: ours, &corev1.Service{}: ours, &appsv1.Deployment{}: ours,
			},
		},
	})
	if err != nil {
		return err
	}

	// The echo of a create needs no pass; with a lagging cache it would only repeat the writes.
	changes := builder.WithPredicates(predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }})
	if err := ctrl.NewControllerManagedBy(manager).
		For(&Bench{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}, changes).Owns(&corev1.Service{}, changes).Owns(&appsv1.Deployment{}, changes).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(reconciler{manager.GetClient()}); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
