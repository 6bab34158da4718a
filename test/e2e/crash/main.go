// Command crash ends the Go program that is the first process of its container, with no
// chance to clean up. A pod's deletion would let it shut down in order.
package main

import (
	"log"
	"os"
	"syscall"
)

func main() {
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		log.Fatal("run this only in a pod, with kubectl debug --target")
	}
	first, err := os.FindProcess(1)
	if err != nil {
		log.Fatal(err)
	}
	// The kernel shields a first process from SIGKILL. On SIGQUIT, Go's runtime exits at once.
	if err := first.Signal(syscall.SIGQUIT); err != nil {
		log.Fatal(err)
	}
}
