// What the scenarios of spec/bench/scale share. Each measures neap without and with some burden.

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func heading(title, without, with string) {
	fmt.Printf("\n| %s | %s | %s | Ratio |\n| --- | --- | --- | --- |\n", title, without, with)
}

func rounded(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func row(figure string, without, with float64) {
	fmt.Printf("| %s | %s | %s | %.2f |\n", figure, rounded(without), rounded(with), with/without)
}

// spread is a row of medians, each with its range.
func spread(figure string, without, with []float64) {
	cell := func(values []float64) string {
		return fmt.Sprintf("%s (%s to %s)", rounded(percentile(values, 50)), rounded(slices.Min(values)), rounded(slices.Max(values)))
	}
	fmt.Printf("| %s | %s | %s | %.2f |\n", figure, cell(without), cell(with), percentile(with, 50)/percentile(without, 50))
}

// timed gives seconds.
func timed(do func()) float64 {
	started := time.Now()
	do()
	return time.Since(started).Seconds()
}

func await(what string, done func() bool) { awaitWithin(3*time.Minute, what, done) }

func awaitWithin(limit time.Duration, what string, done func() bool) {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Fatalf("timed out waiting for %s: see %s.log", what, *subjectConfig)
		}
	}
}

// install applies the policies' CRDs, and waits until they are served.
func install(neap string, paths ...string) {
	crds := must(exec.Command(neap, append([]string{"manifests", "--crds"}, paths...)...).Output())
	for _, verb := range [][]string{{"apply"}, {"wait", "--for=condition=Established"}} {
		kubectl := exec.Command("kubectl", append(verb, "--kubeconfig", *adminConfig, "-f", "-")...)
		kubectl.Stdin, kubectl.Stderr = bytes.NewReader(crds), os.Stderr
		check(kubectl.Run())
	}
}

// variant writes the Bench policy, with each old text replaced by the new one after it, and returns the path.
func variant(name string, oldNew ...string) string {
	source := string(must(os.ReadFile(filepath.Join(*policies, "policy.lua"))))
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(source, oldNew[i]) {
			log.Fatalf("the policy no longer has %s", oldNew[i])
		}
	}
	path := fmt.Sprintf("%s-%s.lua", *subjectConfig, name)
	check(os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(source)), 0o600))
	return path
}

func serve(neap, namespace string, arguments ...string) []string {
	return append([]string{neap, "run", "--namespace", namespace}, arguments...)
}
