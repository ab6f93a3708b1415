package cgroup_test

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/takt/takt/internal/sys/cgroup"
)

const (
	other  = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
	v2     = "30 22 0:26 / /cg rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate\n"
	v1     = "31 22 0:27 / /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
	cpuset = "32 22 0:28 / /set rw - cgroup cgroup rw,cpuset\n"
)

type files = map[string]string

func quota(groups, mounts string, limits files) float64 {
	root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(groups + "\n")}, "proc/self/mountinfo": {Data: []byte(other + mounts)}}
	for name, text := range limits {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return cgroup.Quota(root)
}

func TestTheLeastVisibleQuotaIsFound(t *testing.T) {
	none := math.Inf(1)
	for name, c := range map[string]struct {
		groups, mounts string
		limits         files
		want           float64
	}{
		"a container's namespace": {"0::/", v2, files{"cg/cpu.max": "100000 100000"}, 1},
		"part of a CPU":           {"0::/a", v2, files{"cg/a/cpu.max": "12500 50000"}, 0.25},
		"a tighter parent":        {"0::/a/b/c", v2, files{"cg/a/cpu.max": "150 100", "cg/a/b/cpu.max": "max 100", "cg/a/b/c/cpu.max": "400 100"}, 1.5},
		"a looser parent":         {"0::/a/b", v2, files{"cg/a/cpu.max": "400 100", "cg/a/b/cpu.max": "300 100"}, 3},
		"a malformed child":       {"0::/a/b", v2, files{"cg/a/cpu.max": "400 100", "cg/a/b/cpu.max": "?"}, 4},
		"a sibling and a child":   {"0::/a", v2, files{"cg/b/cpu.max": "1 1", "cg/a/c/cpu.max": "1 1"}, none},
		"a colon in the name":     {"0::/a:b", v2, files{"cg/a:b/cpu.max": "2 1"}, 2},
		"escapes":                 {`0::/a\x2db/c`, `1 2 0:3 /a\134x2db /c\040g rw - cgroup2 none rw`, files{"c g/c/cpu.max": "2 1"}, 2},
		"a mount with no source":  {"0::/", "1 2 0:3 / /cg rw - cgroup2  rw", files{"cg/cpu.max": "2 1"}, 2},
		"another group's mount":   {"0::/ab", "1 2 0:3 /a /cg rw - cgroup2 none rw", files{"cg/cpu.max": "1 1", "cg/b/cpu.max": "1 1"}, none},
		"outside the namespace":   {"0::/../a", v2, files{"cg/cpu.max": "1 1", "a/cpu.max": "1 1"}, none},
		"not mounted":             {"0::/", "", files{"cpu.max": "1 1"}, none},
		"malformed mounts":        {"0::/", " - \n1 2 - cgroup2 none rw\n1 2 0:3 / /cg rw - cgroup2", files{"cg/cpu.max": "1 1"}, none},
		"malformed groups":        {"0:/\n\n::", v2, files{"cg/cpu.max": "1 1"}, none},

		"version 1, no limit": {"2:cpu,cpuacct:/", v1, files{"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, none},
		"version 1, a parent": {"3:cpuset:/x\n2:cpu,cpuacct:/a/b", cpuset + v1, files{
			"cpu/a/cpu.cfs_quota_us": "50", "cpu/a/cpu.cfs_period_us": "100",
			"cpu/a/b/cpu.cfs_quota_us": "-1", "cpu/a/b/cpu.cfs_period_us": "100",
			"set/a/cpu.cfs_quota_us": "1", "set/a/cpu.cfs_period_us": "100",
		}, 0.5},
		"version 1, mounted from the container down": {
			"2:cpu:/docker/1f", "1 2 0:3 /docker/1f /cpu ro - cgroup cgroup rw,cpu",
			files{"cpu/cpu.cfs_quota_us": "250", "cpu/cpu.cfs_period_us": "100"}, 2.5,
		},
		"both versions": {"0::/\n2:cpu:/", v2 + v1, files{"cpu/cpu.cfs_quota_us": "3", "cpu/cpu.cfs_period_us": "1", "cg/cpu.max": "1 1"}, 3},
	} {
		if got := quota(c.groups, c.mounts, c.limits); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOddFilesSetNoQuota(t *testing.T) {
	for _, text := range []string{"", "max 100000", "100000", "0 100", "100 0", "-5 100", "NaN 100", "1.5 1", "1 2 3", "99999999999999999999 1"} {
		if got := quota("0::/", v2, files{"cg/cpu.max": text}); !math.IsInf(got, 1) {
			t.Errorf("cpu.max of %q: got %v, want none", text, got)
		}
	}
	if got := cgroup.Quota(fstest.MapFS{}); !math.IsInf(got, 1) {
		t.Errorf("no files: got %v, want none", got)
	}
}
