package result

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryCodeIsDocumented(t *testing.T) {
	source, _ := os.ReadFile("code.go")
	manual, err := os.ReadFile("../../../docs/results.md")
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if err != nil || len(codes) == 0 {
		t.Fatal(len(codes), err)
	}
	for _, code := range codes {
		if !strings.Contains(string(manual), "`"+code[1]+"`") {
			t.Errorf("docs/results.md lacks %s", code[1])
		}
	}
}
