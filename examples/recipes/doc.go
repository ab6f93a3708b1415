// Package recipes runs the code of the manual's recipes. It has only tests: each file
// holds the recipes that one page of docs/recipes shows or links to, and then the tests that run them.
package recipes
