module github.com/takt/takt/examples/server

go 1.26.0

require (
	github.com/prometheus/client_golang v1.25.0
	github.com/prometheus/common v0.72.0
	github.com/takt/takt v0.0.0
	github.com/takt/takt/contrib/bolt v0.0.0
	github.com/takt/takt/contrib/prometheus v0.0.0
	github.com/takt/takt/contrib/valkey v0.0.0
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/prometheus/client_model v0.6.3 // indirect
	github.com/prometheus/procfs v0.22.0 // indirect
	github.com/redis/go-redis/v9 v9.5.5 // indirect
	go.etcd.io/bbolt v1.3.11 // indirect
	golang.org/x/sys v0.50.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace (
	github.com/takt/takt => ../..
	github.com/takt/takt/contrib/bolt => ../../contrib/bolt
	github.com/takt/takt/contrib/prometheus => ../../contrib/prometheus
	github.com/takt/takt/contrib/valkey => ../../contrib/valkey
)
