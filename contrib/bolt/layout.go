package taktbolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"

	"github.com/takt/takt/fleet/durable"
)

// This file is the stored layout. It has four buckets:
//
//	takt-durable  layout   1
//	heads         /KEY     an entry
//	bodies        /KEY     the body, unless that is empty
//	owners        /OWNER   a bucket with an empty value under each /KEY
//
// An entry is five numbers, and then the version, the owner and the head. The numbers have four bytes, lowest first: the CRC-32
// of KEY and the rest of the entry, the body's CRC-32 and length, and the lengths of the version and the owner.
//
// bbolt copies each page that it changes. With the bodies apart, renewing a lease copies none of them.
const (
	formatBucket, headsBucket, bodiesBucket, ownersBucket = "takt-durable", "heads", "bodies", "owners"
	layoutKey, layout                                     = "layout", "1"
)

// entryPrefix is the numbers of an entry.
type entryPrefix struct{ Sum, BodySum, BodyLength, VersionLength, OwnerLength uint32 }

const sumSize = 4

// keyOf adds a slash, since bbolt allows no empty key.
func keyOf(name string) []byte { return []byte("/" + name) }

func namesIn(bucket *bbolt.Bucket) (names []string) {
	if bucket == nil {
		return nil
	}
	cursor := bucket.Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		names = append(names, string(key[1:]))
	}
	return names
}

type tables struct {
	tx                    *bbolt.Tx
	heads, bodies, owners *bbolt.Bucket
}

func tablesOf(tx *bbolt.Tx) tables {
	return tables{tx, tx.Bucket([]byte(headsBucket)), tx.Bucket([]byte(bodiesBucket)), tx.Bucket([]byte(ownersBucket))}
}

func createTables(tx *bbolt.Tx) error {
	for _, name := range []string{formatBucket, headsBucket, bodiesBucket, ownersBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return tx.Bucket([]byte(formatBucket)).Put([]byte(layoutKey), []byte(layout))
}

func entrySum(key string, entry []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, entry[sumSize:])
}

func entryOf(r durable.Record) []byte {
	prefix := entryPrefix{0, crc32.ChecksumIEEE(r.Body), uint32(len(r.Body)), uint32(len(r.Version)), uint32(len(r.Owner))}
	entry, _ := binary.Append(nil, binary.LittleEndian, prefix) // cannot fail for whole numbers
	entry = append(append(entry, r.Version+r.Owner...), r.Head...)
	binary.LittleEndian.PutUint32(entry, entrySum(r.Key, entry))
	return entry
}

// read returns a copy, since bbolt's own bytes are valid only during the transaction.
func (t tables) read(key string, withBody bool) (durable.Record, error) {
	record, entry := durable.Record{Key: key}, t.heads.Get(keyOf(key))
	if entry == nil {
		return record, nil
	}
	var prefix entryPrefix
	size, err := binary.Decode(entry, binary.LittleEndian, &prefix)
	if err != nil || prefix.Sum != entrySum(key, entry) {
		return record, fmt.Errorf("%w: the record %.80q does not match its checksum", errDamaged, key)
	}
	version, rest := entry[size:][:prefix.VersionLength], entry[size:][prefix.VersionLength:]
	record.Version, record.Owner, record.Head = string(version), string(rest[:prefix.OwnerLength]), bytes.Clone(rest[prefix.OwnerLength:])
	if withBody {
		body := t.bodies.Get(keyOf(key))
		if uint32(len(body)) != prefix.BodyLength || crc32.ChecksumIEEE(body) != prefix.BodySum {
			return record, fmt.Errorf("%w: the body of %.80q does not match its checksum", errDamaged, key)
		}
		record.Body = bytes.Clone(body)
	}
	return record, nil
}

// replace puts next in the place of present. Either may have no version, and is then no record.
func (t tables) replace(present, next durable.Record) error {
	key, existed, exists := keyOf(next.Key), present.Version != "", next.Version != ""
	if existed && (!exists || next.Owner != present.Owner) {
		if err := t.unlist(key, present.Owner); err != nil {
			return err
		}
	}
	if !exists {
		return errors.Join(t.heads.Delete(key), t.bodies.Delete(key))
	}
	if !existed || next.Owner != present.Owner {
		if err := t.list(key, next.Owner); err != nil {
			return err
		}
	}
	if len(next.Body) == 0 {
		return errors.Join(t.heads.Put(key, entryOf(next)), t.bodies.Delete(key))
	}
	return errors.Join(t.heads.Put(key, entryOf(next)), t.bodies.Put(key, next.Body))
}

func (t tables) list(key []byte, owner string) error {
	owned, err := t.owners.CreateBucketIfNotExists(keyOf(owner))
	if err != nil {
		return err
	}
	return owned.Put(key, []byte{})
}

func (t tables) unlist(key []byte, owner string) error {
	owned := t.owners.Bucket(keyOf(owner))
	if err := owned.Delete(key); err != nil {
		return err
	}
	if first, _ := owned.Cursor().First(); first != nil {
		return nil
	}
	return t.owners.DeleteBucket(keyOf(owner))
}
