//go:build !linux

package probe

func systemAlarm(func()) alarm { return nil }
