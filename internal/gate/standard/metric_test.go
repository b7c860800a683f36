package standard

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func scan(output string, chunkSize int) (float64, error) {
	scanner := NewScanner("n")
	for chunk := range slices.Chunk([]byte(output), chunkSize) {
		_, _ = scanner.Write(chunk)
	}
	scanner.EndLine()
	return scanner.Value("n")
}

var readable = map[string]float64{
	"DISCERN_METRIC n 84.2":                               84.2,
	"DISCERN_METRIC n 1\nDISCERN_METRIC n -2e3\n":         -2000,
	"DISCERN_METRIC n oops\nDISCERN_METRIC n 2\n":         2,
	"DISCERN_METRIC n 1\nDISCERN_METRIC nn 2\n":           1,
	"  DISCERN_METRIC\tn   3 \r\n":                        3,
	"\x1b[32mDISCERN_METRIC n 4\x1b[0m\n":                 4,
	"50%\rDISCERN_METRIC n 5\n":                           5,
	"DISCERN_METRIC n 6\n+ echo DISCERN_METRIC n 7\n":     6,
	strings.Repeat("x", 5000) + "\nDISCERN_METRIC n 8.00": 8,
}

var unreadable = []string{
	"", "discern_metric n 1", "DISCERN_METRIC n", "DISCERN_METRIC n 1 2", "DISCERN_METRIC n 84%", "DISCERN_METRIC n 1,5",
	"DISCERN_METRIC n NaN", "DISCERN_METRIC n -inf", "DISCERN_METRIC n 1e999", "DISCERN_METRIC n 0x1p4", "DISCERN_METRIC n 1_0",
	"DISCERN_METRIC n 1\nDISCERN_METRIC n\n", "DISCERN_METRIC n 0." + strings.Repeat("1", 2000) + "e9",
}

func TestValue(t *testing.T) {
	for output, want := range readable {
		if got, err := scan(output, 7); err != nil || got != want {
			t.Errorf("%.60q gives %v, %v; want %v", output, got, err, want)
		}
	}
	for _, output := range unreadable {
		if got, err := scan(output, 7); err == nil {
			t.Errorf("%.60q gives %v; want an error", output, got)
		}
	}
}

func FuzzMetricLines(f *testing.F) {
	for output := range readable {
		f.Add(output, uint8(3), 0.1)
	}
	for _, output := range unreadable {
		f.Add(output, uint8(0), -1e300)
	}
	f.Fuzz(func(t *testing.T, output string, cut uint8, last float64) {
		whole, err := scan(output, len(output)+1)
		if err == nil && (math.IsNaN(whole) || math.IsInf(whole, 0) || !strings.Contains(output, marker)) {
			t.Errorf("read %v", whole)
		}
		if pieces, piecesErr := scan(output, int(cut)+1); pieces != whole || (piecesErr == nil) != (err == nil) {
			t.Errorf("in pieces it gives %v, %v; whole, %v, %v", pieces, piecesErr, whole, err)
		}
		got, err := scan(output+"\n"+marker+" n "+strconv.FormatFloat(last, 'g', -1, 64), int(cut)+1)
		if finite := !math.IsNaN(last) && !math.IsInf(last, 0); finite != (err == nil) || finite && got != last {
			t.Errorf("a last line of %v gives %v, %v", last, got, err)
		}
	})
}
