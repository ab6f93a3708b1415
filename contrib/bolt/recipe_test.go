package taktbolt_test

import (
	"os"
	"testing"
)

func TestTheRecipesStoreIsAFileInTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	store, err := openStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	if _, err := os.Stat("matches.db"); err != nil {
		t.Error(err)
	}
}
