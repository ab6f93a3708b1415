// Package recipes runs the code of the manual's recipes. Each file that is named after a page
// of docs/recipes holds that page's recipes, and the tests that run them.
// The pages that build a whole program have folders of their own.
package recipes
