package taktvalkey_test

import (
	"context"
	"os"

	taktvalkey "github.com/takt/takt/contrib/valkey"
)

func openStore(ctx context.Context) (*taktvalkey.Store, error) {
	return taktvalkey.Open(ctx, os.Getenv("STORE_URL"))
}
