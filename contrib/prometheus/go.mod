module github.com/takt/takt/contrib/prometheus

go 1.26.0

require (
	github.com/prometheus/client_golang v1.11.1 // the oldest without CVE-2022-21698
	github.com/prometheus/common v0.26.0
	github.com/takt/takt v0.0.0-20270102091659-c39bedf6b538
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.1.1 // indirect
	github.com/golang/protobuf v1.5.0 // indirect
	github.com/matttproud/golang_protobuf_extensions v1.0.1 // indirect
	github.com/prometheus/client_model v0.2.0 // indirect
	github.com/prometheus/procfs v0.6.0 // indirect
	golang.org/x/sys v0.44.0 // indirect
	google.golang.org/protobuf v1.33.0 // indirect; the oldest with no known advisory
)

// For work in the checkout. A user's build ignores it, and fetches the commit that is
// required above. Raise that when this module needs newer names.
replace github.com/takt/takt => ../..
