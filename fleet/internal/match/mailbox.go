package match

import (
	"time"

	"github.com/takt/takt/internal/ring"
)

// Letter is a function that is to run between two of a match's ticks.
type Letter struct {
	Run    func()
	Reply  chan error // nil if nobody waits for it
	Posted time.Duration
	Kind   letterKind
}

// letterKind says who sent a letter, and so whether the mailbox's limit applies.
type letterKind uint8

const (
	// Message is a function of the user's. It is the only kind that the limit refuses.
	Message letterKind = iota
	// Checkpoint saves the match. If a full mailbox refused it, the busiest matches would go unsaved.
	Checkpoint
	// Suspension stops the match, so no letter is accepted while it waits.
	Suspension
	// Farewell runs the match's OnStop, and is its last letter.
	Farewell
)

// Answer tells whoever waits for the letter how it went.
func (l Letter) Answer(err error) {
	if l.Reply != nil {
		l.Reply <- err
	}
}

// Mailbox is a match's letters, in the order of posting.
type Mailbox struct {
	// Limit is how many letters may be waiting when a Message comes.
	Limit int

	*contents // nil until the first letter, which many matches never get
}

type contents struct {
	letters ring.Ring[Letter]
	refused int64
}

// Len returns how many letters are waiting.
func (m *Mailbox) Len() int {
	if m.contents == nil {
		return 0
	}
	return m.letters.Len()
}

// Refused returns how many messages have found the mailbox full.
func (m *Mailbox) Refused() int64 {
	if m.contents == nil {
		return 0
	}
	return m.refused
}

// Sealed reports whether a Suspension is waiting.
func (m *Mailbox) Sealed() bool { return m.Len() > 0 && m.letters.At(m.Len()-1).Kind == Suspension }

// Add reports false if the mailbox is too full for the letter.
func (m *Mailbox) Add(letter Letter) bool {
	if m.contents == nil {
		m.contents = new(contents)
	}
	if letter.Kind == Message && m.Len() >= m.Limit {
		m.refused++
		return false
	}
	m.letters.Push(letter)
	return true
}

// First returns the oldest letter. The mailbox must not be empty.
func (m *Mailbox) First() Letter { return *m.letters.At(0) }

// Pop takes out the oldest letter. The mailbox must not be empty.
func (m *Mailbox) Pop() Letter { return m.letters.Pop() }

// Withdraw takes out the letter with this reply, and reports whether it was there.
func (m *Mailbox) Withdraw(reply chan error) bool {
	for i := range m.Len() {
		if m.letters.At(i).Reply == reply {
			m.letters.Remove(i)
			return true
		}
	}
	return false
}
