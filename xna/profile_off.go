//go:build !takt_profile

package xna

const profileBuild = false
