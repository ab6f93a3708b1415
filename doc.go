// Package takt decides when a frame starts, how many ticks it runs and what every clock reads.
package takt
