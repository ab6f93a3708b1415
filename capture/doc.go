// Package capture records a loop's frames to a file and replays them.
//
// A [Recorder] is a [takt.Observer]. It copies each frame into a queue, and a
// goroutine of its own writes the queue out, so a slow or full disk never holds
// up the game. If anything is lost, [Recorder.Close] says what. A [Ring] keeps the
// last seconds in memory instead.
//
//	recorder, err := capture.NewRecorder(file, capture.Config{Loop: cfg})
//	if err != nil { ... }
//	cfg.Observers = append(cfg.Observers, recorder)
//	loop, err := takt.New(cfg)
//	...
//	return errors.Join(loop.Close(), recorder.Close())
//
// A [Reader] opens the file again. [Reader.Rows] gives what was measured, and
// [Reader.Replay] gives the same frames and ticks as the recorded run, with its
// pauses, steps, scales and changes of rate. With [Recorder.Input] and
// [Recorder.Checksum], a replay plays the same game and checks it. "takt report" turns the file into
// statistics, plots and a trace.
//
// A recording is text, one line a frame, and docs/reference/recording.md describes it. A
// file cut off by a crash opens up to the cut.
package capture
