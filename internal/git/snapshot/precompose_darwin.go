package snapshot

import "golang.org/x/text/unicode/norm"

// precompose spells a name as Git does under core.precomposeUnicode.
func precompose(name string) string { return norm.NFC.String(name) }
