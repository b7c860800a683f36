package proc

import (
	"os"
	"slices"
	"strings"
)

// Switch reads a variable of this process that turns something on or off.
func Switch(name string) (isOn, isSet bool) {
	value := strings.ToLower(os.Getenv(name))
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, value), value != ""
}
