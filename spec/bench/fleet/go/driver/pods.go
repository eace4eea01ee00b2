package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// pods plays the kubelet, the volumes and the Pods of member sets, on a cluster without nodes.
type pods struct {
	namespace string
	reply     func(reply http.ResponseWriter, set, member int) // nil: an empty one
	exec      http.Handler
	sync.Mutex
	silent  int           // the sets below this number never answer
	delay   time.Duration // of the others' answers
	asked   map[string][]time.Time
	created map[string]time.Time
}

func (p *pods) locked(do func()) {
	p.Lock()
	defer p.Unlock()
	do()
}

// behave also forgets who has been asked.
func (p *pods) behave(silent int, delay time.Duration) {
	p.locked(func() { p.silent, p.delay, p.asked = silent, delay, map[string][]time.Time{} })
}

func (p *pods) run(pod *corev1.Pod) {
	p.locked(func() { p.created[pod.Name] = time.Now() })
	status := fmt.Appendf(nil, `{"status":{"phase":"Running","podIP":"192.0.2.1",
		"conditions":[{"type":"Ready","status":"True","lastTransitionTime":%[1]q}],
		"containerStatuses":[{"name":%[2]q,"ready":true,"state":{"running":{"startedAt":%[1]q}}}]}}`,
		time.Now().UTC().Format(time.RFC3339), pod.Spec.Containers[0].Name)
	must(client.CoreV1().Pods(p.namespace).Patch(ctx, pod.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status"))
}

func (p *pods) bind(claim *corev1.PersistentVolumeClaim) {
	size := claim.Spec.Resources.Requests.Storage()
	status := fmt.Appendf(nil, `{"status":{"phase":"Bound","capacity":{"storage":%q}}}`, size)
	claims := client.CoreV1().PersistentVolumeClaims(p.namespace)
	must(claims.Patch(ctx, claim.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status"))
}

func onAdd[T any](informer cache.SharedIndexInformer, do func(T)) {
	must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(added any) { go do(added.(T)) }}))
}

func (p *pods) runKubelet() {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(p.namespace))
	onAdd(factory.Core().V1().Pods().Informer(), p.run)
	onAdd(factory.Core().V1().PersistentVolumeClaims().Informer(), p.bind)
	factory.Start(ctx.Done())
}

func (p *pods) answer(reply http.ResponseWriter, request *http.Request, pod string, set, member int) {
	var answered <-chan time.Time
	p.locked(func() {
		if set >= p.silent {
			p.asked[pod] = append(p.asked[pod], time.Now())
			answered = time.After(p.delay)
		}
	})
	select {
	case <-answered:
		if p.reply != nil {
			p.reply(reply, set, member)
		}
	case <-request.Context().Done():
	}
}

// newPods also gives a kubeconfig for a server on loopback, which answers probes and passes on all else.
func newPods(namespace string) (p *pods, kubeconfig string) {
	p = &pods{namespace: namespace, created: map[string]time.Time{}}
	p.behave(0, 0)
	p.runKubelet()

	upstream := httputil.NewSingleHostReverseProxy(must(url.Parse(admin.Host)))
	upstream.Transport, upstream.ErrorLog = must(rest.TransportFor(admin)), log.New(io.Discard, "", 0)
	probe := regexp.MustCompile(`/pods/http:(bench-(\d+)-(\d+)):\d+/proxy/`)
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if found := probe.FindStringSubmatch(request.URL.Path); found != nil {
			p.answer(reply, request, found[1], must(strconv.Atoi(found[2])), must(strconv.Atoi(found[3])))
		} else if strings.HasSuffix(request.URL.Path, "/exec") && p.exec != nil {
			p.exec.ServeHTTP(reply, request)
		} else {
			upstream.ServeHTTP(reply, request)
		}
	}))

	kubeconfig = fmt.Sprint(*subjectConfig, "-", namespace)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	check(clientcmd.WriteToFile(api.Config{
		CurrentContext: "pods",
		Contexts:       map[string]*api.Context{"pods": {Cluster: "pods"}},
		Clusters:       map[string]*api.Cluster{"pods": {Server: server.URL, CertificateAuthorityData: ca}},
	}, kubeconfig))
	return p, kubeconfig
}
