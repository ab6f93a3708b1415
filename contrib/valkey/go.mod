module github.com/takt/takt/contrib/valkey

go 1.26.0

require (
	github.com/redis/go-redis/v9 v9.5.5 // the oldest without CVE-2025-29923
	github.com/takt/takt v0.0.0-20270102091659-c39bedf6b538
)

require (
	github.com/cespare/xxhash/v2 v2.2.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	golang.org/x/sys v0.44.0 // indirect
)

// For work in the checkout. A user's build ignores it, and fetches the commit that is
// required above. Raise that when this module needs newer names.
replace github.com/takt/takt => ../..
