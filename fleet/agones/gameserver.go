package agones

import (
	"net"
	"strconv"
)

// gameServer is the part of the GameServer resource that the adapter reads. Unlike the sidecar's
// own view of a counter, it has only what the cluster has recorded.
type gameServer struct {
	Meta struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
		DeletedAt   int64             `json:"deletion_timestamp,string"`
	} `json:"object_meta"`
	Status struct {
		State     string `json:"state"`
		Address   string `json:"address"`
		Addresses []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses"`
		Ports []struct {
			Port int `json:"port"`
		} `json:"ports"`
		Counters map[string]counter `json:"counters"`
	} `json:"status"`
}

// The states of a GameServer.
const (
	scheduled    = "Scheduled"
	requestReady = "RequestReady"
	ready        = "Ready"
	allocated    = "Allocated"
	shutdown     = "Shutdown"
)

const (
	drainLabel              = "takt/drain"
	lastAllocatedAnnotation = "agones.dev/last-allocated"
)

// toldToGo reports whether the server should drain. A server that is being deleted learns so here, before its SIGTERM.
// An Allocated server that an update has outdated gets no SIGTERM, but only the label from its Fleet's allocationOverflow.
func (g *gameServer) toldToGo() bool {
	return g.Meta.Labels[drainLabel] == "true" || g.Meta.DeletedAt != 0 || g.Status.State == shutdown
}

// address returns "" until the server has both a host and a port.
func (g *gameServer) address() string {
	host := g.host()
	if host == "" || len(g.Status.Ports) == 0 {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(g.Status.Ports[0].Port))
}

// host prefers the node's IP address to its name, which Agones puts first. On EKS, the public name resolves to a private address inside a pod.
func (g *gameServer) host() string {
	for _, preferred := range []string{"ExternalIP", "ExternalDNS", "InternalIP"} {
		for _, node := range g.Status.Addresses {
			if node.Type == preferred && node.Address != "" {
				return node.Address
			}
		}
	}
	return g.Status.Address
}
