module github.com/takt/takt/contrib/bolt

go 1.26.0

require (
	github.com/takt/takt v0.0.0-20270102091659-c39bedf6b538
	go.etcd.io/bbolt v1.3.11 // older ones mishandle the free pages after a rollback
)

require golang.org/x/sys v0.44.0 // indirect

// For work in the checkout. A user's build ignores it, and fetches the commit that is
// required above. Raise that when this module needs newer names.
replace github.com/takt/takt => ../..
