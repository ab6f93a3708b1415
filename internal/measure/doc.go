// Package measure turns frames into figures: whether a frame was late and why, histograms and percentiles.
// The monitor, the recorder and the report all use it, so that they agree.
package measure
