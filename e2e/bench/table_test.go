package main

import "testing"

func TestTableLineJudgesTheRatioOrElseTheFigure(t *testing.T) {
	for _, c := range []struct {
		row     row
		figures figures
		line    string
		holds   bool
	}{
		{
			row{work: "a", against: "b", must: 1.15, goal: 0.75}, figures{8.5, 12, 10},
			"| a | 12 ms | b, 10 ms | 1.20 | 8.5 ms (0.85) | 1.15: met | 0.75: missed |", true,
		},
		{
			row{work: "a", against: "b", asTyped: true, must: 1.15}, figures{8.5, 12, 10},
			"| a | 12 ms | b, 10 ms | 1.20 | 8.5 ms (0.85) | 1.15: missed |  |", false,
		},
		{row{work: "a", unit: megabytes, must: 20}, figures{20.4, 21, 0}, "| a | 21 MB |  |  | 20.4 MB | 20 MB: missed |  |", false},
		{row{work: "a"}, figures{123.4, 125, 0}, "| a | 125 ms |  |  | 123 ms |  |  |", true},
	} {
		if line, holds := tableLine(c.row, c.figures), c.row.holds(c.figures); line != c.line || holds != c.holds {
			t.Errorf("got %s, %v; want %s, %v", line, holds, c.line, c.holds)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v; want 2 and 3", odd, even)
	}
}
