//go:build !js

package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
)

func TestADuelSurvivesACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storeOfA := durabletest.NewStore()
		storeOfB := storeOfA.Connect() // a second connection to the same store
		a, b := startHost(t, storeOfA, "a"), startHost(t, storeOfB, "b")
		if err := a.Create(t.Context(), "duel-17", &Duel{}); err != nil {
			t.Fatal(err)
		}
		storeOfA.SetFault(durabletest.Fault{Down: true}) // to b, a has crashed
		time.Sleep(3 * time.Second)
		if b.Find("duel-17") == nil {
			t.Error("b has not taken the duel over")
		}
	})
}

func startHost(t *testing.T, store durable.Store, addr string) *durable.Host[Duel] {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		t.Fatal(err)
	}
	host, err := hostDuels(f, store, addr)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- host.Run(t.Context()) }()
	t.Cleanup(func() { t.Log(addr, "has ended:", <-ended) })
	return host
}
