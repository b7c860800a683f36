package trace

import "testing"

func TestACallerIsAloneUntilAnotherCalls(t *testing.T) {
	t.Parallel()
	var l listener
	if !l.isOnlyCaller(1) {
		t.Error("the first caller is not alone")
	}
	for turn := range uint32(100) {
		if l.isOnlyCaller(2 + turn/3%2) {
			t.Fatalf("at call %d, one of two callers that take turns is alone", turn)
		}
	}
	for range 20 {
		l.isOnlyCaller(4)
	}
	if !l.isOnlyCaller(4) {
		t.Error("a caller is not alone long after the others have ended")
	}
}
