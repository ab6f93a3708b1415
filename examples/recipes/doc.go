// Package recipes runs the code of the manual's recipes. It has only tests: each file
// holds the recipes of one page of docs/recipes, and then the tests that run them.
package recipes
