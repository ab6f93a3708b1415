package lagrig

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/sys/xwire"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/internal/testkit/xvfb"
)

// scene is a display, and a program's load. The zero value of each field but hz and depth is the usual case.
type scene struct {
	hz, depth  int
	sync       simdisplay.Sync
	composited int
	sourceHz   int // that the X server reports, if it is not hz; noSource for none

	cpu, gpu time.Duration // of a frame
	spike    time.Duration // is added to a frame every five seconds
	busy     int           // processes beside the program
	cursor   bool          // the rig moves the cursor, and presses no key
}

const noSource = -1

// period is rounded as Xvfb rounds its own.
func (s scene) period() time.Duration { return time.Duration(1e6/s.hz) * time.Microsecond }

// figures are those of one run.
type figures struct {
	lag         time.Duration
	fps, missed float64 // missed is the share of refreshes that had no new frame
	presses     int
	output      string // the program's
}

// rig has the swap chain and the programs, built.
type rig struct{ folder string }

func newRig(tb testing.TB) rig {
	if _, err := exec.LookPath("cc"); err != nil {
		tb.Skip("the rig needs a C compiler")
	}
	r := rig{tb.TempDir()}
	if out, err := exec.Command("cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-o", r.path("swapchain.so"), "testdata/swapchain.c", "-ldl").CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, out)
	}
	return r
}

func (r rig) path(name string) string { return filepath.Join(r.folder, name) }

func (r rig) build(tb testing.TB, program string) {
	if out, err := exec.Command("go", "-C", "programs", "build", "-o", r.path(program), "./"+program).CombinedOutput(); err != nil {
		tb.Fatalf("%s needs the X11 and OpenGL headers that examples/README.md lists: %v\n%s", program, err, out)
	}
}

// shown is a line of the swap chain's log.
type shown struct {
	at     time.Duration
	bright bool
}

// run plays a scene for a length of time after a warm-up, in a command such as "glfw -plain".
func (r rig) run(tb testing.TB, command string, s scene, warmUp, length time.Duration) figures {
	server := startServer(tb, s)
	defer server.Kill()
	for range s.busy {
		defer start(tb, exec.Command("sh", "-c", "while :; do :; done"))()
	}
	log, err := os.Create(r.path("frames.log"))
	simtest.Must(tb, err)
	defer log.Close() //nolint:errcheck // only the program writes to it

	var output strings.Builder
	words := strings.Fields(command)
	program := exec.Command(r.path(words[0]), append(words[1:], "-work", s.cpu.String(), "-spike", s.spike.String(), "-for", (warmUp+length+time.Second).String())...)
	program.Env = append(os.Environ(), "DISPLAY="+server.Display, "LD_PRELOAD="+r.path("swapchain.so"),
		"LP_NUM_THREADS=0", // Mesa draws on the program's own thread
		fmt.Sprint("LAG_RIG=", int64(s.period()), " ", s.depth, int64(s.gpu), s.sync, s.composited))
	program.ExtraFiles, program.Stdout, program.Stderr = []*os.File{log}, &output, &output
	defer start(tb, program)()

	presses := press(tb, server.Display, s.cursor, warmUp, length)
	if err := program.Wait(); err != nil {
		tb.Fatalf("%s: %v\n%s", command, err, &output)
	}
	f := measure(tb, readLog(tb, log.Name()), presses, s.period())
	f.output = strings.TrimSpace(output.String())
	return f
}

func startServer(tb testing.TB, s scene) xvfb.Server {
	args, hz := []string{"+extension", "GLX", "-screen", "0", "320x240x24"}, cmp.Or(s.sourceHz, s.hz)
	if hz == noSource { // takt disbelieves so slow a source
		hz = 1
	}
	return xvfb.Start(tb, hz, args...)
}

// start returns a function that ends the command.
func start(tb testing.TB, cmd *exec.Cmd) (stop func()) {
	simtest.Must(tb, cmd.Start())
	return func() {
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()
	}
}

// press presses a key or moves the cursor at random moments after the warm-up, and returns when.
func press(tb testing.TB, display string, cursor bool, warmUp, length time.Duration) (times []time.Duration) {
	const (
		opFakeInput                  = 2
		keyPress, keyRelease, motion = 2, 3, 6
		spaceBar                     = 65
		apart                        = 120 * time.Millisecond // at the least, which is more than any lag
	)
	var server *xwire.Conn
	var xtest byte
	simtest.Must(tb, xwire.Connect(tb.Context(), display, "", func(c *xwire.Conn) (err error) {
		server = c
		xtest, err = c.Extension("XTEST")
		return err
	}))
	defer server.Socket.Close() //nolint:errcheck // nothing is waiting to be sent
	fake := func(event, key, x, y uint32) {
		simtest.Must(tb, server.Send(xtest, opFakeInput, event|key<<8, 0, 0, 0, 0, x|y<<16, 0, 0))
	}
	system := clock.NewSystem() // it reads CLOCK_MONOTONIC
	fake(motion, 0, 160, 120)
	time.Sleep(warmUp)
	for end := system.Now() + length; system.Now() < end; time.Sleep(apart/2 + rand.N(apart/3)) {
		times = append(times, system.Now())
		if cursor {
			fake(motion, 0, uint32(160+len(times)%2*8), 120)
		} else {
			fake(keyPress, spaceBar, 0, 0)
		}
		time.Sleep(apart / 2)
		fake(keyRelease, spaceBar, 0, 0)
	}
	return times
}

func readLog(tb testing.TB, path string) (frames []shown) {
	file, err := os.Open(path)
	simtest.Must(tb, err)
	defer file.Close() //nolint:errcheck // it is only read
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var frame shown
		_, err := fmt.Sscan(lines.Text(), &frame.at, &frame.bright)
		simtest.Must(tb, err)
		frames = append(frames, frame)
	}
	return frames
}

// measure matches each press with the first change of the picture that follows it.
func measure(tb testing.TB, frames []shown, presses []time.Duration, period time.Duration) (f figures) {
	from, until := presses[0], presses[len(presses)-1]
	var changes []time.Duration
	var count int
	var spanned time.Duration
	for i := 1; i < len(frames); i++ {
		if frames[i].bright != frames[i-1].bright {
			changes = append(changes, frames[i].at)
		}
		if frames[i].at > from && frames[i].at <= until {
			count, spanned = count+1, spanned+frames[i].at-frames[i-1].at
		}
	}
	for _, pressed := range presses {
		if next, _ := slices.BinarySearch(changes, pressed); next < len(changes) {
			f.lag, f.presses = f.lag+changes[next]-pressed, f.presses+1
		}
	}
	if seen := len(changes); seen < len(presses)*9/10 {
		tb.Fatalf("the picture changed %d times in %d frames, for %d presses", seen, len(frames), len(presses))
	}
	f.lag /= time.Duration(f.presses)
	f.fps, f.missed = float64(count)/spanned.Seconds(), max(1-float64(count)*float64(period)/float64(spanned), 0)
	return f
}
