package taktbolt

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"go.etcd.io/bbolt"
)

// bbolt's pages have no checksums. One wrong bit can make a page its own child, which overflows the stack, or list a live
// page as free, which the next write destroys. bbolt's Tx.Check panics on such a file, on a goroutine where nobody
// can recover. So this file follows the links between the pages itself, in version 2 of bbolt's format.

type pageHeader struct {
	ID           uint64
	Flags, Count uint16
	Overflow     uint32 // further pages that belong to this one
}

const (
	metaPages               = 2
	branchPage, leafPage    = 1, 2
	headerSize, elementSize = 16, 16
	bucketElement           = 1
	bucketHeaderSize        = 16
)

// pageTree is the pages that a file's buckets use.
type pageTree struct {
	file     io.ReaderAt
	pageSize int64
	reached  []bool
}

// checkLinks proves that the pages form a tree, and that their keys and values lie within them.
func (t *pageTree) checkLinks(tx *bbolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	size := int64(tx.DB().Info().PageSize)
	*t = pageTree{file, size, make([]bool, tx.Size()/size)}
	return t.visit(uint64(tx.Cursor().Bucket().Root()))
}

// checkFreePages proves that the free pages are exactly those outside the tree, less the ones that hold their list.
func (t *pageTree) checkFreePages(tx *bbolt.Tx) error {
	free := 0
	for id := metaPages; id < len(t.reached); id++ {
		page, err := tx.Page(id)
		switch {
		case err != nil:
			return err
		case t.reached[id]:
		case page.Type == "free":
			free++
		case page.Type == "freelist" && t.reach(uint64(id), uint32(page.OverflowCount)):
		default:
			return badPage(uint64(id))
		}
	}
	if free != tx.DB().Stats().FreePageN {
		return fmt.Errorf("%w: its list of free pages has one that is not free", errDamaged)
	}
	return nil
}

func badPage(id uint64) error { return fmt.Errorf("%w, at page %d", errDamaged, id) }

// reach marks a page and its overflow. It reports false if one is outside the file, or was reached before.
func (t *pageTree) reach(id uint64, overflow uint32) bool {
	for i := range uint64(overflow) + 1 {
		if id < metaPages || id+i >= uint64(len(t.reached)) || t.reached[id+i] {
			return false
		}
		t.reached[id+i] = true
	}
	return true
}

func (t *pageTree) visit(id uint64) error {
	var header pageHeader
	start := int64(id) * t.pageSize
	err := binary.Read(io.NewSectionReader(t.file, start, headerSize), binary.NativeEndian, &header)
	if err != nil || header.ID != id || !t.reach(id, header.Overflow) {
		return badPage(id)
	}
	page := make([]byte, (1+int64(header.Overflow))*t.pageSize)
	if _, err := t.file.ReadAt(page, start); err != nil {
		return err
	}
	children, valid := childrenOf(page)
	if !valid {
		return badPage(id)
	}
	for _, child := range children {
		if err := t.visit(child); err != nil {
			return err
		}
	}
	return nil
}

// childrenOf returns the pages that a branch links to, or the roots of the buckets in a leaf.
func childrenOf(page []byte) (children []uint64, valid bool) {
	var header pageHeader
	if _, err := binary.Decode(page, binary.NativeEndian, &header); err != nil || headerSize+int(header.Count)*elementSize > len(page) {
		return nil, false
	}
	for i := range int(header.Count) {
		element := page[headerSize+i*elementSize:]
		number := func(n int) uint64 { return uint64(binary.NativeEndian.Uint32(element[4*n:])) }
		if header.Flags == branchPage {
			if keyEnd := number(0) + number(1); keyEnd > uint64(len(element)) {
				return nil, false
			}
			children = append(children, binary.NativeEndian.Uint64(element[8:]))
			continue
		}
		isBucket, valueStart, valueSize := number(0)&bucketElement != 0, number(1)+number(2), number(3)
		if valueStart+valueSize > uint64(len(element)) || isBucket && valueSize < bucketHeaderSize {
			return nil, false
		}
		if !isBucket {
			continue
		}
		// A small bucket has no root: its one leaf follows its header, and links to nothing.
		bucket := element[valueStart:][:valueSize]
		if root := binary.NativeEndian.Uint64(bucket); root != 0 {
			children = append(children, root)
		} else if links, valid := childrenOf(bucket[bucketHeaderSize:]); !valid || len(links) > 0 {
			return nil, false
		}
	}
	return children, header.Flags == leafPage || header.Flags == branchPage && header.Count > 0
}
