package taktbolt_test

import (
	"context"

	taktbolt "github.com/takt/takt/contrib/bolt"
)

func openStore(context.Context) (*taktbolt.Store, error) {
	return taktbolt.Open("matches.db")
}
