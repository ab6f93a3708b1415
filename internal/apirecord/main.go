// Apirecord keeps the exported API as sorted text, and compares the code with it.
// See scripts/api.
package main

import (
	"fmt"
	"os"
)

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: apirecord check|record|release RECORD-FOLDER MODULE-FOLDER...")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println("api: ok")
}

func run(verb, recordFolder string, moduleFolders []string) error {
	var current []string
	for _, folder := range moduleFolders {
		packages, err := load(folder)
		if err != nil {
			return err
		}
		current = append(current, describe(packages)...)
	}
	return record{recordFolder}.apply(verb, current)
}
