package progress

import (
	"os"

	"golang.org/x/sys/windows"
)

// understandsEscapes turns on escape sequences, which the older Windows console ignores by default.
func understandsEscapes(file *os.File) bool {
	var mode uint32
	console := windows.Handle(file.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
