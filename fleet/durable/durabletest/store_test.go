package durabletest_test

import (
	"testing"

	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
)

func TestTheStoreInMemoryConforms(t *testing.T) {
	durabletest.TestStore(t, func(*testing.T) durable.Store { return durabletest.NewStore() })
}
