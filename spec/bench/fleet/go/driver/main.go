// Runs one scenario on a control plane: `driver FLAGS SCENARIO COMMAND...`.
package main

import (
	"context"
	"flag"
	"log"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

var (
	parents       = flag.Int("parents", 1000, "how many parents; the other sizes follow from it")
	edits         = flag.Int("edits", 500, "how many edits to time in each round")
	adminConfig   = flag.String("admin", "", "the driver's kubeconfig")
	subjectConfig = flag.String("subject", "", "the controller's kubeconfig, for the user \"subject\"")
	auditLog      = flag.String("audit", "", "the API server's audit log")
	policies      = flag.String("policies", "", "the folder of the policies")
)

// The command of `compare` starts a controller. That of the others is the program neap.
var scenarios = map[string]func(command []string){
	"compare": compare, "probes": probes, "sharing": sharing, "unrelated": unrelated, "noisy": noisy,
	"postgres": postgres, "many-postgres": manyPostgres, "large-set": largeSet, "latency": latency,
	"large-kafka": largeKafka, "many-nodes": manyNodes, "selector": selector,
}

var (
	ctx        = context.Background()
	admin      *rest.Config
	client     *kubernetes.Clientset
	namespaces []string
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func inParallel(count int, do func(i int)) {
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := worker; i < count; i += 8 {
				do(i)
			}
		})
	}
	group.Wait()
}

func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

// newNamespace makes one that is deleted when the scenario ends.
func newNamespace() string {
	wanted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	made := must(client.CoreV1().Namespaces().Create(ctx, wanted, metav1.CreateOptions{}))
	namespaces = append(namespaces, made.Name)
	return made.Name
}

func main() {
	flag.Parse()
	scenario := scenarios[flag.Arg(0)]
	if scenario == nil || flag.NArg() < 2 {
		log.Fatal("usage: driver FLAGS SCENARIO COMMAND...")
	}
	admin = must(clientcmd.BuildConfigFromFlags("", *adminConfig))
	admin.QPS = -1
	client = must(kubernetes.NewForConfig(admin))
	scenario(flag.Args()[1:])
	for _, namespace := range namespaces {
		check(client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}))
	}
}
