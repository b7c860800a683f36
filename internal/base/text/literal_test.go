package text

import (
	"encoding/json"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

func TestLiteralsReadBackAsTheyWere(t *testing.T) {
	for _, want := range []string{"", "plain", `say "hi"`, `C:\dir`, `it's "both"`, "a\tb\r\nc\x00\x1b\x7f", "<&>", "é\u2028😀"} {
		var fromJSON, fromYAML string
		if err := json.Unmarshal([]byte(Quote(want)), &fromJSON); err != nil || fromJSON != want {
			t.Errorf("JSON read %q as %q, %v", want, fromJSON, err)
		}
		if err := yaml.Unmarshal([]byte(Quote(want)), &fromYAML); err != nil || fromYAML != want {
			t.Errorf("YAML read %q as %q, %v", want, fromYAML, err)
		}
		var got struct {
			Quoted, One string
			Two         []string
		}
		source := "quoted = " + Quote(want) + "\none = " + TOMLValue([]string{want}) + "\ntwo = " + TOMLValue([]string{"first", want})
		if err := toml.Unmarshal([]byte(source), &got); err != nil || got.Quoted != want || got.One != want || got.Two[1] != want {
			t.Errorf("TOML read %q as %q, %v", want, got, err)
		}
	}
}
