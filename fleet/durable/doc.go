// Package durable keeps a fleet's matches alive through a deploy and a crash. It saves each match to a
// [Store] about once a second, takes over the matches of a server that has died, hands its own on when it
// is told to stop, and says where a match is.
//
//	host, err := durable.New(f, durable.Config[Game]{Store: store, Addr: addr, Start: start, Ended: saveResult})
//	if err != nil { ... }
//	go func() { ... host.Create(ctx, "duel-17", &Game{}) ... }()
//	err = host.Run(ctx)
//
// Packages contrib/valkey and contrib/bolt have stores, and package durabletest has one in memory for tests.
//
// # The fence
//
// Each match is one record in the store, and the record names its owner. A write succeeds only over the version
// that the writer last saw. So once another server has claimed a match, the old owner can save neither its state nor
// its result. That alone makes a takeover safe: no clock or timeout is needed for it. See fence.go.
//
// # The lease
//
// The lease only decides when a takeover is worth its cost. Each server rewrites a record of its own four times a second, and reads
// those of the others. A record that stands still for six such rounds, all of which succeeded, is a dead server's. So no clocks
// are compared, and an outage of the store makes nobody look dead. See lease.go and claim.go.
//
// # The life of a match
//
// One goroutine, the match's keeper, makes every write to its record, one after another. It reserves or claims the
// record, starts the match, and saves it until it ends or is handed on. A result is first stored, then given to
// [Config.Ended], and only then deleted, so a crash at any point repeats the same result. See keeper.go.
package durable
