package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

func packagesAndNone(count int) preparer {
	return func(l *lab) (command, command) {
		return l.currentReceipt(l.installedRepo(count)), l.currentReceipt(l.installedRepo(0))
	}
}

// installedRepo is an npm project whose node_modules has so many packages, and npm's record of them.
func (l *lab) installedRepo(count int) string {
	top := map[string]string{
		"discern.toml": "[jobs]\nlint = 'npm run lint'\ntest = 'npm test'\n", ".gitignore": "node_modules/\n",
		"package.json": `{"scripts": {"lint": "node -e 0", "test": "node -e 0"}}`,
	}
	return l.fixture(fmt.Sprint("installed-", count), fmt.Sprint(top), func(dir string) {
		l.fillRepo(dir, 200, top)
		entries := make([]string, count)
		for i := range entries {
			// As in real projects, about a third of the packages lie in scopes.
			name := fmt.Sprint("node_modules/package", i)
			if i%3 == 0 {
				name = fmt.Sprint("node_modules/@scope", i%40, "/package", i)
			}
			l.empty(filepath.Join(dir, name))
			l.write(filepath.Join(dir, name, "package.json"), `{"version": "1.0.0"}`)
			entries[i] = fmt.Sprintf(`%q: {"version": "1.0.0", "integrity": "sha512-%0400d"}`, name, i)
		}
		if count > 0 {
			l.write(filepath.Join(dir, "node_modules/.package-lock.json"), `{"packages": {`+strings.Join(entries, ",\n")+"}}")
		}
	})
}
