package main

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/input"
	"github.com/takt/takt/interp"
)

// frameDue says that the loop's Next will not wait.
type frameDue struct{}

// model joins a loop to Bubble Tea. Only Bubble Tea's own goroutine touches it.
type model struct {
	loop    *takt.Loop
	moves   *input.Buffer[move]
	court   court
	ball    interp.Point
	paused  bool
	picture string
}

func newModel(loop *takt.Loop) (*model, error) {
	moves, err := input.NewBuffer[move](input.Config{})
	if err != nil {
		return nil, err
	}
	m := &model{loop: loop, moves: moves, court: newCourt()}
	m.ball.Teleport(float64(m.court.x), float64(m.court.y))
	return m, nil
}

func (m *model) Init() tea.Cmd { return m.awaitFrame() }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case frameDue:
		return m, m.runFrame()
	case tea.KeyPressMsg:
		return m, m.press(msg.String())
	}
	return m, nil
}

// View draws nothing itself: it runs after every message, and outside the time that the loop measures.
func (m *model) View() tea.View {
	view := tea.NewView(m.picture)
	view.AltScreen = true
	return view
}

// awaitFrame calls Ready here and not in the command, so that the frame's work ends now.
func (m *model) awaitFrame() tea.Cmd {
	ready := m.loop.Ready()
	return func() tea.Msg {
		<-ready
		return frameDue{}
	}
}

func (m *model) runFrame() tea.Cmd {
	frame, err := m.loop.Next(context.Background())
	if err != nil { // the loop is closed
		return tea.Quit
	}
	for tick := range frame.Ticks() {
		m.tick(tick)
	}
	m.picture = m.draw(frame)
	return m.awaitFrame()
}

func (m *model) tick(tick takt.Tick) {
	moves, _ := m.moves.Take() // a terminal has no key releases to lose
	m.court.step(moves)
	m.ball.Set(tick, float64(m.court.x), float64(m.court.y))
}

func (m *model) draw(frame takt.Frame) string {
	return m.court.draw(m.ball.At(frame)) + drawStatus(m.court, frame, m.loop.Headroom())
}

func (m *model) press(key string) tea.Cmd {
	switch key {
	case "up", "k":
		m.steer(up)
	case "down", "j":
		m.steer(down)
	case "space":
		m.togglePause()
	case "q", "ctrl+c":
		return tea.Quit
	}
	return nil
}

// steer ignores keys in a pause, since they would all reach the first tick after it.
func (m *model) steer(to move) {
	if !m.paused {
		m.moves.Push(to)
	}
}

func (m *model) togglePause() {
	m.paused = !m.paused
	if m.paused {
		m.loop.Pause()
	} else {
		m.loop.Resume()
	}
}
