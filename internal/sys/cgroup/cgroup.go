// Package cgroup reads the CPU quota that Linux's control groups put on this process.
// GOMAXPROCS is no substitute: it rounds the quota up, stops at 2, and ignores parent groups.
package cgroup

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Quota returns how many CPUs' worth of time the process may use: the least quota of its
// group and of the parents that it can see, or +Inf if there is none. A file that is
// unreadable or malformed sets no quota. root is the file system's root.
func Quota(root fs.FS) float64 {
	least := math.Inf(1)
	g, ok := cpuGroup(read(root, "proc/self/cgroup"))
	if !ok {
		return least
	}
	for line := range strings.Lines(read(root, "proc/self/mountinfo")) {
		for _, dir := range g.directories(line) {
			least = min(least, g.quotaIn(root, dir))
		}
	}
	return least
}

// group is the control group that accounts for the process's CPU time.
type group struct {
	path string
	v1   bool
}

// cpuGroup reads lines of the form "id:controllers:path". Where both versions are in use,
// a controller that version 1 lists is absent from version 2.
func cpuGroup(list string) (g group, ok bool) {
	for line := range strings.SplitSeq(list, "\n") {
		switch fields := strings.SplitN(line, ":", 3); {
		case len(fields) < 3:
		case hasCPU(fields[1]):
			return group{fields[2], true}, true
		case fields[0] == "0":
			g, ok = group{fields[2], false}, true
		}
	}
	return g, ok
}

func hasCPU(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }

// directories returns those of the group and its parents, if this line of mountinfo shows them:
//
//	id parent device top mountpoint options [tags] - type source options
func (g group) directories(line string) []string {
	before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
	mount, system := strings.Split(before, " "), strings.Split(after, " ")
	if len(mount) < 5 || len(system) < 3 {
		return nil
	}
	if controlsCPU := g.v1 && system[0] == "cgroup" && hasCPU(system[2]) || !g.v1 && system[0] == "cgroup2"; !controlsCPU {
		return nil
	}
	// A container often mounts only its own part of the hierarchy, from top down.
	top, own := components(unescape(mount[3])), components(g.path)
	if len(top) > len(own) || !slices.Equal(top, own[:len(top)]) || slices.Contains(own[len(top):], "..") {
		return nil
	}
	dirs := []string{path.Join(".", unescape(mount[4]))}
	for i, name := range own[len(top):] {
		dirs = append(dirs, path.Join(dirs[i], name))
	}
	return dirs
}

func components(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// unescape undoes the octal escapes in mountinfo's paths.
func unescape(name string) string {
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(name)
}

// quotaIn returns one group's own quota. No limit is "-1" in version 1 and "max" in version 2.
func (g group) quotaIn(root fs.FS, dir string) float64 {
	var quotaText, periodText string
	if g.v1 {
		quotaText, periodText = read(root, path.Join(dir, "cpu.cfs_quota_us")), read(root, path.Join(dir, "cpu.cfs_period_us"))
	} else {
		quotaText, periodText, _ = strings.Cut(read(root, path.Join(dir, "cpu.max")), " ")
	}
	quota, quotaErr := strconv.ParseUint(quotaText, 10, 64)
	period, periodErr := strconv.ParseUint(periodText, 10, 64)
	if quotaErr != nil || periodErr != nil || quota == 0 || period == 0 {
		return math.Inf(1)
	}
	return float64(quota) / float64(period)
}

// read returns a file without its last newline, or "" if it is unreadable.
func read(root fs.FS, name string) string {
	data, err := fs.ReadFile(root, name)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(data), "\n")
}
