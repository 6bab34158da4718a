// Command caller is an application that reads an Association's Secret once, from its
// environment, and calls the search cluster in a loop. It reports each call to REPORT_URL,
// because a pod's log goes with the pod.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	interval = 100 * time.Millisecond
	timeout  = 10 * time.Second
	// drain is how long the calls go on after SIGTERM, as in a server that finishes its requests.
	drain = 2 * time.Second
)

func main() {
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	drained := make(chan struct{})
	context.AfterFunc(terminated, func() {
		time.Sleep(drain)
		close(drained)
	})

	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM([]byte(os.Getenv("ca.crt")))
	client := &http.Client{Timeout: timeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}}}
	for {
		report(client, call(client))
		select {
		case <-drained:
			return
		case <-time.After(interval):
		}
	}
}

// call returns the status of the reply, or why there is none.
func call(client *http.Client) string {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, os.Getenv("url"), nil) //nolint:gosec // The test gives the address.
	if err != nil {
		return err.Error()
	}
	request.SetBasicAuth(os.Getenv("username"), os.Getenv("password"))
	status, err := send(client, request)
	if err != nil {
		return err.Error()
	}
	return strconv.Itoa(status)
}

// report tries until it succeeds, so that no refusal goes unseen.
func report(client *http.Client, outcome string) {
	query := url.Values{"pod": {os.Getenv("HOSTNAME")}, "user": {os.Getenv("username")}, "outcome": {outcome}}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, os.Getenv("REPORT_URL")+"?"+query.Encode(), nil) //nolint:gosec // The test gives the address.
	if err != nil {
		log.Fatal(err)
	}
	for {
		if _, err = send(client, request); err == nil {
			return
		}
		log.Print(err)
		time.Sleep(interval)
	}
}

func send(client *http.Client, request *http.Request) (status int, err error) {
	reply, err := client.Do(request) //nolint:gosec // The test gives the address.
	if err != nil {
		return 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	_, err = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode, err
}
