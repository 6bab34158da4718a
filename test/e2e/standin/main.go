// Command standin takes the place of images that a machine with no registry cannot pull.
// With no argument it only waits, as a pod's sandbox or an application. With any, it also
// passes istiod's readiness probe.
package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if len(os.Args) > 1 {
		server := &http.Server{Addr: ":8080", ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
		go func() { _ = server.ListenAndServe() }()
	}
	<-ctx.Done()
}
