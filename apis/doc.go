// Package apis holds the provider's Kubernetes types and their validation.
package apis

//go:generate go tool controller-gen object crd paths=./... output:crd:dir=../package/crds
//go:generate go tool angryjet generate-methodsets ./...
