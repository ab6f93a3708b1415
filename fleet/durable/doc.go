// Package durable keeps a fleet's matches alive through a deploy and a crash.
//
// A match lives in one process's memory, and ends with that process. So each server runs a [Host], which saves a checkpoint
// of each match to a [Store] about once a second. When a server dies, the other hosts take over its matches from their checkpoints.
// When a server is told to stop, its host hands the matches over with nothing lost.
//
//	host, err := durable.New(f, durable.Config[Game]{Store: store, Addr: addr, Start: start, Ended: saveResult})
//	if err != nil { ... }
//	go func() { ... host.Create(ctx, "duel-17", &Game{}) ... }()
//	err = host.Run(ctx)
//
// Packages contrib/valkey and contrib/bolt have stores, and package durabletest has one in memory for tests.
// The manual's docs/recipes/cluster.md has a whole server.
//
// # The fence
//
// A server that looks dead may only be slow, so two servers can believe that they own one match. To settle that, each match
// is one record in the store, and every write is a compare-and-swap on the record's version. Claiming a match changes the version.
// The old owner is then fenced off: the store refuses its checkpoints and its result. No clock or timeout is involved. See fence.go.
//
// # The lease
//
// The fence makes a takeover safe at any time, but a takeover undoes up to a second of play. The lease decides when to pay that.
// Four times a second, each server renews a record of its own and reads those of the others. That is one round. A server is dead
// if its record has not changed in six successful rounds in a row. Counting rounds compares no clocks, and an outage of the store
// makes no server look dead. See lease.go and claim.go.
//
// # The life of a match
//
// Each match has one goroutine, its keeper, which makes every write to the match's record. So a server's own writes never race.
// The keeper creates or claims the record, starts the match, and saves checkpoints until the match ends or is handed over.
// A final state is first stored, then given to [Config.Ended], and only then deleted. So a crash at any point repeats the same result.
// See keeper.go.
package durable
