//go:build !windows

package progress

import "os"

func understandsEscapes(*os.File) bool { return true }
