// Package recipes runs the code of the manual's recipes. It has only tests: the files that are named
// after a page of docs/recipes hold that page's recipes, and the tests that run them.
package recipes
