package taktvalkey_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	taktvalkey "github.com/takt/takt/contrib/valkey"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/redistest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, url string) *taktvalkey.Store {
	t.Helper()
	store, err := taktvalkey.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// operator is a client for what the store's own methods cannot do.
func operator(t *testing.T, server *redistest.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

var sample = durable.Record{Key: "match/1", Version: "v1", Owner: "server/a", Head: []byte("head"), Body: []byte("body")}

func writeSample(ctx context.Context, store durable.Store) error {
	_, err := store.Write(ctx, []durable.Write{{Record: sample}})
	return err
}

func hasSample(t *testing.T, store durable.Store) bool {
	return reflect.DeepEqual(must(store.Read(t.Context(), []string{sample.Key}, true))[0], sample)
}

// Every password in these tests has this in it.
const secret = "s3cret"

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v; want an error with %q, and without the password", err, cause)
	}
}

func wantRefusal(t *testing.T, url, cause string) {
	t.Helper()
	_, err := taktvalkey.Open(t.Context(), url)
	wantError(t, err, cause)
}

func TestTheStoreConforms(t *testing.T) {
	for name, config := range map[string]redistest.Config{"plain": {}, "TLS": {TLS: true, Password: secret + " /?#@%:"}} {
		t.Run(name, func(t *testing.T) {
			durabletest.TestStore(t, func(t *testing.T) durable.Store { return open(t, redistest.Start(t, config).URL()) })
		})
	}
}

func TestPasswords(t *testing.T) {
	server := redistest.Start(t, redistest.Config{Password: secret, Args: strings.Fields(
		"--user game on >" + secret + "2 ~{takt}:* +eval +select +get +set +del +exists +hset +hmget +sadd +srem +smembers")})
	for _, login := range []string{"redis://:" + secret, "valkey://" + secret, "redis://default:" + secret, "redis://game:" + secret + "2"} {
		store := open(t, login+"@"+server.Addr+"/1\n")
		removal := durable.Write{Record: durable.Record{Key: sample.Key}, Over: sample.Version}
		if got := must(store.Write(t.Context(), []durable.Write{{Record: sample}, removal})); !slices.Equal(got, []string{"v1", ""}) {
			t.Errorf("as %s, Write gave %q", login, got)
		}
	}
	wantRefusal(t, "redis://:not-"+secret+"@"+server.Addr, "WRONGPASS")
	wantRefusal(t, "redis://"+server.Addr, "NOAUTH")

	echoing := redistest.Start(t, redistest.Config{Args: []string{"--rename-command", "AUTH", "a", "--rename-command", "HELLO", "h"}})
	wantRefusal(t, "redis://:"+secret+"@"+echoing.Addr, "unknown command")
}

func TestTLSChecksBothSides(t *testing.T) {
	server := redistest.Start(t, redistest.Config{TLS: true, Args: []string{"--tls-auth-clients", "yes"}})
	client := "cert=" + server.CertFile + "&key=" + server.KeyFile
	open(t, "valkeys://"+server.Addr+"?ca="+server.CertFile+"&"+client)
	wantRefusal(t, "rediss://"+server.Addr+"?"+client, "unknown authority")
	wantRefusal(t, server.URL(), server.Addr)
	wantRefusal(t, "redis://"+server.Addr, server.Addr)
}

func TestABadURLIsRefusedAndNotRepeated(t *testing.T) {
	addr := redistest.Start(t, redistest.Config{}).Addr
	for url, cause := range map[string]string{
		"ADDR":                          "malformed",
		"redis://:s3cret%zz@ADDR":       "malformed",
		"redis://:s3cret/x@ADDR":        "malformed",
		"redis://ADDR/s3cret@ADDR":      "malformed",
		"redis://ADDR?s3cret@ADDR":      "malformed",
		"redis://ADDR#s3cret@ADDR":      "malformed",
		"http://:s3cret@ADDR":           "scheme is unknown",
		"redis://ADDR/-1":               "database",
		"redis://ADDR/99":               "out of range",
		"redis://ADDR?password=s3cret":  "option",
		"redis://ADDR?prefix=":          "option",
		"redis://ADDR?prefix=a;ca=b":    "option",
		"redis://ADDR?prefix=a}:1":      "prefix is not valid",
		"redis://ADDR?ca=go.mod":        "no TLS",
		"rediss://ADDR?ca=go.mod":       "no certificate",
		"rediss://ADDR?ca=missing":      "no such file",
		"rediss://:s3cret@ADDR?key=key": "cert and key",
	} {
		wantRefusal(t, strings.ReplaceAll(url, "ADDR", addr), cause)
	}
}

func TestPrefixesAndDatabasesKeepGamesApart(t *testing.T) {
	url := redistest.Start(t, redistest.Config{}).URL()
	for _, game := range []string{"", "/1", "?prefix=chess", "?prefix=chess:layout"} {
		store := open(t, url+game)
		if hasSample(t, store) || len(must(store.Owners(t.Context()))) > 0 {
			t.Errorf("%q sees another game's record", game)
		}
		if err := writeSample(t.Context(), store); err != nil || !hasSample(t, open(t, url+game)) {
			t.Errorf("%q lacks its own record: %v", game, err)
		}
	}
}

// These commands are the fixture of layout 1. Never change them.
func TestLayout1IsReadAndWritten(t *testing.T) {
	server := redistest.Start(t, redistest.Config{})
	ctx, client := t.Context(), operator(t, server)
	must(client.Set(ctx, "{takt}:layout", "1", 0).Result())
	must(client.HSet(ctx, "{takt}:1:record:match/1", "version", "v1", "owner", "server/a", "head", "head", "body", "body").Result())
	must(client.SAdd(ctx, "{takt}:1:owned:server/a", "match/1").Result())
	must(client.SAdd(ctx, "{takt}:1:owners", "server/a").Result())
	keys := func() []string { return slices.Sorted(slices.Values(must(client.Keys(ctx, "*").Result()))) }
	fixture, store := keys(), open(t, server.URL())
	if lists := fmt.Sprint(must(store.Owners(ctx)), must(store.List(ctx, "server/a"))); !hasSample(t, store) || lists != "[server/a] [match/1]" {
		t.Errorf("the record is missing, or the lists are %s", lists)
	}
	must(client.FlushAll(ctx).Result())
	if err := writeSample(ctx, store); err != nil || !slices.Equal(keys(), fixture) {
		t.Errorf("Write left %q, %v; want %q", keys(), err, fixture)
	}
}

func TestANewerLayoutIsLeftAlone(t *testing.T) {
	server := redistest.Start(t, redistest.Config{})
	store, client := open(t, server.URL()), operator(t, server)
	must(client.Set(t.Context(), "{takt}:layout", "2", 0).Result())
	const cause = `{takt}:layout is "2", and this build reads only layout 1`
	wantRefusal(t, server.URL(), cause)
	wantError(t, writeSample(t.Context(), store), cause)
	if keys := must(client.DBSize(t.Context()).Result()); keys != 1 {
		t.Errorf("the server has %d keys; want 1", keys)
	}
}

func TestAServerThatEvictsIsRefused(t *testing.T) {
	server := redistest.Start(t, redistest.Config{Args: []string{"--maxmemory-policy", "volatile-lru"}})
	open(t, server.URL())
	must(operator(t, server).ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lfu").Result())
	wantRefusal(t, server.URL(), `"allkeys-lfu"`)
}

func TestAFullServerRefusesWritesAndKeepsItsRecords(t *testing.T) {
	server := redistest.Start(t, redistest.Config{})
	store := open(t, server.URL())
	must(0, writeSample(t.Context(), store))
	must(operator(t, server).ConfigSet(t.Context(), "maxmemory", "1").Result())
	_, err := store.Write(t.Context(), []durable.Write{{Record: durable.Record{Key: sample.Key, Version: "v2", Owner: "b"}, Over: "v1"}})
	wantError(t, err, "OOM")
	if owners := must(store.Owners(t.Context())); !hasSample(t, store) || !slices.Equal(owners, []string{sample.Owner}) {
		t.Errorf("the record has changed, or its owners are %q", owners)
	}
}

func TestTheRecipesStoreIsAtTheURLInTheEnvironment(t *testing.T) {
	url := redistest.Start(t, redistest.Config{}).URL()
	t.Setenv("STORE_URL", url)
	store := must(openStore(t.Context()))
	defer func() { _ = store.Close() }()
	if err := writeSample(t.Context(), store); err != nil || !hasSample(t, open(t, url)) {
		t.Errorf("another connection does not see the write, whose error is %v", err)
	}
}
