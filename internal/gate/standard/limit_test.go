package standard

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

func TestAPinnedLimitIsTighterAndStillPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	number := func() float64 { return random.NormFloat64() * math.Pow10(random.IntN(40)-20) }
	for i := range 20_000 {
		standard := &config.Standard{Direction: []config.Direction{config.Up, config.Down}[i%2], Limit: number()}
		if i%3 > 0 {
			standard.Margin = math.Abs(number())
		}
		value := number()
		limit, moves := Tightened(standard, value)
		written, err := strconv.ParseFloat(text.Exact(limit), 64)
		if err != nil || moves && (standard.Direction.Better(written, value) || !standard.Direction.Better(written, standard.Limit)) {
			t.Fatalf("%+v at %v is pinned to %v", standard, value, text.Exact(limit))
		}
		if !moves && standard.Margin == 0 && standard.Direction.Better(value, standard.Limit) {
			t.Fatalf("%+v at %v is not pinned", standard, value)
		}
	}
}
