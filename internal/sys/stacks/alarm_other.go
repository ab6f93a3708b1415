//go:build !linux

package stacks

func systemAlarm(func()) alarm { return nil }
